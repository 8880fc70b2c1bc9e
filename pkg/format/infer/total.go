package infer

import (
	"regexp"

	"github.com/runnel-etl/runnel/pkg/column"
)

var totalPattern = regexp.MustCompile(`^\s*(?i:(grand |sub-?)?totals?|sum|summe|gesamt(summe)?|totaal|totale|итого|合計|合计):?\s*$`)

// EndsInTotal reports whether a batch's last row has a cell that labels it as a sum of the others.
func EndsInTotal(batch *column.Batch) bool {
	for _, v := range batch.Columns {
		if len(batch.Columns) > 1 && v.Type.Kind == column.KindString && totalPattern.Match(v.Text(batch.Rows-1)) {
			return true
		}
	}
	return false
}
