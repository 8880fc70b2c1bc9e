package script

import (
	"cmp"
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
	expanded := s.Expanded()
	var text strings.Builder
	copied := 0
	for _, url := range slices.SortedFunc(slices.Values(urls), func(a, b Span) int { return cmp.Compare(a.start, b.start) }) {
		// A YAML alias gives one place twice, and an attachment's places are not in this text.
		if url.start >= copied && url.document != nil && url.document.name == s.URL {
			text.WriteString(expanded[copied:url.start] + conceal(expanded[url.start:url.end]))
			copied = url.end
		}
	}
	if text.WriteString(expanded[copied:]); text.String() != expanded {
		return &Source{URL: concealed.URL, Text: text.String(), Directory: s.Directory, Substituted: true}
	}
	used := s.UsedParameters()
	maps.DeleteFunc(concealed.Parameters, func(name string, _ any) bool { return !slices.Contains(used, name) })
	return &concealed
}
