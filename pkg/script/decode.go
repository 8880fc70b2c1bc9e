package script

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Decode fills what into points to, and reports whatever does not fit. A nil
// value counts as an empty object. A struct declares its keys by tags:
//
//	key:"index_name"       the key, matched ignoring case; null means absent
//	doc:"…"                what it is for
//	required:"true"        it must be present and, if a string, not empty
//	default:"…"            what it is when absent or ""
//	choices:"inner,left"   the strings allowed
//	older:"a,b"            earlier spellings of the key
//	min:"0"                the least number, or the least length of a list or Map
//	short:"true"           a value that is no object stands for an object with just this key
//	single:"true"          on a slice: one item stands for a list of it
//	keyed:"name"           on a slice of structs: an object stands for a list, each of its names going to that key
//	holds:"column"         for editors: each string in it is a table, column, expression, type or file
//	repeatable:"true"      the key changes no result, so repeating it only warns
//	rest:"true"            on a *Value without a key: gets the undeclared keys, which otherwise warn
//
// A field may be a Text, string, bool, int, struct, slice or Map, a pointer to
// one (nil when absent), a *Value (undecoded) or Ignored. Embedded structs add
// their keys, and a Span without a key gets the object's place. A field whose
// value is refused stays zero. Decode panics on a faulty declaration.
func Decode(value *Value, into any, reporter *Reporter) {
	if value == nil {
		value = &Value{Kind: Object}
	}
	decoder{reporter}.decode(value, reflect.ValueOf(into).Elem(), label{})
}

type decoder struct{ *Reporter }

// label says what is being decoded, and carries its limits.
type label struct {
	key     string
	item    bool
	choices []string
	min     *int
	single  bool
	keyed   string
}

func (l label) String() string {
	name := strconv.Quote(l.key)
	if l.key == "" {
		name = "this"
	}
	if l.item {
		return "each item of " + name
	}
	return name
}

// decode reports whether the value was of the target's type.
func (d decoder) decode(value *Value, target reflect.Value, what label) bool {
	switch kind := target.Kind(); {
	case target.Type() == ignoredType:
		return true
	case target.Type() == rawType:
		target.Set(reflect.ValueOf(value))
		return true
	case target.Type() == textType || kind == reflect.String:
		return d.text(value, target, what)
	case kind == reflect.Bool:
		return d.truth(value, target, what)
	case target.CanInt():
		return d.integer(value, target, what)
	case kind == reflect.Pointer:
		pointer := reflect.New(target.Type().Elem())
		if !d.decode(value, pointer.Elem(), what) {
			return false
		}
		target.Set(pointer)
		return true
	case kind == reflect.Struct:
		value = spellOut(value, target.Type())
		fits := d.expect(value, Object, what)
		d.structure(value, target, fits)
		return fits
	case kind == reflect.Slice && target.Type().Implements(mapType):
		return d.entries(value, target, what)
	case kind == reflect.Slice:
		return d.list(d.asList(value, target.Type().Elem(), what), target, what)
	}
	panic(fmt.Sprintf("script: cannot decode %s into a %s", what, target.Type()))
}

// spellOut turns a bare value into the object that it stands for, if the struct has a short form.
func spellOut(value *Value, structure reflect.Type) *Value {
	if short := declarationOf(structure).short; short != "" && value.Kind != Object && value.Kind != Null {
		return value.under(short)
	}
	return value
}

// asList returns the list that a value stands for, where the declaration allows that.
func (d decoder) asList(value *Value, item reflect.Type, what label) *Value {
	list := &Value{Kind: List, Span: value.Span}
	switch {
	case value.Kind == Object && what.keyed != "":
		for _, member := range d.distinct(value.Members) {
			name := &Value{Kind: String, Text: member.Name.Value, Span: member.Name.Span}
			list.Items = append(list.Items, spellOut(member.Value, item).with(what.keyed, name))
		}
	case value.Kind != List && what.single:
		list.Items = []*Value{value}
	default:
		return value
	}
	return list
}

