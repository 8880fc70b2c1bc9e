package files

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/node"
)

// A survey goes through a whole file to learn what no batch can know alone: how
// each column spells its values, and on which line each batch starts. It is run
// only for a file of which some batch asks for it, and all its batches are then
// read again. One verdict so binds the whole file, wherever that is split.
const surveyStage = "survey"

// findings is the result of a survey.
type findings struct {
	// Starts has the offset and line of each source, up to any fault that ends the file.
	Starts []placement  `json:"starts"`
	Styles []cell.Style `json:"styles"`
	Notes  []string     `json:"notes,omitempty"`
}

func (c *chained) surveyUnsettled(planner *node.Planner) error {
	stage := &node.Stage{Name: surveyStage, Auxiliary: true}
	files := slices.DeleteFunc(c.files(), func(file [2]int) bool {
		return !slices.ContainsFunc(c.links[file[0]:file[1]], func(l link) bool { return l.Unsettled })
	})
	for _, file := range files {
		var ranges [][2]int64
		for _, batch := range c.Stage.Batches[file[0]:file[1]] {
			ranges = append(ranges, [2]int64{batch.Source.Start, batch.Source.End})
		}
		stage.Batches = append(stage.Batches, node.Batch{Label: c.links[file[0]].File, Source: c.Stage.Batches[file[0]].Source, Detail: node.Detail(ranges)})
	}
	if len(files) == 0 {
		return nil
	}
	sealed, err := planner.RunStage(stage)
	if err != nil {
		return err
	}
	for i, file := range files {
		var found findings
		if err := decodeDetail(sealed.Results[i].Detail, &found); err != nil {
			return err
		}
		c.surveyed[file[0]] = found.Notes
		for piece := range file[1] - file[0] {
			own := &c.links[file[0]+piece]
			if c.Results[file[0]+piece], own.extent, own.Styles = nil, (extent{}), found.Styles; piece < len(found.Starts) {
				own.Offset, own.Line = found.Starts[piece].Offset, found.Starts[piece].Line
			}
		}
	}
	return nil
}

// eachText visits the cells of a source as text, passing over the rows that cannot be split into cells.
func eachText(format inputFormat, file io.ReaderAt, wanted request, visit func(*column.Batch)) (extent, error) {
	wanted.asText = true
	rows, err := openRows(format, file, wanted)
	if err != nil {
		return extent{}, err
	}
	for {
		batch, err := rows.Next()
		switch bad, isBad := errors.AsType[*badRow](err); {
		case err == nil:
			visit(batch)
		case errors.Is(err, io.EOF):
			return rows.close(), nil
		case !isBad || bad.final:
			return rows.close(), err
		}
	}
}

func (n *reader) survey(attempt *node.Attempt, file io.ReaderAt) error {
	var ranges [][2]int64
	if err := decodeDetail(attempt.Batch.Detail, &ranges); err != nil {
		return err
	}
	surveys := make([]columnSurvey, len(n.columns))
	for i := range surveys {
		surveys[i].start(&n.columns[i])
	}
	var found findings
	next, wanted := placement{}, request{source: *attempt.Batch.Source, columns: n.columns}
	for _, each := range ranges {
		found.Starts, wanted.source.Start, wanted.source.End, wanted.start = append(found.Starts, next), each[0], each[1], next.Offset
		read, err := eachText(n.format, file, wanted, func(batch *column.Batch) {
			attempt.Progress(0)
			for i, v := range batch.Columns {
				surveys[i].add(v)
			}
		})
		if _, isBad := errors.AsType[*badRow](err); isBad {
			break // Reading will come to it, and say where it is.
		} else if err != nil {
			return err
		}
		next = placement{Offset: &read.End, Line: next.Line + read.Count}
	}
	found.Styles, found.Notes = settle(surveys)
	attempt.Result.Detail = node.Detail(found)
	return nil
}

// columnSurvey gathers what one column's cells say.
type columnSurvey struct {
	*inputColumn
	// parser is nil if there is nothing to settle.
	parser   *cell.Parser
	evidence cell.Evidence
	// unusual holds the first few cells that wait for the verdict.
	unusual []string
	scratch column.Vector
}

func (s *columnSurvey) start(c *inputColumn) {
	if s.inputColumn = c; c.Type.Kind != column.KindString && !c.Style.Settled {
		// A format that holds typed values has no text to weigh, and its columns may lack what a parser needs.
		if parser, err := c.strictParser(); err == nil {
			s.parser = parser.With(c.Style)
		}
	}
}

func (s *columnSurvey) add(cells *column.Vector) {
	const enough = 8
	if s.parser == nil || cells.Type.Kind != column.KindString {
		return
	}
	s.scratch.Reset(s.Type)
	for row := range cells.Len() {
		text := cells.Text(row)
		if usual := s.parser.Weigh(&s.evidence, text); !usual && len(s.unusual) < enough {
			if _, err := s.parser.Append(&s.scratch, text); errors.Is(err, cell.ErrUnsettled) {
				s.unusual = append(s.unusual, string(text))
			}
		}
	}
}

// settle returns each column's style, and a note on each that it makes a difference to.
func settle(surveys []columnSurvey) (styles []cell.Style, notes []string) {
	var all cell.Evidence
	for i := range surveys {
		all.Merge(&surveys[i].evidence)
	}
	for i := range surveys {
		s := &surveys[i]
		style := s.Style
		if !style.Settled {
			style = s.evidence.Style(all.Style(0).Mark)
			style.Mark, style.Cautious = cmp.Or(s.Style.Mark, style.Mark), !s.Exact && s.Style.Mark == 0
		}
		styles = append(styles, style)
		if note := s.note(style); note != "" {
			notes = append(notes, note)
		}
	}
	return styles, notes
}

func (s *columnSurvey) note(style cell.Style) string {
	if style.Mark == ',' && s.Style.Mark == 0 && s.evidence.DoubtfulNumber != "" {
		s.unusual = slices.Insert(s.unusual, 0, s.evidence.DoubtfulNumber)
	}
	for _, text := range s.unusual {
		s.scratch.Reset(s.Type)
		formatter, err := cell.NewFormatter(s.Type, "")
		if err == nil {
			_, err = s.parser.With(style).Append(&s.scratch, []byte(text))
		}
		if err == nil {
			return fmt.Sprintf("column %q has other spellings than its own, such as %q for %s", s.Name, text, formatter.Append(nil, &s.scratch, 0))
		}
	}
	return ""
}
