package learn

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/internal/model"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
)

// missingValue says in messages what model.Missing finds.
const missingValue = "a value that is null, NaN or beyond ±1e100"

var errNoRows = errors.New("there are no rows to train on")

// sieve leaves out the rows in which a feature or the target is missing.
type sieve struct {
	columns []int
	// missing counts, by field, the values so far. incomplete holds the rows of the latest batch.
	missing    []int64
	incomplete column.Bitmap

	scratch  column.Bitmap
	complete []int32
	kept     column.Batch
}

func (t *trainer) newSieve() *sieve {
	return &sieve{columns: t.columns(), missing: make([]int64, len(t.fields))}
}

// sift returns the complete rows, lent until the next call, and counts the others as filtered.
func (s *sieve) sift(rows *column.Batch, counts *node.Counts) *column.Batch {
	s.incomplete = s.incomplete[:0]
	for field, position := range s.columns {
		s.scratch = model.Missing(rows.Columns[position], s.scratch)
		s.incomplete.AddAll(s.scratch)
		for _, word := range s.scratch {
			s.missing[field] += int64(bits.OnesCount64(word))
		}
	}
	if len(s.incomplete) == 0 {
		return rows
	}
	s.complete = s.complete[:0]
	for row := range rows.Rows {
		if !s.incomplete.Has(row) {
			s.complete = append(s.complete, int32(row))
		}
	}
	counts.Filtered += int64(rows.Rows - len(s.complete))
	s.kept.Gather(rows, s.complete)
	return &s.kept
}

func (t *trainer) missingError(missing []int64) error {
	field := slices.IndexFunc(missing, func(count int64) bool { return count > 0 })
	return fmt.Errorf(`the field %q has %s; fill it in, or set "missing: skip" to leave such rows out`, t.fields[field].Name, missingValue)
}

// describeMissing says which fields have missing values.
func (t *trainer) describeMissing(found []census) string {
	var counts []string
	for i, field := range t.fields {
		if found[i].Missing > 0 {
			counts = append(counts, fmt.Sprintf("%d in %q", found[i].Missing, field.Name))
		}
	}
	return missingValue + ": " + strings.Join(counts, ", ")
}
