package script

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

// YAML gives a meaning to some text that a script's author means otherwise. Where
// that would parse, and quietly change an expression or drop part of a list, it is refused.

var (
	anyTag      = regexp.MustCompile(`^(&\S+\s+)?!`)
	standardTag = regexp.MustCompile(`^(&\S+\s+)?!!(str|int|float|bool|null|map|seq|merge)\s`)
	// unquotedExpression finds on a line the operators that are also YAML's punctuation.
	unquotedExpression = regexp.MustCompile(`:\s+!|:\s+[^"'\s].*\?|:\s+['"].*['"]\s+[-+*/=!<>]`)
)

// trap is a mistake that YAML itself allows.
type trap struct {
	offset        int
	message, hint string
}

func (t *trap) Error() string { return t.message }

// refuseTag keeps "!r.paid && r.due" from meaning "&& r.due", and "!r.paid" from meaning null.
func (p *yamlParser) refuseTag(start int) error {
	if rest := p.document.text[start:]; anyTag.MatchString(rest) && !standardTag.MatchString(rest) {
		return &trap{start, `YAML takes a leading "!" for a tag, and drops it`, "put the whole expression in double quotes"}
	}
	return nil
}

// refuseBareKey keeps {on: ref, amount} from joining on ref alone, and {rate: 0,19} from being 0.
// A key on its own is left to whoever expected something else there, as it may be a {parameter}.
func (p *yamlParser) refuseBareKey(mapping *yaml.Node, key, member *Value) error {
	if mapping.Style&yaml.FlowStyle == 0 || len(mapping.Content) <= 2 || member.Kind != Null ||
		strings.HasPrefix(strings.TrimSpace(p.document.text[key.Span.end:]), ":") {
		return nil
	}
	return &trap{key.Span.start, "this is a key with no value, as a comma inside {…} ends the value before it",
		"put a list in square brackets, and other text that has a comma in double quotes"}
}

// yamlHint recognises the usual slips from the line on which parsing stopped.
func yamlHint(text string, offset int) string {
	line, _, _ := strings.Cut(text[strings.LastIndexByte(text[:offset], '\n')+1:], "\n")
	switch {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return "indent with spaces, not tabs"
	case unquotedExpression.MatchString(line):
		return `put a value in double quotes if it starts with ! or ', or has a ? in it`
	}
	return ""
}
