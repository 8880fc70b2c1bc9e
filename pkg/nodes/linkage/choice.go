package linkage

import (
	"bytes"
	"go/token"
	"slices"
	"unicode/utf8"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// choice is the rule by which a field takes one of an entity's values. The zero choice takes the first.
type choice struct {
	longest, mostCommon bool
	// order ranks the records, or for mostCommon tells their values apart.
	order column.Key
}

func newChoice(builder *node.Builder, schema column.Schema, field int, rule script.Text) (c choice) {
	switch rule.Value {
	case "longest":
		if t := schema[field].Type; t.Valid() && t.Kind != column.KindString {
			builder.Errorf(rule.Span, "only text can be longest, and %q is %s", schema[field].Name, t).Hint = "write max"
		}
		c.longest = true
	case "most_common", "min", "max":
		c.mostCommon, c.order = rule.Value == "most_common", node.KeyOf(schema, []int{field})
		c.order[0].Descending = rule.Value == "max"
	default:
		if token.IsIdentifier(rule.Value) && schema.Index(rule.Value) < 0 {
			builder.Errorf(rule.Span, "%q is neither a rule nor a field to order by", rule.Value).Hint =
				node.Choices(rule.Value, "Write one of", append([]string{"most_common", "longest", "min", "max"}, schema.Names()...))
		} else {
			c.order = builder.KeyList([]script.Text{rule}, schema)
		}
	}
	return c
}

// merger makes the best records of some held rows.
type merger struct {
	*bestRecord
	held     *column.Batch
	sink     *node.Sink
	versions *rowBuffer
	// ranks has, by field, each row's encoded choice.order.
	ranks []*column.Vector
	// sources has, by field, the row that supplies it to each entity since the last flush. members has all their rows.
	sources             [][]int32
	members, candidates []int32
	best, added         *column.Batch
}

func (n *bestRecord) newMerger(held *column.Batch, sink *node.Sink, versions *rowBuffer) *merger {
	m := &merger{
		bestRecord: n, held: held, sink: sink, versions: versions, ranks: make([]*column.Vector, len(n.schema)), sources: make([][]int32, len(n.schema)),
		best: column.NewBatch(n.schema, n.writer.Uses(0)), added: column.NewBatch(n.writer.Inputs[1].Schema, []int{0}),
	}
	for field, c := range n.choices {
		if c.order != nil {
			m.ranks[field] = c.order.NewEncoder().Encode(held)
		}
	}
	return m
}

func (m *merger) blank(field int, row int32) bool {
	values := m.held.Columns[field]
	return values.Nulls.Has(int(row)) || values.Type.Kind == column.KindString && len(bytes.TrimSpace(values.Text(int(row)))) == 0
}

// add takes one entity's rows, in their preferred order.
func (m *merger) add(rows []int32) error {
	entity := m.added.Rows
	for field, leader := range m.leaders {
		if leader == field {
			m.sources[field] = append(m.sources[field], m.choose(field, rows))
		}
	}
	supplied := m.versions.Columns[len(m.schema)]
	for _, row := range rows {
		start := len(supplied.Bytes)
		for field, leader := range m.leaders {
			if m.sources[leader][entity] != row || m.blank(field, row) || slices.ContainsFunc(m.entity, func(c column.Component) bool { return c.Column == field }) {
				continue
			}
			if len(supplied.Bytes) > start {
				supplied.Bytes = append(supplied.Bytes, ',')
			}
			supplied.Bytes = append(supplied.Bytes, m.schema[field].Name...)
		}
		supplied.EndText()
	}
	m.added.Columns[0].AppendInt(int64(len(rows)))
	if m.members, m.added.Rows = append(m.members, rows...), entity+1; len(m.members) >= column.BatchRows {
		return m.flush()
	}
	return nil
}

// choose returns the row that supplies a field. Of equally good ones it takes the first.
func (m *merger) choose(field int, rows []int32) int32 {
	if len(rows) == 1 {
		return rows[0]
	}
	m.candidates = slices.DeleteFunc(append(m.candidates[:0], rows...), func(row int32) bool { return m.blank(field, row) })
	c, values, ranks := m.choices[field], m.held.Columns[field], m.ranks[field]
	switch {
	case len(m.candidates) == 0:
		return rows[0]
	case c.longest:
		length := func(row int32) int { return utf8.RuneCount(bytes.TrimSpace(values.Text(int(row)))) }
		return slices.MaxFunc(m.candidates, func(a, b int32) int { return length(a) - length(b) })
	case c.mostCommon:
		counts := map[string]int{}
		for _, row := range m.candidates {
			counts[ranks.View(int(row))]++
		}
		return slices.MaxFunc(m.candidates, func(a, b int32) int { return counts[ranks.View(int(a))] - counts[ranks.View(int(b))] })
	case ranks != nil:
		return slices.MinFunc(m.candidates, func(a, b int32) int { return bytes.Compare(ranks.Text(int(a)), ranks.Text(int(b))) })
	}
	return m.candidates[0]
}

func (m *merger) flush() error {
	for field, values := range m.held.Columns {
		m.versions.Columns[field].AppendRows(values, m.members)
		if best := m.best.Columns[field]; best != nil {
			best.Gather(values, m.sources[m.leaders[field]])
		}
	}
	m.versions.added(len(m.members))
	m.best.Rows = m.added.Rows
	if err := m.sink.Add(m.added.Rows, m.best, m.added); err != nil {
		return err
	}
	for field := range m.sources {
		m.sources[field] = m.sources[field][:0]
	}
	m.members = m.members[:0]
	m.added.Reset()
	return m.versions.err
}
