package node

import (
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Grouping is a compiled group_by. Its projection computes the key's fields, which a writer sees as p.
type Grouping struct {
	Projection
	// Key compares rows of the projection.
	Key column.Key
}

// Grouping reads a group_by, which may be nil. A bare name in it is a column of inputs[main].
func (b *Builder) Grouping(given *script.Value, main int, inputs ...expression.Input) *Grouping {
	g := &Grouping{Projection: Projection{Inputs: inputs, Schema: column.Schema{}}}
	if given != nil {
		g.addKeys(b, given, inputs[main])
	}
	return g
}

// addKeys reads a name, a mapping from names to expressions, or a list of either.
func (g *Grouping) addKeys(b *Builder, given *script.Value, main expression.Input) {
	switch given.Kind {
	case script.List:
		for _, item := range given.Items {
			g.addKeys(b, item, main)
		}
	case script.Object:
		var computed script.Map[FieldSettings]
		script.Decode(given, &computed, b.Reporter)
		for _, entry := range computed {
			g.addKey(b, entry.Name, entry.Value, column.Component{})
		}
	default:
		var item script.Text
		if script.Decode(given, &item, b.Reporter); !item.Present() {
			return
		}
		for _, component := range b.KeyList([]script.Text{item}, main.Schema).Unordered() {
			name := main.Schema[component.Column].Name
			source := script.Text{Value: main.Alias + "." + name, Span: b.Node.Span}
			g.addKey(b, script.Text{Value: name, Span: item.Span}, FieldSettings{Expression: source}, component)
		}
	}
}

func (g *Grouping) addKey(b *Builder, name script.Text, field FieldSettings, rules column.Component) {
	if g.Schema.Index(name.Value) >= 0 {
		b.Errorf(name.Span, "the key has %q twice", name.Value)
	}
	rules.Column = len(g.Schema)
	g.AddField(b, name.Value, field.Expression, field.Type)
	rules.Type = g.Schema[rules.Column].Type
	g.Key = append(g.Key, rules)
}

// Holding returns the key's field that is just this column of an input, or -1.
func (g *Grouping) Holding(input, position int) int {
	for i, field := range g.Fields {
		if from, own, bare := field.Column(); bare && from == input && own == position && g.Schema[i].Type == field.Type() {
			return i
		}
	}
	return -1
}

// RefuseUngrouped reports the writer's fields whose value would depend on which of a group's rows of an input was asked.
func (g *Grouping) RefuseUngrouped(b *Builder, writer *TableWriter, listed script.Map[FieldSettings], input int) {
	for field, written := range writer.Schema {
		at := b.Node.Span
		if place := slices.Index(listed.Names(), written.Name); place >= 0 {
			at = listed[place].Value.Expression.Span
		}
		for _, position := range writer.FieldUses(field, input) {
			if name := g.Inputs[input].Alias + "." + g.Inputs[input].Schema[position].Name; g.Holding(input, position) < 0 {
				b.Errorf(at, "field %q reads %s, which is not in the key, outside an aggregate", written.Name, name).
					Hint = fmt.Sprintf("add it to group_by, or take one value, as in first(%s). A computed key is p.NAME", name)
			}
		}
	}
}
