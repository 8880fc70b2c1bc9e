package script

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Diagnostic is one mistake or doubt, with its place.
type Diagnostic struct {
	Position
	Warning bool   `json:"warning,omitempty"`
	Node    string `json:"node,omitempty"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`

	excerpt excerpt
}

// String renders the diagnostic with its source line, carets and hint.
func (d Diagnostic) String() string {
	var text strings.Builder
	if place := d.Position.String(); place != "" {
		text.WriteString(place + ": ")
	}
	if d.Warning {
		text.WriteString("warning: ")
	}
	if d.Node != "" {
		fmt.Fprintf(&text, "node %q: ", d.Node)
	}
	text.WriteString(d.Message)
	text.WriteString(d.excerpt.render())
	if d.Hint != "" {
		text.WriteString("\n  " + d.Hint)
	}
	return text.String()
}

// Diagnostics is a list of diagnostics, sorted by place.
type Diagnostics []Diagnostic

// Err returns nil if there are only warnings, and otherwise the whole list.
func (d Diagnostics) Err() error {
	if slices.ContainsFunc(d, func(each Diagnostic) bool { return !each.Warning }) {
		return d.sorted()
	}
	return nil
}

// Warnings returns the diagnostics that do not stop a run.
func (d Diagnostics) Warnings() Diagnostics {
	return slices.DeleteFunc(slices.Clone(d), func(each Diagnostic) bool { return !each.Warning })
}

// Error renders every diagnostic.
func (d Diagnostics) Error() string {
	rendered := make([]string, len(d))
	for i, each := range d {
		rendered[i] = each.String()
	}
	return strings.Join(rendered, "\n")
}

// Redact passes all text through a function that hides secrets, in place, and
// returns the list. The function sees source lines whole, before they are clipped.
func (d Diagnostics) Redact(redact func(string) string) Diagnostics {
	for i := range d {
		each := &d[i]
		each.File, each.Message, each.Hint = redact(each.File), redact(each.Message), redact(each.Hint)
		each.excerpt = each.excerpt.redacted(redact)
	}
	return d
}

// sorted also drops repeats, which arise where the loader and a node kind read
// the same key. Diagnostics that have no place come last.
func (d Diagnostics) sorted() Diagnostics {
	compare := func(a, b Diagnostic) int {
		return cmp.Or(
			cmp.Compare(min(b.Line, 1), min(a.Line, 1)),
			cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column),
			cmp.Compare(a.Node, b.Node), cmp.Compare(a.Message, b.Message),
		)
	}
	sorted := slices.Clone(d)
	slices.SortStableFunc(sorted, compare)
	return slices.CompactFunc(sorted, func(a, b Diagnostic) bool { return compare(a, b) == 0 && a.Warning == b.Warning })
}

// The most characters shown before, under and after the carets.
const (
	excerptBefore = 60
	excerptMarked = 60
	excerptAfter  = 40
)

// excerpt is a source line, and the bytes of it that the carets mark.
type excerpt struct {
	line       string
	start, end int
}

func (e excerpt) redacted(redact func(string) string) excerpt {
	line := redact(e.line)
	if line == e.line {
		return e
	}
	end := min(len(redact(e.line[:e.end])), len(line))
	return excerpt{line: line, start: min(len(redact(e.line[:e.start])), end), end: end}
}

func (e excerpt) render() string {
	if strings.TrimSpace(e.line) == "" {
		return ""
	}
	before := strings.TrimLeft(e.line[:e.start], " \t")
	if kept := lastCharacters(before, excerptBefore); kept != before {
		before = "..." + kept
	}
	marked := firstCharacters(e.line[e.start:e.end], excerptMarked)
	after := strings.TrimRight(e.line[e.start+len(marked):], " \t")
	if kept := firstCharacters(after, excerptAfter); kept != after {
		after = kept + "..."
	}
	return "\n    " + strings.Map(printable, before+marked+after) +
		"\n    " + strings.Repeat(" ", utf8.RuneCountInString(before)) + strings.Repeat("^", max(1, utf8.RuneCountInString(marked)))
}

// printable keeps tabs from shifting the carets, and control codes from the terminal.
func printable(character rune) rune {
	if unicode.IsControl(character) {
		return ' '
	}
	return character
}

func firstCharacters(text string, count int) string {
	for offset := range text {
		if count--; count < 0 {
			return text[:offset]
		}
	}
	return text
}

func lastCharacters(text string, count int) string {
	start := len(text)
	for ; count > 0 && start > 0; count-- {
		_, size := utf8.DecodeLastRuneInString(text[:start])
		start -= size
	}
	return text[start:]
}
