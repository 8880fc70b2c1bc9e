package dataset

import (
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
)

// Shape is the columns and indexes that a part is written with.
type Shape struct {
	Schema  column.Schema `json:"schema,omitempty"`
	Indexes []Index       `json:"indexes,omitempty"`
}

// Shape returns the version's columns and indexes.
func (v *Version) Shape() Shape { return Shape{Schema: v.Schema, Indexes: v.Indexes} }

// Conform returns the shape in which rows of the offered one join the version's:
// its columns in its order, then the new ones, and the indexes of both. It refuses,
// with ErrInvalid, a missing column, another type, or another key under an index's name.
func (v *Version) Conform(offered Shape) (Shape, error) {
	if !v.Exists() {
		return offered, nil
	}
	if err := CheckColumns(v.Dataset, v.Schema, offered.Schema); err != nil {
		return Shape{}, err
	}
	joint := Shape{Schema: slices.Clone(v.Schema), Indexes: slices.Clone(v.Indexes)}
	for i, field := range v.Schema {
		joint.Schema[i].Type.Nullable = field.Type.Nullable || offered.Schema[offered.Schema.Index(field.Name)].Type.Nullable
	}
	for _, field := range offered.Schema {
		if v.Schema.Index(field.Name) < 0 {
			joint.Schema = append(joint.Schema, column.Field{Name: field.Name, Type: field.Type.OrNull()})
		}
	}
	for _, index := range offered.Indexes {
		index.Key = moveKey(index.Key, offered.Schema, joint.Schema)
		if i := findIndex(v.Indexes, index.Name); i < 0 {
			joint.Indexes = append(joint.Indexes, index)
		} else if !slices.Equal(moveKey(v.Indexes[i].Key, v.Schema, joint.Schema), index.Key) {
			return Shape{}, refuse(ErrInvalid, "index %q of dataset %q has another key; choose a new name, or replace the whole dataset", index.Name, v.Dataset)
		}
	}
	return joint, joint.checkKeys(v.Dataset)
}

// CheckColumns refuses, with ErrInvalid, rows that lack one of a dataset's columns or give it another type.
func CheckColumns(name string, existing, offered column.Schema) error {
	for _, field := range existing {
		position := offered.Index(field.Name)
		if position < 0 {
			return refuse(ErrInvalid, "the rows lack column %q of dataset %q; add it, or replace the whole dataset", field.Name, name)
		}
		if given := offered[position].Type; given.NotNull() != field.Type.NotNull() {
			return refuse(ErrInvalid, "column %q is %s in dataset %q, but %s in the rows; convert it, or replace the whole dataset", field.Name, field.Type, name, given)
		}
	}
	return nil
}

// Inherit returns the shape in which rows of the offered one replace all of the version's.
// Unless it has indexes of its own, it keeps those whose columns it has.
func (v *Version) Inherit(offered Shape) Shape {
	if len(offered.Indexes) > 0 {
		return offered
	}
	for _, index := range v.Indexes {
		lacks := func(component column.Component) bool {
			position := offered.Schema.Index(v.Schema[component.Column].Name)
			return position < 0 || offered.Schema[position].Type.Kind != component.Type.Kind
		}
		if !slices.ContainsFunc(index.Key, lacks) {
			offered.Indexes = append(slices.Clip(offered.Indexes), Index{Name: index.Name, Key: moveKey(index.Key, v.Schema, offered.Schema)})
		}
	}
	return offered
}

func findIndex(indexes []Index, name string) int {
	return slices.IndexFunc(indexes, func(index Index) bool { return index.Name == name })
}

// moveKey returns the key on the columns of the same names in another schema.
func moveKey(key column.Key, from, to column.Schema) column.Key {
	moved := slices.Clone(key)
	for i := range moved {
		component := &moved[i]
		component.Column = to.Index(from[component.Column].Name)
		component.Type = to[component.Column].Type
		component.NullsLast = component.Descending && component.Type.Nullable
	}
	return moved
}

// checkKeys refuses to let an indexed column gain nulls, since that changes how its keys are encoded.
func (s Shape) checkKeys(name string) error {
	for _, index := range s.Indexes {
		for _, component := range index.Key {
			if field := s.Schema[component.Column]; field.Type != component.Type {
				return refuse(ErrInvalid, "column %q is %s in index %q of dataset %q, but %s in the rows; give it a value with ??, or replace the whole dataset",
					field.Name, component.Type, index.Name, name, field.Type)
			}
		}
	}
	return nil
}

// join returns the shape of the version once it has a part that was conformed to an earlier one.
func (v *Version) join(written Shape) (Shape, error) {
	if !v.Exists() {
		return written, nil
	}
	// Columns that others have added meanwhile are null in the part.
	if added := v.Schema[min(len(written.Schema), len(v.Schema)):]; !slices.ContainsFunc(added, func(f column.Field) bool { return !f.Type.Nullable }) {
		written.Schema = slices.Concat(written.Schema, added)
	}
	joint, err := v.Conform(written)
	if err != nil {
		return Shape{}, err
	}
	fits := slices.Equal(joint.Schema.Names(), written.Schema.Names())
	for _, index := range written.Indexes {
		fits = fits && slices.Equal(index.Key, joint.Indexes[findIndex(joint.Indexes, index.Name)].Key)
	}
	if !fits {
		return Shape{}, refuse(ErrConflict, "the columns of dataset %q changed while the rows were being written; write them again", v.Dataset)
	}
	return joint, nil
}
