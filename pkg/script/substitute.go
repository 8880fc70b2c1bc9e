package script

import (
	"iter"
	"maps"
	"slices"
	"strings"
)

// The built-in references. Unless a parameter has the same name, they reach a
// node's settings in just this spelling, however the script wrote them.
const (
	BatchIndexReference = "{batch_idx}"
	RunIDReference      = "{run_id}"
	SourceReference     = "{source}"
	PartitionReference  = "{partition}"
)

func isBuiltIn(reference string) bool {
	return slices.Contains([]string{BatchIndexReference, RunIDReference, SourceReference, PartitionReference}, reference)
}

// reference is "{name}" or "{name|kind}" at text[start:end].
type reference struct {
	name, kind string
	start, end int
}

// references finds everything in a text that has the shape of a reference.
func references(text string) iter.Seq[reference] {
	return func(yield func(reference) bool) {
		for next := 0; ; {
			skipped := strings.IndexByte(text[next:], '{')
			if skipped < 0 {
				return
			}
			found := reference{kind: "string", start: next + skipped}
			found.name, next = word(text, found.start+1)
			if strings.HasPrefix(text[next:], "|") {
				found.kind, next = word(text, next+1)
			}
			found.end = next + 1
			if found.name != "" && strings.HasPrefix(text[next:], "}") && !yield(found) {
				return
			}
		}
	}
}

// word reads a name and the spaces around it.
func word(text string, start int) (name string, next int) {
	rest := strings.TrimLeft(text[start:], " ")
	after := strings.TrimLeftFunc(rest, isNameCharacter)
	return rest[:len(rest)-len(after)], len(text) - len(strings.TrimLeft(after, " "))
}

func isNameCharacter(c rune) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// Expanded returns the script with its parameters substituted. A reference
// that cannot be resolved leaves its bare name.
func (s *Source) Expanded() string { return s.expand(NewReporter()).text }

// UsedParameters returns the names that the script refers to, set or not, sorted.
func (s *Source) UsedParameters() []string {
	names := map[string]bool{}
	for _, each := range s.expand(NewReporter()).edits {
		if each.parameter != "" {
			names[each.parameter] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// substitution is one pass over a script's text, before it is parsed.
type substitution struct {
	written    *document
	parameters map[string]any
	reporter   *Reporter
	// resolved holds each name and kind's text, so that a fault is reported once.
	resolved map[[2]string]resolution
}

type resolution struct {
	text   string
	failed bool
}

func (s *Source) expand(reporter *Reporter) *document {
	written := newDocument(s.URL, s.Text)
	if s.Substituted {
		return written
	}
	pass := substitution{written, s.Parameters, reporter, map[[2]string]resolution{}}
	expanded := &document{name: s.URL, original: written.text}
	var text strings.Builder
	text.Grow(len(written.text))
	copied := 0
	for found := range references(written.text) {
		change, replacement, applies := pass.replace(found, copied)
		if !applies {
			continue
		}
		text.WriteString(written.text[copied:change.from])
		change.start = text.Len()
		text.WriteString(replacement)
		change.end, copied = text.Len(), change.to
		expanded.edits = append(expanded.edits, change)
		if text.Len() > maxSize {
			break // Parsing will refuse it.
		}
	}
	text.WriteString(written.text[copied:])
	expanded.text = text.String()
	return expanded
}

// replace decides what a reference becomes. Text before copied is spoken for.
func (s substitution) replace(found reference, copied int) (change edit, text string, applies bool) {
	change = edit{from: found.start, to: found.end}
	at := s.written.span(found.start, found.end)
	_, set := s.parameters[found.name]
	bare := "{" + found.name + "}"
	switch {
	case parameterTypes[found.kind] == nil:
		if set {
			s.reporter.Warnf(at, "unknown parameter type %q, so this is left as it is", found.kind).suggest(found.kind, maps.Keys(parameterTypes))
		}
		return change, "", false
	case !set && strings.Trim(found.name, "0123456789") == "": // A count in a regular expression, as in \d{2}.
		return change, "", false
	case !set && found.kind == "string" && isBuiltIn(bare):
		return change, bare, true
	case found.kind == "string":
	case strings.HasSuffix(s.written.text[copied:found.start], `"`) && strings.HasPrefix(s.written.text[found.end:], `"`):
		change.from, change.to = found.start-1, found.end+1
	default:
		s.reporter.Warnf(at, "a %s parameter must stand alone in double quotes, so this is left as it is", found.kind).
			Hint = "inside a longer string, write " + bare + " and give the value as a string"
		return change, "", false
	}
	key := [2]string{found.name, found.kind}
	result, known := s.resolved[key]
	if !known {
		result = s.resolve(found, at)
		s.resolved[key] = result
	}
	change.parameter, change.failed = found.name, result.failed
	return change, result.text, true
}

// resolve gives a faulty reference a stand-in that parses, so that the script's other mistakes are found too.
func (s substitution) resolve(found reference, at Span) resolution {
	if value, set := s.parameters[found.name]; set {
		var text string
		value, err := escapeUntyped(value, isYAML(s.written.name))
		if err == nil {
			text, err = parameterTypes[found.kind](value)
		}
		if err == nil {
			return resolution{text: text}
		}
		s.reporter.Errorf(at, "parameter %q %v", found.name, err)
	} else {
		diagnostic := s.reporter.Errorf(at, "parameter %q is not set", found.name)
		diagnostic.Hint = "give it in the file of --params, or as --set " + found.name + "=VALUE"
		diagnostic.suggest(found.name, maps.Keys(s.parameters))
	}
	if found.kind == "string" {
		return resolution{found.name, true}
	}
	return resolution{`"` + found.name + `"`, true}
}
