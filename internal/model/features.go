package model

import (
	"cmp"
	"iter"
	"math"
	"strconv"

	"github.com/runnel-etl/runnel/pkg/column"
)

// FeatureKind says how a column's values are read.
type FeatureKind string

// The kinds of feature. A Number may be an int, float, decimal or bool. A Time is
// taken as seconds since 1970. A Category may be a string, int or bool.
const (
	Number   FeatureKind = "number"
	Time     FeatureKind = "time"
	Category FeatureKind = "category"
)

// KindOf returns the usual kind of feature for a type.
func KindOf(t column.Type) FeatureKind {
	switch t.Kind {
	case column.KindString:
		return Category
	case column.KindDatetime:
		return Time
	default:
		return Number
	}
}

// Accepts reports whether a column of that type can serve as such a feature.
func (k FeatureKind) Accepts(t column.Type) bool {
	return k == KindOf(t) || k == Category && (t.Kind == column.KindInt || t.Kind == column.KindBool)
}

// Feature is a column that a model reads.
type Feature struct {
	Name string
	Kind FeatureKind
	// A number or a time is encoded as (value - Mean) / Scale.
	Mean, Scale float64
	// Categories is in the order of CompareCategories. Counts has the training rows of each.
	Categories []string
	Counts     []int64
}

// Width returns the number of terms that the feature has: one, or one for each category.
func (f *Feature) Width() int {
	if f.Kind == Category {
		return len(f.Categories)
	}
	return 1
}

// Features lists a model's features in the order of their names.
type Features []Feature

// Width returns the number of terms.
func (f Features) Width() (terms int) {
	for i := range f {
		terms += f[i].Width()
	}
	return terms
}

// Terms yields the position of each feature, with that of its first term.
func (f Features) Terms() iter.Seq2[int, int] {
	return func(yield func(feature, term int) bool) {
		term := 0
		for i := range f {
			if !yield(i, term) {
				return
			}
			term += f[i].Width()
		}
	}
}

// CompareCategories orders whole numbers by value, and before all other text.
func CompareCategories(a, b string) int {
	return cmp.Or(cmp.Compare(numericRank(a), numericRank(b)), cmp.Compare(a, b))
}

func numericRank(category string) int64 {
	if value, err := strconv.ParseInt(category, 10, 64); err == nil {
		return value
	}
	return math.MaxInt64
}

// CategoryOf returns the text of an int or a bool, given as a vector holds it.
func CategoryOf(t column.Type, value int64) string {
	if t.Kind == column.KindBool {
		return strconv.FormatBool(value != 0)
	}
	return strconv.FormatInt(value, 10)
}

// valueOf is the inverse of CategoryOf. It reports false if the text is no value of the type.
func valueOf(t column.Type, category string) (int64, bool) {
	if t.Kind != column.KindBool {
		value, err := strconv.ParseInt(category, 10, 64)
		return value, err == nil
	}
	if category == "true" {
		return 1, true
	}
	return 0, category == "false"
}

// appendCategory adds a category, as a value of the vector's own type.
func appendCategory(to *column.Vector, category string) {
	if to.Type.Kind == column.KindString {
		to.AppendString(category)
		return
	}
	value, _ := valueOf(to.Type, category)
	to.AppendInt(value)
}

// largestValue leaves room to square and sum values without overflow.
const largestValue = 1e100

// Missing returns the rows that are null, NaN, infinite or beyond ±1e100, reusing into.
func Missing(values *column.Vector, into column.Bitmap) column.Bitmap {
	into = append(into[:0], values.Nulls...)
	if values.Type.Kind == column.KindFloat {
		for row, value := range values.Floats() {
			if !(math.Abs(value) <= largestValue) {
				into.Add(row)
			}
		}
	}
	return into
}
