package script

// ParametersIn returns the names of the parameters that went into the text at a span.
func (s Span) ParametersIn() (names []string) {
	edits := s.edits()
	if s.filling != nil {
		edits = s.filling.edits
	}
	for _, each := range edits {
		if each.parameter != "" {
			names = append(names, each.parameter)
		}
	}
	return names
}

// Pasted returns the values that undeclared parameters put into the text at a span, by name
// and as the script would spell them. It leaves out one that is the whole text.
func (s Span) Pasted() map[string]string {
	values := map[string]string{}
	for _, each := range s.edits() {
		whole := each.start <= s.start+1 && each.end >= s.end-1 // A span takes in its quotes.
		if each.parameter != "" && !each.failed && !whole {
			values[each.parameter] = s.document.text[each.start:each.end]
		}
	}
	return values
}
