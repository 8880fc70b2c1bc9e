package linkage

import (
	"bytes"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/runnel-etl/runnel/internal/fuzzy"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
)

const (
	// A pattern has the level of each comparison, in levelBits each.
	levelBits      = 3
	maxComparisons = 20
	// missing is the level of a pair in which a value is null or blank. It is no evidence either way.
	missing = 1<<levelBits - 1

	exactLevel     = "exact"
	differentLevel = "different"
	missingLevel   = "missing"
)

// comparison puts each pair at one of some levels of agreement.
type comparison struct {
	name      string
	value     *expression.Expression
	valueType column.Type
	// levels names them from the closest down. The last is differentLevel.
	levels []string
	// It has either a kind, or a condition for each level but the last.
	kind       valueKind
	conditions []*expression.Expression
	// reads lists the input columns that the conditions read, and uses adds those of value.
	reads, uses []int
}

// valueKind is a way to compare values.
type valueKind struct {
	name string
	// types is nil if any will do.
	types        []column.Kind
	standardises bool
	// levels names those between exact and different. text or number chooses the first that two unequal values reach.
	levels []string
	text   func(meter *fuzzy.Meter, a, b []byte, leastTypos int) uint8
	number func(values *column.Vector, a, b int) uint8
}

var (
	textual = []column.Kind{column.KindString}
	// The first kind that suits a type is its default.
	valueKinds = []valueKind{
		{name: "text", types: textual, standardises: true, levels: []string{"close", "similar"}, text: compareTexts},
		{name: "name", types: textual, standardises: true, levels: []string{"close", "similar"}, text: compareNames},
		{name: "code", types: textual, standardises: true, levels: []string{"one typo", "two typos"}, text: compareCodes},
		{name: "email", types: textual, standardises: true, levels: []string{"one typo", "same user"}, text: compareEmails},
		{name: "date", types: []column.Kind{column.KindDatetime}, levels: []string{"one typo", "within a year"}, number: compareDates},
		{name: "number", types: []column.Kind{column.KindInt, column.KindFloat, column.KindDecimal}, levels: []string{"within 1%", "within 10%"}, number: compareNumbers},
		{name: "exact", text: func(*fuzzy.Meter, []byte, []byte, int) uint8 { return 0 }, number: func(*column.Vector, int, int) uint8 { return 0 }},
	}
)

// kindFor returns the kind of that name or, for "", the default of a type.
func kindFor(name string, t column.Type) valueKind {
	return valueKinds[slices.IndexFunc(valueKinds, func(kind valueKind) bool {
		return kind.name == name || name == "" && (kind.types == nil || slices.Contains(kind.types, t.Kind))
	})]
}

func firstTrue(first, second bool) uint8 {
	switch {
	case first:
		return 0
	case second:
		return 1
	}
	return 2
}

func compareNames(meter *fuzzy.Meter, a, b []byte, _ int) uint8 {
	similarity := meter.JaroWinkler(a, b)
	return firstTrue(similarity >= 0.92, similarity >= 0.8)
}

func compareTexts(meter *fuzzy.Meter, a, b []byte, _ int) uint8 {
	typos, length := meter.Typos(a, b), max(utf8.RuneCount(a), utf8.RuneCount(b))
	return firstTrue(5*typos <= length, 5*typos <= 2*length)
}

func compareCodes(meter *fuzzy.Meter, a, b []byte, typos int) uint8 {
	if typos <= 2 {
		typos = meter.Typos(a, b)
	}
	return firstTrue(typos <= 1, typos <= 2)
}

// compareEmails takes another number for no typo, since numbers are how namesakes tell their addresses apart.
func compareEmails(meter *fuzzy.Meter, a, b []byte, leastTypos int) uint8 {
	user := a[:bytes.IndexByte(a, '@')+1]
	return firstTrue(leastTypos <= 1 && meter.Typos(a, b) <= 1 && bytes.Equal(digitsOf(a), digitsOf(b)), len(user) > 1 && bytes.HasPrefix(b, user))
}

func digitsOf(text []byte) []byte {
	return slices.DeleteFunc(bytes.Clone(text), func(each byte) bool { return each < '0' || each > '9' })
}

// compareDates takes as one typo a wrong digit, two digits swapped, or the day and the month swapped.
func compareDates(values *column.Vector, a, b int) uint8 {
	yearA, monthA, dayA := values.Time(a).Date()
	yearB, monthB, dayB := values.Time(b).Date()
	typo := yearA == yearB && int(monthA) == dayB && dayA == int(monthB) ||
		oneTypoApart(yearA*10000+int(monthA)*100+dayA, yearB*10000+int(monthB)*100+dayB)
	return firstTrue(typo, max(values.Ints[a]-values.Ints[b], values.Ints[b]-values.Ints[a]) <= 366*column.DayMilliseconds)
}

func oneTypoApart(a, b int) bool {
	for a != b && a%10 == b%10 {
		a, b = a/10, b/10
	}
	return a/10 == b/10 || a/100 == b/100 && a%10 == b/10%10 && b%10 == a/10%10
}

func compareNumbers(values *column.Vector, a, b int) uint8 {
	x, y := float64(values.Ints[a]), float64(values.Ints[b])
	if values.Type.Kind == column.KindFloat {
		x, y = values.Floats()[a], values.Floats()[b]
	}
	gap := math.Abs(x-y) / max(math.Abs(x), math.Abs(y))
	return firstTrue(gap <= 0.01, gap <= 0.1)
}
