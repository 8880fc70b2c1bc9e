package csv

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/runnel-etl/runnel/internal/suggest"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/format/stream"
)

const (
	// signatureBytes is how much of a file foreignFormat needs.
	signatureBytes = 8
	listedHeaders  = 40
)

var errLoneReturns = errors.New("lines end in a carriage return alone, which makes the file one record; " +
	"save it with LF or CRLF line ends")

func foreignFormat(start []byte) error { return stream.ForeignFormat(start, "CSV") }

// hasLoneReturn reports whether text's first line has a carriage return outside quotes, with more after it.
func hasLoneReturn(text []byte) bool {
	line, _, _ := bytes.Cut(text, []byte{'\n'})
	quoted := false
	for _, b := range bytes.TrimRight(line, "\r") {
		if b == '\r' && !quoted {
			return true
		}
		quoted = quoted != (b == '"')
	}
	return false
}

// likelyCause returns a clause on why a record may lack the fields that were expected, or nothing.
func likelyCause(record []byte, separator byte) string {
	if hasLoneReturn(record) {
		return "; lines seem to end in a carriage return alone, so save the file with LF or CRLF line ends"
	}
	if !utf8.Valid(record) {
		return "; the record is not valid UTF-8, so save the file as UTF-8, or set encoding"
	}
	likely := separator
	for _, other := range []byte(",;\t|") {
		if bytes.Count(record, []byte{other}) > bytes.Count(record, []byte{likely}) {
			likely = other
		}
	}
	if likely != separator {
		return fmt.Sprintf("; the separator seems to be %q, not %q", string(likely), string(separator))
	}
	return ""
}

func missingField(c Column, fields int, cause string) error {
	return fmt.Errorf("column %q has index %d, but the file's fields are numbered 0 to %d%s", c.Name, c.Index, fields-1, cause)
}

func missingHeader(c Column, names []string, cause string) error {
	var listed []string
	for _, name := range names[:min(len(names), listedHeaders)] {
		listed = append(listed, strconv.Quote(cell.Clip([]byte(name), shownValueBytes)))
	}
	if len(names) > listedHeaders {
		listed = append(listed, fmt.Sprintf("and %d more", len(names)-listedHeaders))
	}
	if hint := suggest.Hint(c.Header, names); cause == "" && hint != "" {
		cause = "; " + hint
	}
	return fmt.Errorf("column %q: no header %q among %s%s", c.Name, c.Header, strings.Join(listed, ", "), cause)
}
