package nodes_test

import (
	"testing"

	"github.com/runnel-etl/runnel/pkg/nodes/internal/kindtest"
)

// Each of these would otherwise give rows that look right and are not, or leave the user with no way on.
func TestShortFormRefuses(t *testing.T) {
	for node, says := range map[string]string{
		`r: a, w: {havin: w.k > 1}`: `unknown key "havin"`,
		`r: a, check: w.k > 1`:      `did you mean "checks"`,
		`r: a, l: {table: a, on: k, group: true}, w: {fields: {m: l.m + sum(l.m)}}`:            "first(l.m)",
		`r: a, l: {table: a, on: {m: k}}, w: {fields: {k: r.k}}`:                               `writes l.k, write "add": {"k": "decimal2(r.k)"}`,
		`r: {urls: a.csv, csv: {first_data_line_idx: 0}, columns: {k: {type: int, index: 0}}}`: "say whether the file has a header",
	} {
		kindtest.Case{Tables: kindtest.Tables{"a": "k:int,m:decimal2\n1,2\n"}, Node: node}.Fails(t, says)
	}
}
