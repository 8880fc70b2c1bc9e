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
