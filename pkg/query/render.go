package query

import (
	"cmp"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/format/json"
	"github.com/runnel-etl/runnel/pkg/inspect"
)

// Format is a way to write a reply.
type Format string

// The formats.
const (
	// JSON has bare numbers, with all their digits.
	JSON Format = "json"
	// JSONStrings has every value but null as a string, for clients that read any number as a float.
	JSONStrings Format = "json_strings"
	XML         Format = "xml"
	// CSV and Spreadsheet are as in a table's download.
	CSV         = Format(inspect.CSV)
	Spreadsheet = Format(inspect.Spreadsheet)
)

var formats = []Format{JSON, JSONStrings, XML, CSV, Spreadsheet}

// Formats returns the formats, the default first.
func Formats() []Format { return slices.Clone(formats) }

// MediaType returns the format's Content-Type, which is always in UTF-8.
func (f Format) MediaType() string {
	switch f {
	case XML:
		return "application/xml"
	case CSV, Spreadsheet:
		return "text/csv"
	}
	return "application/json"
}

func chooseFormat(named, preferred Format) (Format, error) {
	format := cmp.Or(named, preferred, JSON)
	if !slices.Contains(formats, format) {
		return "", failf(ErrArgument, "the format %q is not one of %v", clip(string(format)), formats)
	}
	return format, nil
}

// renderer writes the replies of one execution.
type renderer struct {
	schema     column.Schema
	formatters []*cell.Formatter
	// jsonKeys and xmlTags have what comes before each field's value.
	jsonKeys, xmlTags []string
	delimited         map[Format]inspect.Encoding
	text, value       []byte
}

func newRenderer(schema column.Schema) *renderer {
	r := &renderer{schema: schema, delimited: map[Format]inspect.Encoding{}}
	r.formatters, _ = inspect.Formatters(schema) // Only a format of the user's can be refused.
	before := byte('{')
	for _, field := range schema {
		r.jsonKeys, before = append(r.jsonKeys, string(json.AppendQuoted([]byte{before}, []byte(field.Name)))+":"), ','
		// A name is an attribute, since few column names are allowed as those of elements.
		r.xmlTags = append(r.xmlTags, `<field name="`+string(appendEscaped(nil, []byte(field.Name)))+`"`)
	}
	return r
}

func (r *renderer) render(reply *Reply) (err error) {
	switch reply.Format {
	case JSON, JSONStrings:
		r.text = r.appendJSON(r.text[:0], reply)
	case XML:
		r.text = r.appendXML(r.text[:0], reply)
	default:
		r.text, err = r.appendDelimited(r.text[:0], reply)
	}
	reply.Body = r.text
	return err
}

// heads returns how a snapshot's replies start in JSON and XML.
func heads(name string, versions Versions) (inJSON, inXML string) {
	var members, elements []string
	for dataset, version := range versions.Data.sorted() {
		members = append(members, fmt.Sprintf(`%s:%d`, json.AppendQuoted(nil, []byte(dataset)), version))
		elements = append(elements, fmt.Sprintf(`<data name="%s" version="%d"/>`+"\n", appendEscaped(nil, []byte(dataset)), version))
	}
	return fmt.Sprintf(`{"query":%q,"code":%d,"data":{%s},"more":`, name, versions.Code, strings.Join(members, ",")),
		fmt.Sprintf(xml.Header+`<reply query=%q code="%d">`+"\n%s<rows more=\"", name, versions.Code, strings.Join(elements, ""))
}

func (r *renderer) appendJSON(text []byte, reply *Reply) []byte {
	text = append(strconv.AppendBool(append(text, reply.jsonHead...), reply.More), `,"rows":[`...)
	for row := range reply.Rows.Rows {
		if row > 0 {
			text = append(text, ',')
		}
		for i, v := range reply.Rows.Columns {
			if text = append(text, r.jsonKeys[i]...); reply.Format == JSON || v.Nulls.Has(row) {
				text = json.AppendValue(text, r.formatters[i], v, row)
			} else {
				text = json.AppendQuoted(text, r.spell(i, v, row))
			}
		}
		text = append(text, '}')
	}
	return append(text, "]}\n"...)
}

// spell returns a value's text, lent until the next call.
func (r *renderer) spell(field int, v *column.Vector, row int) []byte {
	r.value = r.formatters[field].Append(r.value[:0], v, row)
	return r.value
}

func (r *renderer) appendXML(text []byte, reply *Reply) []byte {
	text = append(strconv.AppendBool(append(text, reply.xmlHead...), reply.More), "\">\n"...)
	for row := range reply.Rows.Rows {
		text = append(text, "<row>"...)
		for i, v := range reply.Rows.Columns {
			text = append(text, r.xmlTags[i]...)
			switch value := r.spell(i, v, row); {
			case v.Nulls.Has(row):
				text = append(text, ` null="true">`...)
			case fitsXML(value):
				text = appendEscaped(append(text, '>'), value)
			default:
				text = base64.StdEncoding.AppendEncode(append(text, ` encoding="base64">`...), value)
			}
			text = append(text, "</field>"...)
		}
		text = append(text, "</row>\n"...)
	}
	return append(text, "</rows>\n</reply>\n"...)
}

// fitsXML reports whether XML can hold a text. It has no way to write most control characters.
func fitsXML(text []byte) bool {
	for _, c := range string(text) {
		if c < ' ' && c != '\t' && c != '\n' && c != '\r' || c == 0xfffe || c == 0xffff {
			return false
		}
	}
	return utf8.Valid(text)
}

type appender []byte

func (a *appender) Write(data []byte) (int, error) {
	*a = append(*a, data...)
	return len(data), nil
}

func appendEscaped(text, value []byte) []byte {
	_ = xml.EscapeText((*appender)(&text), value) // Appending cannot fail.
	return text
}

func (r *renderer) appendDelimited(text []byte, reply *Reply) (_ []byte, err error) {
	encoding, made := r.delimited[reply.Format]
	if !made {
		if encoding, err = inspect.NewEncoding(inspect.Format(reply.Format), r.schema, r.formatters); err != nil {
			return nil, err
		}
		r.delimited[reply.Format] = encoding
	}
	return encoding.Encode(append(text, encoding.Head...), reply.Rows), nil
}
