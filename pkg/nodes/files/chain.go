package files

import (
	"cmp"
	"errors"
	"slices"

	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/node"
)

const (
	readStage   = "read"
	rereadStage = "read again"
)

// extent is the stretch of a file that an attempt really read.
//
// A batch that starts inside a text file must guess where its first record
// begins. Its rows, its rejects and its failure count only once every extent from
// the start of the file ends where the next begins. Line numbers are known then too.
type extent struct {
	Start int64 `json:"start"`
	End   int64 `json:"end"`
	// Count is the number of lines, or of whatever else Unit says.
	Count int64  `json:"count"`
	Unit  string `json:"unit,omitempty"`
	// Skipped counts the rows that held no data.
	Skipped int64 `json:"skipped,omitempty"`
	// LastRow is nil if there were no rows, or if none is to be taken for a total.
	LastRow *lastRow `json:"last_row,omitempty"`
	// Absent names the columns that no record had a key for.
	Absent []string `json:"absent,omitempty"`
	// Notes says what was assumed about the file.
	Notes     []string `json:"notes,omitempty"`
	defaulted int64

	// FailedAt is the one at fault, counted from 0 within the extent.
	FailedAt *int64 `json:"failed_at,omitempty"`
	// FailedIn is its member, in a compressed tar.
	FailedIn string `json:"failed_in,omitempty"`
	// Rejects has the first few. GaveUp means that they were too many to go on.
	Rejects []example `json:"rejects,omitempty"`
	GaveUp  bool      `json:"gave_up,omitempty"`
	// Unsettled means that nothing was read, since the file needs a survey first.
	Unsettled bool `json:"unsettled,omitempty"`
	// Cut means that a sample ended before its file did.
	Cut bool `json:"cut,omitempty"`
}

// placement is the detail of a batch that reads a source.
type placement struct {
	// File is what rows and rejects call their file.
	File string `json:"file"`
	// Offset is where the batch before ended, once that is known.
	Offset *int64 `json:"offset,omitempty"`
	// Line, which counts those before Offset, and Styles come from a survey.
	Line   int64        `json:"line,omitempty"`
	Styles []cell.Style `json:"styles,omitempty"`
	// Last marks the file after which a sample leaves out the others.
	Last bool `json:"last,omitempty"`
}

// link is what is known of one batch.
type link struct {
	placement
	extent
	// linesBefore is true once the extents chain.
	linesBefore int64
}

// chained is a reader's batches and the results that stand for them.
type chained struct {
	*node.Sealed
	links []link
	// surveyed holds the notes of each survey, by the file's first batch.
	surveyed map[int][]string
}

// chain reads batches again until all the extents join up, or up to one that
// gave up, which is then the last. Nearly always they join up at once.
func chain(planner *node.Planner, first *node.Sealed) (*chained, error) {
	count := len(first.Results)
	c := &chained{Sealed: &node.Sealed{Stage: first.Stage, Results: make([]*node.Result, count)}, links: make([]link, count), surveyed: map[int][]string{}}
	for i, batch := range first.Stage.Batches {
		if err := cmp.Or(decodeDetail(batch.Detail, &c.links[i].placement), c.adopt(i, first.Results[i])); err != nil {
			return nil, err
		}
	}
	for {
		if err := c.surveyUnsettled(planner); err != nil {
			return nil, err
		}
		positions, err := c.brokenLinks()
		if err != nil || len(positions) == 0 {
			return c, err
		}
		if err := c.reread(planner, positions); err != nil {
			return nil, err
		}
	}
}

func (c *chained) adopt(position int, result *node.Result) error {
	if c.Results[position], c.links[position].extent = result, (extent{}); result == nil {
		return nil
	}
	return decodeDetail(result.Detail, &c.links[position].extent)
}

func (c *chained) reread(planner *node.Planner, positions []int) error {
	stage := &node.Stage{Name: rereadStage, Tentative: true, Auxiliary: true}
	for _, position := range positions {
		batch := c.Stage.Batches[position]
		batch.Detail = node.Detail(c.links[position].placement)
		stage.Batches = append(stage.Batches, batch)
	}
	again, err := planner.RunStage(stage)
	for i := 0; err == nil && i < len(positions); i++ {
		err = c.adopt(positions[i], again.Results[i])
	}
	return err
}

// files returns the positions of each file's first batch, and of the one after its last.
func (c *chained) files() (files [][2]int) {
	for i, batch := range c.Stage.Batches[:len(c.links)] {
		if batch.Source.Start == 0 {
			files = append(files, [2]int{i, i})
		}
		files[len(files)-1][1]++
	}
	return files
}

// brokenLinks returns the positions of the batches to read again, or else the first real failure.
func (c *chained) brokenLinks() (positions []int, err error) {
	var before *link // The file's previous batch, unless it is to be read again.
	for i, batch := range c.Stage.Batches {
		result, own := c.Results[i], &c.links[i]
		if batch.Source.Start == 0 {
			before = nil
		}
		if before != nil {
			own.linesBefore = before.linesBefore + before.Count
		}
		switch {
		case result == nil || before != nil && result.Detail != nil && own.Start != before.End:
			if before != nil {
				own.Offset = new(before.End)
			}
			positions, before = append(positions, i), nil
		case result.Failure == "":
			before = own
		case len(positions) > 0:
			// This failure may be real, and then nothing after it matters.
			return positions, nil
		case own.GaveUp:
			c.Results, c.links = slices.Clip(c.Results[:i+1]), c.links[:i+1]
			return nil, nil
		case own.FailedAt == nil:
			return nil, errors.New(result.Failure)
		default:
			return nil, errors.New(c.locate(i, own.FailedIn, *own.FailedAt, result.Failure))
		}
	}
	return positions, nil
}

// locate places a message at a line of a batch's extent.
func (c *chained) locate(position int, member string, line int64, message string) string {
	own := &c.links[position]
	return located(memberURL(c.Stage.Batches[position].Source.URL, member), cmp.Or(own.Unit, "line"), own.linesBefore+line, message)
}
