package script

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Position is a place in a file as it was written, before parameters were
// substituted. Lines and columns count from 1, columns in characters.
type Position struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

// String returns "file:line:column", or nothing for the zero Position.
func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Span locates a key or a value. The zero Span is nowhere.
type Span struct {
	document   *document
	start, end int
	// filling is set for a string that was made from declared parameters.
	filling *filling
}

// Position returns where the span starts.
func (s Span) Position() Position {
	position, _ := s.locate()
	return position
}

func (s Span) locate() (Position, excerpt) {
	if s.document == nil {
		return Position{}, excerpt{}
	}
	from, to := s.document.originOf(s.start)
	if s.end > s.start {
		_, to = s.document.originOf(s.end - 1)
	}
	number, start, line := s.document.lineAt(from)
	marked := excerpt{line: line, start: min(from-start, len(line)), end: min(to-start, len(line))}
	return Position{s.document.name, number, 1 + utf8.RuneCountInString(line[:marked.start])}, marked
}

// edits returns the substitutions that the span overlaps.
func (s Span) edits() []edit {
	if s.document == nil {
		return nil
	}
	edits := s.document.edits[s.document.editsBefore(s.start):]
	count := 0
	for count < len(edits) && edits[count].start < s.end {
		count++
	}
	return edits[:count]
}

// Text is a string setting and its place.
type Text struct {
	Value string
	Span  Span
}

// Present reports whether the setting was given, even as "", or has a default.
func (t Text) Present() bool { return t.Span.document != nil || t.Value != "" }

// Part locates a range of Value's bytes, seeing through quotes, escapes,
// folded lines and parameters. Where it cannot, it returns the whole span.
func (t Text) Part(offset, length int) Span {
	if t.Span.document == nil || offset < 0 || length < 0 || offset > len(t.Value) {
		return t.Span
	}
	if t.Span.filling != nil {
		return t.Span.filling.part(t.Span, offset, length)
	}
	walk := newAlignment(t.Span.document.text[:t.Span.end], t.Span.start, t.Value)
	if !walk.advanceTo(offset) {
		return t.Span
	}
	walk.skipLayout()
	start := walk.written
	if !walk.advanceTo(min(offset+length, len(t.Value))) {
		return t.Span
	}
	return t.Span.document.span(start, walk.written)
}

// alignment walks a JSON or YAML scalar as written and as decoded, in step.
// It decodes nothing itself, and so cannot disagree with the parser.
type alignment struct {
	text, value      string
	written, decoded int
	quote            byte
}

func newAlignment(text string, start int, value string) *alignment {
	walk := &alignment{text: text, value: value, written: start}
	if start < len(text) {
		switch text[start] {
		case '"', '\'':
			walk.quote = text[start]
			walk.written++
		case '|', '>':
			header, _, _ := strings.Cut(text[start:], "\n")
			walk.written = min(start+len(header)+1, len(text))
		}
	}
	return walk
}

// advanceTo moves to an offset in the value, and reports whether the text agreed with it so far.
func (a *alignment) advanceTo(offset int) bool {
	for a.decoded < offset {
		a.skipLayout()
		rest := a.text[a.written:]
		_, size := utf8.DecodeRuneInString(a.value[a.decoded:])
		switch {
		case a.quote == '"' && len(rest) > 1 && rest[0] == '\\':
			a.written += min(escapeWidth(rest[1], size), len(rest))
		case a.quote == '\'' && strings.HasPrefix(rest, "''"):
			a.written += 2
		case strings.HasPrefix(rest, a.value[a.decoded:a.decoded+size]):
			a.written += size
		case !isSpace(a.value[a.decoded]): // A space may stand for a line break already passed.
			return false
		}
		a.decoded += size
	}
	return true
}

// skipLayout passes the indentation and line breaks that are not part of the value.
func (a *alignment) skipLayout() {
	for a.written < len(a.text) && a.decoded < len(a.value) {
		rest := a.text[a.written:]
		joinsLines := a.quote == '"' && (strings.HasPrefix(rest, "\\\n") || strings.HasPrefix(rest, "\\\r"))
		if !joinsLines && (!isSpace(rest[0]) || rest[0] == a.value[a.decoded]) {
			return
		}
		a.written++
	}
}

// escapeWidth is the written length of an escape that decodes to size bytes.
func escapeWidth(letter byte, size int) int {
	switch {
	case letter == 'u' && size == utf8.UTFMax:
		return len(`\ud83d\ude00`)
	case letter == 'u':
		return len(`\u00e9`)
	case letter == 'U':
		return len(`\U0001f600`)
	case letter == 'x':
		return len(`\xe9`)
	}
	return len(`\n`)
}

func isSpace(b byte) bool { return b == ' ' || b == '\t' || b == '\n' || b == '\r' }
