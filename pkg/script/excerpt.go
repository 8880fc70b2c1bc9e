package script

import (
	"slices"
	"strconv"
	"strings"
)

// QueryAlone returns a script that holds one of this one's queries and the
// parameters that it uses. Nothing else comes along, so no node's credential does.
// Layout and comments make no difference to it.
func (s *Script) QueryAlone(name string) *Source {
	unheard := NewReporter() // Loading has reported any mistakes.
	root, declares := s.Source.parseDeclaring(unheard)
	if !declares {
		root = s.Source.expand(unheard).parse(unheard)
	}
	alone := &Source{URL: name + ".yaml", Substituted: !declares || s.Source.Substituted}
	query := root.Member("queries").only(func(key string) bool { return key == name })
	if alone.Text = "queries:" + query.asYAML("  ") + "\n"; !declares {
		return alone
	}
	used := root.Member(ParametersAlias).only(func(key string) bool { return mentions(alone.Text, key) })
	alone.Text = ParametersAlias + ":" + used.asYAML("  ") + "\n" + alone.Text
	for _, key := range used.Members.Names() {
		if value := s.Source.Parameters[key]; value != nil {
			put(&alone.Parameters, key, value)
		}
	}
	return alone
}

// mentions reports whether a text may refer to a parameter.
func mentions(text, parameter string) bool {
	for found := range references(text) {
		if found.name == parameter {
			return true
		}
	}
	for _, after := range strings.Split(text, ParametersAlias+".")[1:] {
		if name, _ := word(after, 0); name == parameter {
			return true
		}
	}
	return false
}

// only returns an object with the members whose keys are wanted.
func (v *Value) only(wanted func(key string) bool) *Value {
	return &Value{Kind: Object, Members: slices.DeleteFunc(slices.Clone(v.Members), func(member Entry[*Value]) bool { return !wanted(member.Name.Value) })}
}

// asYAML spells the value as it follows a key or a dash. YAML reads all of Go's escapes.
func (v *Value) asYAML(indent string) string {
	var text strings.Builder
	for _, item := range v.Items {
		text.WriteString("\n" + indent + "-" + item.asYAML(indent+"  "))
	}
	for _, member := range v.Members {
		key := member.Name.Value
		if key == "" || strings.ContainsFunc(key, func(c rune) bool { return !isNameCharacter(c) }) {
			key = strconv.Quote(key)
		}
		text.WriteString("\n" + indent + key + ":" + member.Value.asYAML(indent+"  "))
	}
	switch {
	case text.Len() > 0:
		return text.String()
	case v.Kind == Object:
		return " {}"
	case v.Kind == List:
		return " []"
	case v.Kind == Null:
		return " null"
	case v.Kind == String:
		return " " + strconv.Quote(v.Text)
	}
	return " " + v.Text
}
