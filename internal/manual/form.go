package manual

import (
	"reflect"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Catalogue is all that a script can say, in the shape that an editor's forms need.
type Catalogue struct {
	Kinds     []KindForm     `json:"kinds"`
	Node      []KeyForm      `json:"node" doc:"The keys of every node."`
	Script    []KeyForm      `json:"script" doc:"The keys at the top of a script."`
	Functions []FunctionForm `json:"functions"`
}

// KindForm is a kind of node.
type KindForm struct {
	Name      string     `json:"name"`
	Summary   string     `json:"summary"`
	Keys      []KeyForm  `json:"keys"`
	ImpliedBy [][]string `json:"implied_by" doc:"The paths of keys that make a node without a type one of this kind."`
	Default   bool       `json:"default,omitempty" doc:"A node is of this kind if its keys imply no other."`
}

// KeyForm is one key or, without a name, the items of a list or a map.
type KeyForm struct {
	Key      string    `json:"key"`
	Doc      string    `json:"doc,omitempty"`
	Shape    string    `json:"shape" enum:"any,ignored,string,bool,int,list,map,struct"`
	Holds    string    `json:"holds,omitempty" doc:"What its strings name: a table, column, expression, type or file."`
	Required bool      `json:"required,omitempty"`
	Default  string    `json:"default,omitempty"`
	Choices  []string  `json:"choices,omitempty"`
	Older    []string  `json:"older,omitempty" doc:"Earlier spellings of the key."`
	Short    bool      `json:"short,omitempty" doc:"Its value alone may stand for the whole object."`
	Single   bool      `json:"single,omitempty" doc:"One item may stand for the list."`
	Keyed    string    `json:"keyed,omitempty" doc:"An object may stand for the list, and its names go to this key of the items."`
	Keys     []KeyForm `json:"keys,omitempty" doc:"Those of a struct."`
	Item     *KeyForm  `json:"item,omitempty" doc:"That of a list or a map."`
}

// FunctionForm is a function or an aggregate.
type FunctionForm struct {
	Name       string   `json:"name"`
	Doc        string   `json:"doc"`
	Signatures []string `json:"signatures"`
}

var formShapes = map[script.Shape]string{
	script.ShapeAny: "any", script.ShapeIgnored: "ignored", script.ShapeString: "string", script.ShapeBool: "bool",
	script.ShapeInt: "int", script.ShapeList: "list", script.ShapeMap: "map", script.ShapeStruct: "struct",
}

// NewCatalogue describes a registry.
func NewCatalogue(registry *node.Registry) *Catalogue {
	catalogue := &Catalogue{Node: keyForms(nodeKeys(), nil), Script: keyForms(script.TopKeys(), nil)}
	for _, name := range registry.Names() {
		kind, _ := registry.Kind(name)
		catalogue.Kinds = append(catalogue.Kinds, kindForm(kind))
	}
	for _, function := range registry.Functions().All() {
		catalogue.Functions = append(catalogue.Functions, FunctionForm{function.Name, function.Doc, function.Signatures()})
	}
	for _, name := range expression.AggregateNames() {
		catalogue.Functions = append(catalogue.Functions, FunctionForm{Name: name, Doc: "An aggregate over the rows of a group."})
	}
	return catalogue
}

func kindForm(kind node.Kind) KindForm {
	form := KindForm{Name: kind.Name, Summary: kind.Summary, Keys: keyForms(kindSettings(kind), nil), Default: kind.Name == script.DefaultKind}
	for _, each := range script.Implications() {
		if each.Kind == kind.Name {
			form.ImpliedBy = append(form.ImpliedBy, strings.Split(each.String(), "."))
		}
	}
	// The loader wires these keys, and spells out a bare r, whatever a kind declares.
	for _, part := range form.Keys {
		for i := range part.Keys {
			if key := &part.Keys[i]; (part.Key == "r" || part.Key == "l") && (key.Key == "table" || key.Key == "tables") {
				key.Short = key.Short || part.Key == "r"
				key.hold("table")
			}
		}
	}
	return form
}

// keyForms describes a struct's keys. Those of the structs that enclose it are given, since a type may hold itself.
func keyForms(settings []script.Setting, enclosing []reflect.Type) (forms []KeyForm) {
	for _, setting := range settings {
		form := valueForm(setting.Type, setting.Choices, enclosing)
		form.Key, form.Doc, form.Required, form.Default, form.Older = setting.Key, setting.Doc, setting.Required, setting.Default, setting.Older
		form.Short, form.Single, form.Keyed = setting.Short, setting.Single, setting.Keyed
		form.hold(setting.Holds)
		forms = append(forms, form)
	}
	return forms
}

func valueForm(t reflect.Type, choices []string, enclosing []reflect.Type) KeyForm {
	shape, inner := script.ShapeOf(t)
	if slices.Contains(enclosing, inner) && shape == script.ShapeStruct {
		shape = script.ShapeAny
	}
	form := KeyForm{Shape: formShapes[shape]}
	switch shape { //nolint:exhaustive // The others have no parts.
	case script.ShapeList, script.ShapeMap:
		form.Item = new(valueForm(inner, choices, enclosing))
	case script.ShapeStruct:
		form.Keys = keyForms(script.Settings(inner), append(slices.Clip(enclosing), inner))
	default:
		form.Choices = choices
	}
	return form
}

func (f *KeyForm) hold(what string) {
	for ; f != nil; f = f.Item {
		f.Holds = what
	}
}
