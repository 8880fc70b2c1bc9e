package script

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Ignored is the type of a key that is accepted, whatever it holds, and not read.
type Ignored struct{}

// Setting is what a struct field's tags declare about one key.
type Setting struct {
	Key      string
	Doc      string
	Type     reflect.Type
	Required bool
	Default  string
	Choices  []string
	// Older lists earlier spellings of Key that still work.
	Older []string
	// Min is the least value of a number, or the least length of a list or Map.
	Min *int
	// Short means that the key's value alone may stand for the whole object.
	Short bool
	// Single means that one item may stand for the list.
	Single bool
	// Keyed is the key of the list's items that an object gives as its names, if one may stand for the list.
	Keyed string
	// Holds says what the strings in the value name, for an editor to offer.
	Holds string

	repeatable bool
	path       []int
}

// Settings returns the keys that a struct type declares, in order, with those of embedded structs.
func Settings(structure reflect.Type) []Setting {
	return slices.Clone(declarationOf(structure).settings)
}

// declaration is a struct type's tags, read once.
type declaration struct {
	settings []Setting
	// byKey finds a setting by any of its spellings, in lower case.
	byKey map[string]int
	// keys are those worth suggesting.
	keys []string
	// spans and rest are the paths of the fields that get the object's place and its undeclared keys.
	spans [][]int
	rest  []int
	// short is the key that a bare value stands for, if any.
	short string
}

var (
	declarations sync.Map

	textType    = reflect.TypeFor[Text]()
	spanType    = reflect.TypeFor[Span]()
	rawType     = reflect.TypeFor[*Value]()
	ignoredType = reflect.TypeFor[Ignored]()
	mapType     = reflect.TypeFor[interface{ isMap() }]()
)

func declarationOf(structure reflect.Type) *declaration {
	if known, ok := declarations.Load(structure); ok {
		return known.(*declaration)
	}
	declared := &declaration{byKey: map[string]int{}}
	declared.addFields(structure, nil)
	declarations.Store(structure, declared)
	return declared
}

func (d *declaration) addFields(structure reflect.Type, parent []int) {
	for field := range structure.Fields() {
		path := slices.Concat(parent, field.Index)
		switch {
		case field.Tag.Get("key") != "":
			d.add(newSetting(field, path))
		case field.Tag.Get("rest") == "true":
			d.rest = path
		case field.Type == spanType && field.IsExported():
			d.spans = append(d.spans, path)
		case field.Anonymous && field.Type.Kind() == reflect.Struct:
			d.addFields(field.Type, path)
		}
	}
}

func (d *declaration) add(setting Setting) {
	for _, spelling := range append([]string{setting.Key}, setting.Older...) {
		if _, taken := d.byKey[strings.ToLower(spelling)]; taken {
			panic(fmt.Sprintf("script: the key %q is declared twice", spelling))
		}
		d.byKey[strings.ToLower(spelling)] = len(d.settings)
	}
	d.settings = append(d.settings, setting)
	if setting.Short {
		d.short = setting.Key
	}
	if setting.Type != ignoredType {
		d.keys = append(d.keys, setting.Key)
	}
}

func newSetting(field reflect.StructField, path []int) Setting {
	list := func(tag string) []string {
		return strings.FieldsFunc(field.Tag.Get(tag), func(character rune) bool { return character == ',' })
	}
	setting := Setting{
		Key: field.Tag.Get("key"), Doc: field.Tag.Get("doc"), Type: field.Type,
		Required: field.Tag.Get("required") == "true", Default: field.Tag.Get("default"),
		Choices: list("choices"), Older: list("older"),
		Short: field.Tag.Get("short") != "", Single: field.Tag.Get("single") == "true", Keyed: field.Tag.Get("keyed"),
		repeatable: field.Tag.Get("repeatable") == "true", Holds: field.Tag.Get("holds"), path: path,
	}
	if tag, ok := field.Tag.Lookup("min"); ok {
		least, err := strconv.Atoi(tag)
		if err != nil {
			panic(fmt.Sprintf("script: the min of %q: %v", setting.Key, err))
		}
		setting.Min = &least
	}
	return setting
}

// absent reports whether a value says nothing. Scripts write "" to ask for a default.
func (s *Setting) absent(value *Value) bool {
	blank := value.Kind == String && value.Text == ""
	return value.Kind == Null || blank && !s.Required && (s.Default != "" || len(s.Choices) > 0)
}

// defaultValue returns the default as if the script had spelled it at a place.
func (s *Setting) defaultValue(at Span) *Value {
	value := &Value{Kind: String, Text: s.Default, Span: at, unquoted: true}
	if _, err := strconv.Atoi(s.Default); err == nil {
		value.Kind = Number
	}
	return value
}
