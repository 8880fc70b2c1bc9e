package script

import (
	"path"
	"sort"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxSize bounds a document, also once its parameters and aliases are expanded.
	maxSize = 64 << 20
	// maxDepth bounds the nesting of objects and lists.
	maxDepth = 100
)

// document is a file as it was written and as the parser sees it.
type document struct {
	name     string
	original string
	// text is the original with its parameters substituted. Spans point into it.
	text  string
	edits []edit

	findLines  sync.Once
	lineStarts []int
}

// edit records that original[from:to] became text[start:end].
type edit struct {
	from, to   int
	start, end int
	parameter  string
	// failed means that the parameter was at fault and a stand-in took its place.
	failed bool
}

// newDocument applies and drops the byte order mark that some editors write.
func newDocument(name, text string) *document {
	if decoded, _, err := transform.String(unicode.BOMOverride(transform.Nop), text); err == nil {
		text = decoded
	}
	return &document{name: name, original: text, text: text}
}

// ParseDocument reads a file that has no parameters, such as tag criteria. It
// is JSON unless the name's path ends in .yaml or .yml. The result is nil,
// and the reporter has the reason, if the text does not parse.
func ParseDocument(name string, text []byte, reporter *Reporter) *Value {
	return newDocument(name, string(text)).parse(reporter)
}

func (d *document) parse(reporter *Reporter) *Value {
	switch {
	case len(d.text) > maxSize:
		reporter.syntax(d.span(0, 0), "the file is over the limit of %d MiB", maxSize>>20)
	case strings.TrimSpace(d.text) == "":
		reporter.syntax(d.span(0, 0), "the file is empty")
	case !utf8.ValidString(d.text):
		d.reportNotUTF8(reporter)
	case isYAML(d.name):
		return parseYAML(d, reporter)
	default:
		return parseJSON(d, reporter)
	}
	return nil
}

func (d *document) reportNotUTF8(reporter *Reporter) {
	reporter.syntax(d.point(firstInvalidByte(d.text)), "the text is not UTF-8").Hint = "save the file as UTF-8"
}

func firstInvalidByte(text string) int {
	for offset, character := range text {
		if character == utf8.RuneError && !strings.HasPrefix(text[offset:], string(utf8.RuneError)) {
			return offset
		}
	}
	return len(text)
}

func isYAML(name string) bool {
	if end := strings.IndexAny(name, "?#"); end >= 0 && strings.Contains(name, "://") {
		name = name[:end]
	}
	suffix := strings.ToLower(path.Ext(name))
	return suffix == ".yaml" || suffix == ".yml"
}

func (d *document) span(start, end int) Span {
	end = min(end, len(d.text))
	return Span{document: d, start: min(start, end), end: end}
}

func (d *document) point(offset int) Span { return d.span(offset, offset+1) }

// editsBefore counts the edits that end at or before an offset in text.
func (d *document) editsBefore(offset int) int {
	return sort.Search(len(d.edits), func(i int) bool { return d.edits[i].end > offset })
}

// originOf returns the bytes of the original that gave one byte of text.
func (d *document) originOf(offset int) (from, to int) {
	i := d.editsBefore(offset)
	if i < len(d.edits) && d.edits[i].start <= offset {
		return d.edits[i].from, d.edits[i].to
	}
	if i > 0 {
		offset += d.edits[i-1].to - d.edits[i-1].end
	}
	return min(offset, len(d.original)), min(offset+1, len(d.original))
}

// lineAt returns the line that holds an offset in the original.
func (d *document) lineAt(offset int) (number, start int, text string) {
	d.findLines.Do(func() {
		next := 0
		for line := range strings.SplitAfterSeq(d.original, "\n") {
			d.lineStarts = append(d.lineStarts, next)
			next += len(line)
		}
	})
	number = sort.SearchInts(d.lineStarts, offset+1)
	start = d.lineStarts[number-1]
	text, _, _ = strings.Cut(d.original[start:], "\n")
	return number, start, strings.TrimSuffix(text, "\r")
}
