package files

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/format/csv"
	"github.com/runnel-etl/runnel/pkg/node"
)

// totalPattern matches a cell that labels its row as a sum of other rows.
var totalPattern = regexp.MustCompile(`^[" ]*((?i:(?:grand |sub-?)?totals?|sum|(?:closing|ending) balance|` +
	`(?:zwischen|gesamt)?summe|gesamt|(?:end|schluss)saldo|totaal|totale|итого|合計|合计)):?[" ]*$`)

// lastRow describes the last row that an extent gave.
type lastRow struct {
	Line int64 `json:"line,omitempty"`
	// Label is the cell that calls it a total, if any, and Leads is set if only blank cells come before that.
	Label string `json:"label,omitempty"`
	Leads bool   `json:"leads,omitempty"`
	// Member is its file, in a compressed tar.
	Member string `json:"member,omitempty"`
}

// describeRow returns nil for no cells.
func describeRow(cells []string, line int64) *lastRow {
	if len(cells) == 0 {
		return nil
	}
	at := slices.IndexFunc(cells, totalPattern.MatchString)
	if at < 0 || len(cells) == 1 {
		return &lastRow{}
	}
	return &lastRow{Line: line, Label: totalPattern.FindStringSubmatch(cells[at])[1], Leads: strings.TrimSpace(strings.Join(cells[:at], "")) == ""}
}

func (r *lastRow) isTotal() bool { return r != nil && r.Label != "" }

// totalError is a last row that would count everything twice.
type totalError struct{ *lastRow }

func (e totalError) Error() string {
	return fmt.Sprintf(`the last row seems to be a total, which would count everything twice; `+
		`leave it out with "skip": [%q] in "r", or set "skip": [] if it is data`, e.Label)
}

// suggestSkip adds to the message of a bad row that is labelled as a total.
func suggestSkip(bad *badRow) *badRow {
	for _, separator := range []byte(",;|\t") { // A bad row does not know its file's.
		if row := describeRow(csv.Cells([]byte(bad.Raw), separator), 0); row.isTotal() && row.Leads {
			bad.Cause = fmt.Errorf(`%w; if the row is a total, leave it out with "skip": [%q] in "r"`, bad.Cause, row.Label)
			break
		}
	}
	return bad
}

// judgeTotals looks at the last row of each file. It refuses one that starts with
// the label of a total if strict, and otherwise notes it, as it does a label further along.
func (c *chained) judgeTotals(strict bool) error {
	for _, file := range c.files() {
		position := file[1] - 1
		for position > file[0] && c.links[position].LastRow == nil {
			position--
		}
		switch own := &c.links[position]; {
		case !own.LastRow.isTotal() || own.Cut:
		case strict && own.LastRow.Leads:
			return errors.New(c.locate(position, own.LastRow.Member, own.LastRow.Line, totalError{own.LastRow}.Error()))
		default:
			own.Notes = append(own.Notes, "the last row seems to be a total, and was read as data")
		}
	}
	return nil
}

// allData reports whether an empty "skip" has declared every row to be data.
func (s *fileSettings) allData() bool { return s.Skip != nil && len(s.Skip) == 0 }

func (s *fileSettings) skipLabels() csv.Labels {
	labels := make(csv.Labels, len(s.Skip))
	for i, label := range s.Skip {
		labels[i] = strings.TrimSpace(label.Value)
	}
	return labels
}

func checkSkip(builder *node.Builder, file *fileSettings, format string) {
	for _, label := range file.Skip {
		switch {
		case format != formatCSV && format != formatTSV && format != formatXLSX:
			builder.Errorf(label.Span, `"skip" is for CSV and workbooks`).Hint = `filter other formats with "having" in "w"`
		case strings.Trim(label.Value, " \t*") == "":
			builder.Errorf(label.Span, "a label to skip needs some text")
		}
	}
}
