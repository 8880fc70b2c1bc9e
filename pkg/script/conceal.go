package script

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// Concealed returns a copy of the source that is fit to store: it has no unused
// parameters, and conceal has taken the credentials out of the URLs at the given
// places. Other text stays as it is, since it may be data.
//
// A credential may come from several parameters, so a source that held one
// comes back Substituted, and without attachments, whose URLs may have changed.
func (s *Source) Concealed(urls []Span, conceal func(string) string) *Source {
	concealed := *s
	concealed.URL, concealed.Parameters = conceal(s.URL), maps.Clone(s.Parameters)
	// An attachment's places are not in this text.
	urls = slices.DeleteFunc(slices.Clone(urls), func(url Span) bool { return url.document == nil || url.document.name != s.URL })
	if root, _ := s.parseDeclaring(NewReporter()); root.Member(ParametersAlias) != nil {
		concealed.concealDeclared(root, urls, conceal)
		return &concealed
	}
	expanded := s.Expanded()
	var changes []Text
	for _, url := range urls {
		changes = append(changes, Text{conceal(expanded[url.start:url.end]), url})
	}
	if text := rewrite(expanded, changes); text != expanded {
		return &Source{URL: concealed.URL, Text: text, Directory: s.Directory, Substituted: true}
	}
	used := s.UsedParameters()
	maps.DeleteFunc(concealed.Parameters, func(name string, _ any) bool { return !slices.Contains(used, name) })
	return &concealed
}

// rewrite puts each change's value in place of its span.
func rewrite(original string, changes []Text) string {
	slices.SortStableFunc(changes, func(a, b Text) int { return cmp.Compare(a.Span.start, b.Span.start) })
	var text strings.Builder
	copied := 0
	for _, change := range changes {
		if change.Span.start >= copied { // A YAML alias gives one place twice.
			text.WriteString(original[copied:change.Span.start] + change.Value)
			copied = change.Span.end
		}
	}
	return text.String() + original[copied:]
}

// concealDeclared spells out the URLs that hold credentials, and forgets the parameters
// that only they used. All else stays a template, so that its values stay data.
func (s *Source) concealDeclared(root *Value, urls []Span, conceal func(string) string) {
	reporter := NewReporter()
	arguments := s.bind(declare(root, reporter), root, reporter)
	maps.DeleteFunc(s.Parameters, func(name string, _ any) bool { return arguments[name] == nil })
	written := root.Span.document.text
	changes, suspects := concealURLs(written, urls, conceal)
	rest := rewrite(written, changes)
	for name, suspect := range suspects {
		given := arguments[name]
		if suspect || slices.ContainsFunc(given.texts, func(text Text) bool { return conceal(text.Value) != text.Value }) {
			for _, text := range given.texts {
				changes = append(changes, Text{`""`, text.Span})
			}
			s.keepValue(given, rest, conceal)
			s.Substituted = true
		}
	}
	if text := rewrite(written, changes); text != written || s.Substituted {
		s.Text, s.Substituted, s.Attachments = text, true, nil
	}
}

// concealURLs returns the changes that take the credentials out of a script's URLs and,
// for each parameter that gives text to a URL, whether one of its URLs had any.
func concealURLs(written string, urls []Span, conceal func(string) string) (changes []Text, suspects map[string]bool) {
	suspects = map[string]bool{}
	for _, url := range urls {
		if url.filling == nil {
			changes = append(changes, Text{conceal(written[url.start:url.end]), url})
			continue
		}
		concealed := conceal(url.filling.value)
		changed, listed := concealed != url.filling.value, false
		for _, each := range url.filling.edits {
			if given := url.filling.arguments[each.parameter]; given != nil && (given.Type == "string" || given.Type == "list") {
				suspects[given.Name] = suspects[given.Name] || changed
				listed = given.Type == "list" && each.to-each.from == len(url.filling.template)
			}
		}
		if changed && !listed {
			quoted, _ := json.Marshal(escapeReferences(concealed)) // A string always marshals, and YAML reads it too.
			changes = append(changes, Text{string(quoted), url})
		}
	}
	return changes, suspects
}

// keepValue makes a parameter's value explicit if the text or an attachment still uses it, and otherwise forgets it.
func (s *Source) keepValue(given *argument, text string, conceal func(string) string) {
	delete(s.Parameters, given.Name)
	used := false
	for found := range references(text) {
		used = used || found.name == given.Name
	}
	for _, each := range append(slices.Collect(maps.Values(s.Attachments)), text) {
		used = used || strings.Contains(each, ParametersAlias+"."+given.Name)
	}
	switch {
	case used && given.Type == "list":
		items := make([]string, len(given.items))
		for i, item := range given.items {
			items[i] = conceal(item)
		}
		put(&s.Parameters, given.Name, any(items))
	case used:
		put(&s.Parameters, given.Name, any(Untyped(conceal(given.text))))
	}
}

// escapeReferences returns a template that gives the text.
func escapeReferences(text string) string {
	var changes []Text
	for found := range references(text) {
		changes = append(changes, Text{"{" + text[found.start:found.end] + "}", Span{start: found.start, end: found.end}})
	}
	return rewrite(text, changes)
}
