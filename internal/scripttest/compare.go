package scripttest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/runnel-etl/runnel/pkg/inspect"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/run"
)

// maxShown is how many missing rows, and how many unexpected ones, a difference lists.
const maxShown = 20

// Difference is one expectation that was not met.
type Difference struct {
	// Path is the expectation's file within the case's folder.
	Path    string `json:"path"`
	Summary string `json:"summary"`
	// Lines start with "-" for a row that is missing, and "+" for one that was not expected.
	Lines []string `json:"lines,omitempty"`
	// Actual is the content that would meet the expectation, if there is any.
	Actual *string `json:"-"`
}

// String renders the difference for a person.
func (d Difference) String() string {
	return strings.Join(append([]string{d.Path + ": " + d.Summary}, d.Lines...), "\n  ")
}

func differ(path, format string, args ...any) []Difference {
	return []Difference{{Path: path, Summary: fmt.Sprintf(format, args...)}}
}

func compareFailure(expected string, failure error) []Difference {
	switch {
	case failure == nil && expected != "":
		return differ(failureFile, "the run succeeded, but should have failed with %q", expected)
	case failure != nil && expected == "":
		return differ("run", "%v", failure)
	case failure != nil && !strings.Contains(failure.Error(), expected):
		return differ(failureFile, "the run should have failed with %q, but failed with: %v", expected, failure)
	}
	return nil
}

func compareFile(name, expected, actual string, written bool) []Difference {
	if !written {
		return differ(filesFolder+name, "the run did not write %s", name)
	}
	if actual == expected {
		return nil
	}
	difference := Difference{Path: filesFolder + name, Summary: "the bytes differ", Actual: &actual}
	if utf8.ValidString(expected) && utf8.ValidString(actual) {
		lines := func(text string) []string {
			return strings.FieldsFunc(text, func(character rune) bool { return character == '\r' || character == '\n' })
		}
		want, got := lines(expected), lines(actual)
		switch {
		case difference.setRows("lines", want, got, want, got):
		case slices.Equal(want, got):
			difference.Summary = "only line endings or blank lines differ"
		default:
			difference.Summary = "the lines are the same, but in another order"
		}
	}
	return []Difference{difference}
}

// setRows lists the rows whose keys one side has more often than the other, and reports whether there are any.
func (d *Difference) setRows(noun string, want, got, wantKeys, gotKeys []string) bool {
	missing, unexpected := surplus("- ", want, wantKeys, gotKeys), surplus("+ ", got, gotKeys, wantKeys)
	d.Summary = fmt.Sprintf("of the %s, %d missing (-) and %d unexpected (+)", noun, len(missing), len(unexpected))
	d.Lines = slices.Concat(missing[:min(len(missing), maxShown)], unexpected[:min(len(unexpected), maxShown)])
	return len(d.Lines) > 0
}

func surplus(mark string, rows, keys, others []string) (lines []string) {
	unmatched := map[string]int{}
	for _, key := range others {
		unmatched[key]++
	}
	for i, key := range keys {
		if unmatched[key]--; unmatched[key] < 0 {
			lines = append(lines, mark+rows[i])
		}
	}
	return lines
}

func compareTable(ctx context.Context, engine *run.Engine, name, expected string) []Difference {
	path := tablesFolder + name + ".csv"
	stored, err := engine.Table(ctx, run.Ref{Keyspace: caseKeyspace}, name)
	if err != nil {
		return differ(path, "%v", err)
	}
	return compareRows(ctx, path, stored.Source, expected)
}

func compareRows(ctx context.Context, path string, stored inspect.Source, expected string) []Difference {
	header, want, err := readExpected(expected)
	if err != nil {
		return differ(path, "%v", err)
	}
	schema := stored.Table.Schema
	if header == nil {
		header = schema.Names()
	}
	columns := make([]int, len(header))
	for i, each := range header {
		if columns[i] = schema.Index(each); columns[i] < 0 {
			return differ(path, "the table has no column %q. %s", each, node.Choices(each, "It has", schema.Names()))
		}
	}
	got, err := readCells(ctx, stored, columns)
	if err != nil {
		return differ(path, "%v", err)
	}
	gotRows, gotKeys := spell(got, schema, columns)
	wantRows, wantKeys := spell(want, schema, columns)
	difference := Difference{Path: path, Actual: new(strings.Join(append([]string{csvLine(header, nil)}, gotRows...), "\n") + "\n")}
	if !difference.setRows("rows", wantRows, gotRows, wantKeys, gotKeys) {
		return nil
	}
	difference.Lines = slices.Insert(difference.Lines, 0, "  "+csvLine(header, nil))
	return []Difference{difference}
}
