package lookup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// joinKeys returns each side's key, such that equal values encode alike.
func joinKeys(builder *node.Builder, given *lookupSettings, l, r *side) (leftKey, rightKey column.Key) {
	switch byTable := given.Table.Value != ""; {
	case byTable && given.JoinOn.Present():
		builder.Errorf(given.JoinOn.Span, `"join_on" goes with "index_name"`).Hint = `with "table", write "on": ["a", "b"]`
	case byTable && given.On == nil:
		builder.Errorf(given.Span, `"on" is missing`).Hint = `list the key's fields, as in "on": ["a", "b"]`
	case byTable:
		leftKey, rightKey = KeysOn(builder, given.On, l.Input, r.Input)
	case given.Index.Value == "": // Loading has reported that.
	case given.On != nil:
		builder.Errorf(given.On.Span, `"on" goes with "table"`).Hint = `with "index_name", write "join_on": "r.a,r.b"`
	case given.JoinOn.Value == "":
		builder.Errorf(given.Span, `"join_on" is missing`)
	default:
		rightKey = builder.InputKey(right)
		leftKey = keyForIndex(builder, given.JoinOn, l, r.Schema, rightKey)
	}
	return leftKey.ForJoin(), rightKey.ForJoin()
}

// keyForIndex returns the left side's key: the index's own, over the fields that join_on lists.
func keyForIndex(builder *node.Builder, joinOn script.Text, l *side, schema column.Schema, index column.Key) column.Key {
	if index == nil {
		return nil
	}
	fields := strings.Split(joinOn.Value, ",")
	if len(fields) != len(index) {
		builder.Errorf(joinOn.Span, "join_on lists %d fields, but the index has %d", len(fields), len(index))
		return nil
	}
	key, offset := slices.Clone(index), 0
	for i, source := range fields {
		text := script.Text{Value: source, Span: joinOn.Part(offset, len(source))}
		offset += len(source) + 1
		field := builder.Compile(text, builder.Scope(l.Input), column.Type{})
		if field == nil {
			continue
		}
		indexed := schema[index[i].Column]
		_, position, bare := field.Column()
		if !bare {
			builder.Errorf(text.Span, "join_on takes only fields, as in r.a,r.b").Hint = "compute the key in the node before"
		} else if got := field.Type(); !linesUp(got, indexed.Type) {
			builder.Errorf(text.Span, "this field is %s, but the index's field %q is %s", got, indexed.Name, indexed.Type)
		}
		key[i].Column = position
	}
	return key
}

func linesUp(a, b column.Type) bool { return a.NotNull() == b.NotNull() || !a.Valid() || !b.Valid() }

// KeysOn returns the keys that "on" names. A modifier such as ignore_case applies to both sides.
func KeysOn(builder *node.Builder, on *script.Value, l, r expression.Input) (leftKey, rightKey column.Key) {
	names := pairedNames(builder, on)
	if len(names) == 0 && !builder.Failed() {
		builder.Errorf(on.Span, `"on" cannot be empty`)
	}
	for _, pair := range names {
		lefts := builder.KeyList([]script.Text{pair.Name}, l.Schema).Unordered()
		rights := builder.KeyList([]script.Text{pair.Value}, r.Schema).Unordered()
		if lefts == nil || rights == nil {
			continue
		}
		if len(lefts) != len(rights) {
			builder.Errorf(pair.Name.Span, "map one field of r to one field of l")
			continue
		}
		for i := range lefts {
			a, b := &lefts[i], &rights[i]
			if !linesUp(a.Type, b.Type) {
				builder.Errorf(pair.Name.Span, "r.%s is %s, but l.%s is %s", l.Schema[a.Column].Name, a.Type, r.Schema[b.Column].Name, b.Type).
					Hint = conversionHint(l.Schema[a.Column], r.Schema[b.Column])
			}
			a.IgnoreCase, a.Length = a.IgnoreCase || b.IgnoreCase, max(a.Length, b.Length)
			b.IgnoreCase, b.Length = a.IgnoreCase, a.Length
		}
		leftKey, rightKey = append(leftKey, lefts...), append(rightKey, rights...)
	}
	return leftKey, rightKey
}

// conversionHint suggests a conversion that loses nothing, as that of int to string or of decimal2 to decimal4.
func conversionHint(a, b column.Field) string {
	rank := func(t column.Type) int {
		widening := []string{"bool", "int", "decimal", "float", "date", "datetime", "string"}
		return slices.Index(widening, strings.TrimRight(t.String(), "0123456789?"))<<8 + int(t.Scale)
	}
	alias := "r"
	if rank(a.Type) > rank(b.Type) {
		a, b, alias = b, a, "l"
	}
	return fmt.Sprintf(`keys must have one type: in "w" of the node that writes %s.%s, write "add": {%[2]q: "%s(r.%[2]s)"}`, alias, a.Name, b.Type.NotNull())
}

// pairedNames reads a name, a mapping of names, or a list of either.
func pairedNames(builder *node.Builder, on *script.Value) (names script.Map[script.Text]) {
	switch on.Kind {
	case script.Object:
		script.Decode(on, &names, builder.Reporter)
	case script.List:
		for _, item := range on.Items {
			names = append(names, pairedNames(builder, item)...)
		}
	default:
		var name script.Text
		if script.Decode(on, &name, builder.Reporter); name.Present() {
			names = append(names, script.Entry[script.Text]{Name: name, Value: name})
		}
	}
	return names
}