func (d decoder) expect(value *Value, kind Kind, what label) bool {
	if value.Kind == kind {
		return true
	}
	diagnostic := d.Errorf(value.Span, "%s must be %s, not %s", what, kind, value.Kind)
	switch edits := value.Span.edits(); {
	case value.Kind == String && kind == List:
		diagnostic.Hint = "put it in square brackets"
	case value.Kind == String && kind == Number && len(edits) == 1:
		diagnostic.Hint = fmt.Sprintf(`write "{%s|number}"`, edits[0].parameter)
	case value.Kind == String && kind == Bool && len(edits) == 1:
		diagnostic.Hint = fmt.Sprintf(`write "{%s|bool}"`, edits[0].parameter)
	case kind == String && (value.Kind == Number || value.Kind == Bool):
		diagnostic.Hint = "put it in double quotes"
	}
	return false
}

func (d decoder) text(value *Value, target reflect.Value, what label) bool {
	if (!value.unquoted || value.Kind == Null) && !d.expect(value, String, what) {
		return false
	}
	if len(what.choices) > 0 && !slices.Contains(what.choices, value.Text) {
		d.Errorf(value.Span, "%s must be %s, not %q", what, oneOf(what.choices), value.Text).suggest(value.Text, slices.Values(what.choices))
		return false
	}
	if target.Type() == textType {
		*target.Addr().Interface().(*Text) = Text{value.Text, value.Span}
	} else {
		target.SetString(value.Text)
	}
	return true
}

func oneOf(choices []string) string {
	last := len(choices) - 1
	if last == 0 {
		return choices[0]
	}
	return strings.Join(choices[:last], ", ") + " or " + choices[last]
}

// truths includes the spellings of YAML 1.1, which count only where a bool is wanted.
var truths = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

func (d decoder) truth(value *Value, target reflect.Value, what label) bool {
	truth, spelled := truths[strings.ToLower(value.Text)]
	if (!value.unquoted || !spelled) && !d.expect(value, Bool, what) {
		return false
	}
	target.SetBool(truth)
	return true
}

func (d decoder) integer(value *Value, target reflect.Value, what label) bool {
	if !d.expect(value, Number, what) {
		return false
	}
	text, _ := numberText(value.Text, 0) // What is no number gives "", which fails below.
	number, err := strconv.ParseInt(text, 10, target.Type().Bits())
	switch {
	case err != nil:
		d.Errorf(value.Span, "%s must be a whole number that fits in %d bits", what, target.Type().Bits())
	case what.min != nil && number < int64(*what.min):
		d.Errorf(value.Span, "%s must be at least %d, not %d", what, *what.min, number)
	default:
		target.SetInt(number)
		return true
	}
	return false
}

func (d decoder) list(value *Value, target reflect.Value, what label) bool {
	if !d.expect(value, List, what) {
		return false
	}
	d.resize(target, len(value.Items), value.Span, what)
	for i, item := range value.Items {
		d.decode(item, target.Index(i), label{key: what.key, item: true, choices: what.choices})
	}
	return true
}

func (d decoder) entries(value *Value, target reflect.Value, what label) bool {
	if !d.expect(value, Object, what) {
		return false
	}
	members := d.distinct(value.Members)
	d.resize(target, len(members), value.Span, what)
	for i, member := range members {
		entry := target.Index(i)
		*entry.Field(0).Addr().Interface().(*Text) = member.Name
		d.decode(member.Value, entry.Field(1), label{key: member.Name.Value, choices: what.choices})
	}
	return true
}

func (d decoder) resize(slice reflect.Value, length int, at Span, what label) {
	switch {
	case what.min == nil || length >= *what.min:
	case *what.min == 1:
		d.Errorf(at, "%s cannot be empty", what)
	default:
		d.Errorf(at, "%s needs at least %d items", what, *what.min)
	}
	slice.Set(reflect.MakeSlice(slice.Type(), length, length))
}

// distinct returns the members that are not null, each name once.
func (d decoder) distinct(members Map[*Value]) Map[*Value] {
	kept := make(Map[*Value], 0, len(members))
	places := make(map[string]int, len(members))
	for _, member := range members {
		switch place, seen := places[member.Name.Value]; {
		case member.Value.Kind == Null:
		case seen:
			d.repeated(kept[place], member, false)
		default:
			places[member.Name.Value] = len(kept)
			kept = append(kept, member)
		}
	}
	return kept
}

