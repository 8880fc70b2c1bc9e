package script

import "reflect"

// Shape is what a script writes for a setting of some Go type.
type Shape uint8

// The shapes. ShapeAny is a *Value, which its node kind decodes itself.
const (
	ShapeAny Shape = iota
	ShapeIgnored
	ShapeString
	ShapeBool
	ShapeInt
	ShapeList
	ShapeMap
	ShapeStruct
)

// ShapeOf returns the shape of a type that Decode can fill. With it comes the
// type of a list's items or a Map's values, or the struct itself.
func ShapeOf(t reflect.Type) (Shape, reflect.Type) {
	switch kind := t.Kind(); {
	case t == rawType:
		return ShapeAny, nil
	case t == ignoredType:
		return ShapeIgnored, nil
	case t == textType || kind == reflect.String:
		return ShapeString, nil
	case kind == reflect.Bool:
		return ShapeBool, nil
	case kind == reflect.Pointer:
		return ShapeOf(t.Elem())
	case kind == reflect.Struct:
		return ShapeStruct, t
	case kind == reflect.Slice && t.Implements(mapType):
		return ShapeMap, t.Elem().Field(1).Type
	case kind == reflect.Slice:
		return ShapeList, t.Elem()
	}
	return ShapeInt, nil
}

// TopKeys returns the keys at the top of a script.
func TopKeys() []Setting { return Settings(reflect.TypeFor[scriptSettings]()) }

// NodeKeys returns the keys that any node may have, beside those of its kind.
func NodeKeys() []Setting { return Settings(reflect.TypeFor[nodeSettings]()) }
