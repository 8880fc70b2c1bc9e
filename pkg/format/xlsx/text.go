package xlsx

import (
	"encoding/xml"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

// sharedStrings is the texts that cells refer to by number, end to end.
type sharedStrings struct {
	text string
	ends []uint32
}

func (s *sharedStrings) get(number []byte) (text string, found bool) {
	i, err := strconv.Atoi(string(number))
	switch {
	case err != nil || i < 0 || i >= len(s.ends):
		return "", false
	case i == 0:
		return s.text[:s.ends[0]], true
	}
	return s.text[s.ends[i-1]:s.ends[i]], true
}

func (w *Workbook) readSharedStrings(name string) error {
	if w.parts[partKey(name)] == nil {
		return nil
	}
	part, err := w.openPart(name, mostStringsBytes)
	if err != nil {
		return err
	}
	defer part.Close()
	var all strings.Builder
	var text []byte
	for decoder := xml.NewDecoder(part); ; {
		token, err := decoder.RawToken()
		if start, is := token.(xml.StartElement); is && start.Name.Local == "si" {
			text, err = appendRuns(text[:0], decoder, "si")
			all.WriteString(unescape(string(text)))
			w.shared.ends = append(w.shared.ends, uint32(all.Len()))
		} else if end, is := token.(xml.EndElement); is && end.Name.Local == "sst" {
			w.shared.text = all.String()
			return verify(name, part)
		}
		if err != nil {
			return damaged(name, err)
		}
	}
}

// appendRuns adds the runs of text up to the end of an element, without their phonetic guides.
func appendRuns(text []byte, decoder *xml.Decoder, element string) ([]byte, error) {
	for inRun, inGuide := false, false; ; {
		token, err := decoder.RawToken()
		switch token := token.(type) {
		case nil:
			return text, err
		case xml.StartElement:
			inRun, inGuide = token.Name.Local == "t", inGuide || token.Name.Local == "rPh"
		case xml.CharData:
			if inRun && !inGuide {
				text = append(text, token...)
			}
		case xml.EndElement:
			if inRun, inGuide = false, inGuide && token.Name.Local != "rPh"; token.Name.Local == element {
				return text, nil
			}
		}
	}
}

// A character that XML cannot hold is spelled _xHHHH_, in UTF-16.
const escapeBytes = len("_x0000_")

var escapes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:_x[0-9A-Fa-f]{4}_)+`) })

func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapes().ReplaceAllStringFunc(text, func(run string) string {
		var units []uint16
		for ; run != ""; run = run[escapeBytes:] {
			unit, _ := strconv.ParseUint(run[2:6], 16, 16) // The pattern admits only these.
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}

// appendEscaped adds valid UTF-8 as the content of an element or an attribute.
func appendEscaped(out []byte, text string) []byte {
	copied := 0
	for i, r := range text {
		var escaped string
		switch {
		case r == '<':
			escaped = "&lt;"
		case r == '>':
			escaped = "&gt;"
		case r == '&':
			escaped = "&amp;"
		case r == '"':
			escaped = "&quot;"
		case r == '\r':
			escaped = "&#13;"
		case r < ' ' && r != '\n' && r != '\t', r == 0xFFFE, r == 0xFFFF, r == '_' && resemblesEscape(text[i:]):
			escaped = fmt.Sprintf("_x%04X_", r)
		default:
			continue
		}
		out, copied = append(append(out, text[copied:i]...), escaped...), i+utf8.RuneLen(r)
	}
	return append(out, text[copied:]...)
}

// resemblesEscape ignores the last underscore, which the escape of the next character could supply.
func resemblesEscape(text string) bool {
	return len(text) >= escapeBytes && text[1] == 'x' && strings.Trim(text[2:6], "0123456789ABCDEFabcdef") == ""
}

func characters(text string) (count int) {
	for _, r := range text {
		count += utf16.RuneLen(r)
	}
	return count
}