// repeated reports a key given twice. Choosing between different values would be a guess.
func (d decoder) repeated(first, second Entry[*Value], harmless bool) {
	var diagnostic *Diagnostic
	if harmless || first.Value.equal(second.Value) {
		diagnostic = d.Warnf(second.Name.Span, "%q is given twice", second.Name.Value)
	} else {
		diagnostic = d.Errorf(second.Name.Span, "%q is given twice, with different values", second.Name.Value)
	}
	diagnostic.seeFirst(first.Name.Span)
}

// structure fills a struct from an object. One that was not written gets its defaults and requires nothing.
func (d decoder) structure(object *Value, target reflect.Value, written bool) {
	declared := declarationOf(target.Type())
	for _, path := range declared.spans {
		*target.FieldByIndex(path).Addr().Interface().(*Span) = object.Span
	}
	given, undeclared := d.match(object.Members, declared)
	for i := range declared.settings {
		setting := &declared.settings[i]
		field := target.FieldByIndex(setting.path)
		what := label{key: setting.Key, choices: setting.Choices, min: setting.Min, single: setting.Single, keyed: setting.Keyed}
		switch member := given[i]; {
		case member != nil && setting.Required && member.Value.Kind == String && member.Value.Text == "":
			d.Errorf(member.Value.Span, "%s cannot be empty", what)
		case member != nil:
			d.decode(member.Value, field, what)
			continue
		case setting.Required && written:
			d.Errorf(object.Span, "%s is missing", what)
		case setting.Default != "":
			d.decode(setting.defaultValue(object.Span), field, what)
		}
		if field.Kind() == reflect.Struct && field.Type() != textType {
			d.structure(&Value{Span: object.Span}, field, false)
		}
	}
	if declared.rest != nil {
		rest := &Value{Kind: Object, Span: object.Span, Members: undeclared, taken: slices.Concat(object.taken, declared.keys)}
		target.FieldByIndex(declared.rest).Set(reflect.ValueOf(rest))
		return
	}
	for _, member := range undeclared {
		d.unknownKey(member, slices.Concat(declared.keys, object.taken))
	}
}

const (
	filterHint = `to keep some rows, give "w" a "having"`
	fileHint   = `"r" reads files by "urls", and "w" writes them by "url_template"`
	orderHint  = `a file is sorted by "top": {"order": …} in "w"`
)

// borrowedKeys are what other tools call a setting. The nearest spelling would mislead: "where" is not "when".
var borrowedKeys = map[string]string{
	"where": filterHint, "filter": filterHint, "url": fileHint, "file": fileHint, "path": fileHint, "order_by": orderHint, "sort": orderHint,
}

func (d decoder) unknownKey(member Entry[*Value], known []string) {
	report, message, name := d.Warnf, "unknown key %q is ignored", member.Name.Value
	if d.Strict {
		report, message = d.Errorf, "unknown key %q"
	}
	diagnostic := report(member.Name.Span, message, name)
	switch diagnostic.suggest(name, slices.Values(known)); {
	case d.node == "" && member.Value.Member("r") != nil:
		diagnostic.Hint = `if it is a node, indent it under "nodes"`
	case d.node != "" && borrowedKeys[name] != "" && (diagnostic.Hint == "" || name == "where"):
		diagnostic.Hint = borrowedKeys[name]
	}
}

// match finds each setting's member, if it has one.
func (d decoder) match(members Map[*Value], declared *declaration) (given []*Entry[*Value], undeclared Map[*Value]) {
	given = make([]*Entry[*Value], len(declared.settings))
	for i, member := range members {
		place, known := declared.byKey[strings.ToLower(member.Name.Value)]
		if !known {
			if member.Value.Kind != Null && !member.Value.implied {
				undeclared = append(undeclared, member)
			}
			continue
		}
		setting := &declared.settings[place]
		if setting.absent(member.Value) {
			continue
		}
		if given[place] != nil {
			d.repeated(*given[place], member, setting.repeatable || setting.Type == ignoredType)
		}
		given[place] = &members[i]
	}
	return given, undeclared
}
