package node

import (
	"slices"

	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/script"
)

// FieldChanges is the keys of a w that change its fields without listing the
// rest, and the fields that the node's kind implies. A writer's settings embed it.
type FieldChanges struct {
	Add    script.Map[FieldSettings] `key:"add" doc:"Fields to append, or to replace where they stand."`
	Drop   []script.Text             `key:"drop" holds:"column" single:"true" doc:"Fields to leave out."`
	Rename script.Map[script.Text]   `key:"rename" doc:"For some fields, a new name."`

	always, whenOmitted []ImpliedField
}

// ImpliedField is a field that a script need not list.
type ImpliedField struct {
	Name string `json:"name"`
	// Expression may be alias.name for any column, even one whose name is no identifier.
	Expression string `json:"expression"`
}

// Imply says which fields the script need not list. Those of always, such as
// group keys, come first unless they are listed. Those of whenOmitted stand in for
// an omitted list; nil means PassThrough of the writer's inputs, and empty means none.
func (c *FieldChanges) Imply(always, whenOmitted []ImpliedField) {
	c.always, c.whenOmitted = always, whenOmitted
}

// PassThrough returns a field for each column of the inputs. Where names clash
// the earlier input wins, except that p replaces what it has computed anew.
func PassThrough(inputs ...expression.Input) []ImpliedField {
	fields, places := []ImpliedField{}, map[string]int{}
	for _, input := range inputs {
		for _, each := range input.Schema {
			field := ImpliedField{Name: each.Name, Expression: input.Alias + "." + each.Name}
			if place, taken := places[each.Name]; !taken {
				places[each.Name], fields = len(fields), append(fields, field)
			} else if input.Alias == "p" {
				fields[place] = field
			}
		}
	}
	return fields
}

// Fields returns a writer's fields in full, ready for Projection.AddField: those
// listed (nil if the script omits them) and implied, after drop, rename and add.
// It returns nil if they depend on an input that a mistake has left unknown.
func (b *Builder) Fields(listed script.Map[FieldSettings], changes *FieldChanges, inputs ...expression.Input) script.Map[FieldSettings] {
	fields := listed
	if listed == nil {
		if !known(b.Scope(inputs...)) {
			return nil
		}
		if fields = b.implied(changes.whenOmitted); changes.whenOmitted == nil {
			fields = b.implied(PassThrough(inputs...))
		}
	}
	unlisted := slices.DeleteFunc(b.implied(changes.always), func(field script.Entry[FieldSettings]) bool {
		return placeOf(fields, field.Name) >= 0
	})
	fields = slices.Concat(unlisted, fields)
	for _, name := range changes.Drop {
		if place := b.findField(fields, name); place >= 0 {
			fields = slices.Delete(fields, place, place+1)
		}
	}
	fields = b.rename(fields, changes.Rename)
	for _, added := range changes.Add {
		if place := placeOf(fields, added.Name); place >= 0 {
			fields[place] = added
		} else {
			fields = append(fields, added)
		}
	}
	return fields
}

func (b *Builder) implied(fields []ImpliedField) script.Map[FieldSettings] {
	entries := make(script.Map[FieldSettings], len(fields))
	for i, field := range fields {
		entries[i].Name = script.Text{Value: field.Name, Span: b.Node.Span}
		entries[i].Value.Expression = script.Text{Value: field.Expression, Span: b.Node.Span}
	}
	return entries
}

// rename changes all the names at once, so that two fields can swap theirs.
func (b *Builder) rename(fields script.Map[FieldSettings], names script.Map[script.Text]) script.Map[FieldSettings] {
	renamed := slices.Clone(fields)
	for _, entry := range names {
		if place := b.findField(fields, entry.Name); place >= 0 {
			renamed[place].Name = entry.Value
		}
	}
	for _, entry := range names {
		first := placeOf(renamed, entry.Value)
		if entry.Value.Value == "" {
			b.Errorf(entry.Name.Span, "a field's new name cannot be empty")
		} else if first >= 0 && placeOf(renamed[first+1:], entry.Value) >= 0 {
			b.Errorf(entry.Value.Span, "there is already a field %q", entry.Value.Value).Hint = "drop or rename that one too"
		}
	}
	return renamed
}

func placeOf(fields script.Map[FieldSettings], name script.Text) int {
	return slices.IndexFunc(fields, func(field script.Entry[FieldSettings]) bool { return field.Name.Value == name.Value })
}

func (b *Builder) findField(fields script.Map[FieldSettings], name script.Text) int {
	place := placeOf(fields, name)
	if place < 0 {
		b.unknownField(name, fields.Names())
	}
	return place
}
