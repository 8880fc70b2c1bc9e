package linkage

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/expression/fuzzy"
	"github.com/runnel-etl/runnel/pkg/node"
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

	// measuredBytes is how much of a text decides how close it is, since the time grows with its square.
	measuredBytes = 500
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
	text   func(meter *fuzzy.Meter, a, b []byte) uint8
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
		{name: "exact", text: func(*fuzzy.Meter, []byte, []byte) uint8 { return 0 }, number: func(*column.Vector, int, int) uint8 { return 0 }},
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

func compareNames(meter *fuzzy.Meter, a, b []byte) uint8 {
	similarity := meter.JaroWinkler(a, b)
	return firstTrue(similarity >= 0.92, similarity >= 0.8)
}

func compareTexts(meter *fuzzy.Meter, a, b []byte) uint8 {
	typos, length := meter.Typos(a, b), max(utf8.RuneCount(a), utf8.RuneCount(b))
	return firstTrue(5*typos <= length, 5*typos <= 2*length)
}

func compareCodes(meter *fuzzy.Meter, a, b []byte) uint8 {
	typos := meter.Typos(a, b)
	return firstTrue(typos <= 1, typos <= 2)
}

func compareEmails(meter *fuzzy.Meter, a, b []byte) uint8 {
	userA, _, _ := bytes.Cut(a, []byte("@"))
	userB, _, _ := bytes.Cut(b, []byte("@"))
	return firstTrue(meter.Typos(a, b) <= 1, bytes.Equal(userA, userB))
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

// grader compares held records, for one goroutine.
type grader struct {
	*heldRecords
	meter fuzzy.Meter
	// conditions is by comparison and level.
	conditions  [][]*expression.Evaluator
	left, right *column.Batch
	levels      []uint8
}

func (h *heldRecords) newGrader() *grader {
	g := &grader{heldRecords: h, left: column.NewBatch(h.schema, h.carried), right: column.NewBatch(h.schema, h.carried)}
	for _, c := range h.comparisons {
		var evaluators []*expression.Evaluator
		for _, condition := range c.conditions {
			evaluators = append(evaluators, condition.NewEvaluator())
		}
		g.conditions = append(g.conditions, evaluators)
	}
	return g
}

// grade returns each pair's level in one comparison, lent until the next call.
func (g *grader) grade(index int, pairs *pairList) ([]uint8, error) {
	c, values := &g.comparisons[index], g.rows.Columns[firstValueColumn+index]
	g.levels = column.Resize(g.levels, len(pairs.left))
	for i, left := range pairs.left {
		switch a, b := int(left), int(pairs.right[i]); {
		case values.Nulls.Has(a) || values.Nulls.Has(b):
			g.levels[i] = missing
		case c.conditions != nil:
			g.levels[i] = uint8(len(c.conditions))
		case values.Type.Kind == column.KindString:
			g.levels[i] = g.gradeTexts(&c.kind, values.Text(a), values.Text(b))
		case values.Ints[a] == values.Ints[b]:
			g.levels[i] = 0
		default:
			g.levels[i] = 1 + c.kind.number(values, a, b)
		}
	}
	for level := range c.conditions {
		if err := g.applyCondition(index, level, pairs); err != nil {
			return nil, err
		}
	}
	return g.levels, nil
}

func (g *grader) gradeTexts(kind *valueKind, a, b []byte) uint8 {
	if bytes.Equal(a, b) {
		return 0
	}
	return 1 + kind.text(&g.meter, a[:min(len(a), measuredBytes)], b[:min(len(b), measuredBytes)])
}

// applyCondition tries a custom level on the pairs that have no closer one.
func (g *grader) applyCondition(index, level int, pairs *pairList) error {
	c := &g.comparisons[index]
	var open pairList
	var places []int
	for i, reached := range g.levels {
		if int(reached) == len(c.conditions) {
			open.add(pairs.left[i], pairs.right[i])
			places = append(places, i)
		}
	}
	g.left.Rows, g.right.Rows = len(places), len(places)
	for _, position := range c.reads {
		carried := g.rows.Columns[g.firstCarriedColumn()+slices.Index(g.carried, position)]
		g.left.Columns[position].Gather(carried, open.left)
		g.right.Columns[position].Gather(carried, open.right)
	}
	met, err := g.conditions[index][level].Select(len(places), g.left, g.right)
	if err != nil {
		return node.Explain(err, fmt.Sprintf("level %q of %q", c.levels[level], c.name), c.conditions[level], g.pairInputs(), g.left, g.right)
	}
	for _, i := range met {
		g.levels[places[i]] = uint8(level)
	}
	return nil
}
