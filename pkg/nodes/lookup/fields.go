package lookup

import (
	"fmt"
	"go/token"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
)

// matchedField tells, on either side, whether that side has a row in the pair.
const matchedField = "matched"

func (n *lookup) buildWriter(builder *node.Builder, settings *node.TableWriterSettings) *node.TableWriter {
	var inputs []expression.Input
	for input := range n.sides {
		s := &n.sides[input]
		if s.visible = s.Schema; n.nulls {
			s.visible = Padded(s.Schema, n.joinType == fullJoin || input == right && n.joinType == leftJoin)
		}
		inputs = append(inputs, expression.Input{Alias: s.Alias, Schema: s.visible})
	}
	if n.sifts() {
		inputs = inputs[:right]
	}
	implied, clashes := n.impliedFields()
	settings.Imply(nil, implied)
	settings.FillsDefaults = n.joinType == leftJoin
	var writer *node.TableWriter
	if n.grouped {
		writer = builder.GroupWriter(settings, inputs...)
		n.refuseLooseFields(builder, writer)
	} else {
		writer = builder.TableWriter(settings, inputs...)
	}
	if n.nulls {
		refuseDefaults(builder, settings)
	}
	for _, name := range clashes {
		if qualified := "l." + name; settings.Fields == nil && writer.Schema.Index(qualified) >= 0 {
			builder.Errorf(builder.Node.Span, "both tables have a field %q", name).Hint =
				fmt.Sprintf(`in "w", write "rename": {%[1]q: "NEW_NAME"} or "drop": [%[1]q], or list the "fields"`, qualified)
		}
	}
	return writer
}

// refuseDefaults reports the defaults of a lookup by table, which no row would take. The writer reports those of aggregates.
func refuseDefaults(builder *node.Builder, settings *node.TableWriterSettings) {
	for _, entry := range slices.Concat(settings.Fields, settings.Add) {
		if field := entry.Value; field.Default.Present() && !expression.HasAggregate(field.Expression.AsExpression().Value) {
			builder.Errorf(field.Default.Span, `with "table", a missing match is null, and takes no default`).Hint = "give the value with ??, as in l.price ?? 0"
		}
	}
}

// refuseLooseFields reports fields that read one match of many, as only a lookup by index may.
func (n *lookup) refuseLooseFields(builder *node.Builder, writer *node.TableWriter) {
	r := &n.sides[right]
	if !n.nulls || n.sifts() {
		return
	}
	for field := range writer.Schema {
		for _, position := range r.stored(writer.FieldUses(field, right)) {
			if name := r.Schema[position].Name; !slices.Contains(r.key.Columns(), position) {
				builder.Errorf(builder.Node.Span, "field %q reads l.%s outside an aggregate, and a row may have several matches", writer.Schema[field].Name, name).
					Hint = fmt.Sprintf("take one value, as in first(l.%s)", name)
			}
		}
	}
}

// Padded returns a schema with matchedField at its end, unless the table has
// such a column of its own. If its row may be missing, any column may be null.
func Padded(schema column.Schema, missing bool) column.Schema {
	if schema == nil {
		return nil
	}
	schema = slices.Clone(schema)
	for i := range schema {
		schema[i].Type.Nullable = schema[i].Type.Nullable || missing
	}
	if schema.Index(matchedField) < 0 {
		schema = append(schema, column.Field{Name: matchedField, Type: column.Bool})
	}
	return schema
}

// impliedFields returns r's columns, and then l's other than its key. A column
// of l whose name r has too is named l.NAME, and is among the clashes.
func (n *lookup) impliedFields() (fields []node.ImpliedField, clashes []string) {
	l, r := &n.sides[left], &n.sides[right]
	fields = node.PassThrough(l.Input)
	if n.sifts() || n.grouped || len(r.key) == 0 || len(l.key) != len(r.key) {
		return fields, nil
	}
	for position, field := range node.PassThrough(r.Input) {
		component := slices.Index(r.key.Columns(), position)
		switch {
		case component >= 0 && n.joinType != fullJoin:
			continue
		case component >= 0:
			key := &fields[l.key[component].Column]
			// An expression cannot spell other names, so such keys stay two fields.
			if token.IsIdentifier(key.Name) && token.IsIdentifier(field.Name) {
				key.Expression += " ?? " + field.Expression
				continue
			}
		}
		if l.Schema.Index(field.Name) >= 0 {
			clashes, field.Name = append(clashes, field.Name), field.Expression
		}
		fields = append(fields, field)
	}
	return fields, clashes
}
