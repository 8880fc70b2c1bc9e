package script

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

var errTooDeep = fmt.Errorf("nested more than %d levels deep", maxDepth)

type jsonParser struct {
	document *document
	decoder  *jsontext.Decoder
}

func parseJSON(d *document, reporter *Reporter) *Value {
	parser := jsonParser{d, jsontext.NewDecoder(strings.NewReader(d.text), jsontext.AllowDuplicateNames(true))}
	value, err := parser.value()
	offset := int(parser.decoder.InputOffset())
	if err == nil {
		rest := strings.TrimLeft(d.text[offset:], " \t\r\n")
		if rest == "" {
			return value
		}
		offset, err = len(d.text)-len(rest), errors.New("text follows the end of the document")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = int(syntax.ByteOffset), syntax.Err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		offset, err = len(strings.TrimRight(d.text, " \t\r\n"))-1, errors.New("the file ends before a quote or bracket is closed")
	}
	at := d.point(offset)
	diagnostic := reporter.syntax(at, "not valid JSON: %v", err)
	if diagnostic.Hint == "" {
		diagnostic.Hint = jsonHint(d.text[at.start:])
	}
	if diagnostic.Hint == "" && strings.TrimSpace(d.text[:at.start]) == "" {
		diagnostic.Hint = "a file is read as YAML only if its name ends in .yaml or .yml"
	}
	return nil
}

// jsonHint recognises the usual slips from the text at which parsing stopped.
func jsonHint(rest string) string {
	switch {
	case strings.HasPrefix(rest, `\`):
		return `a backslash in a string is written \\`
	case strings.HasPrefix(rest, ","):
		return "no comma may follow the last item"
	case strings.HasPrefix(rest, "/"), strings.HasPrefix(rest, "#"):
		return "JSON has no comments; a file named .yaml may have them"
	case strings.HasPrefix(rest, `"`):
		return "is a comma or a colon missing before this?"
	}
	return ""
}

func (p jsonParser) value() (*Value, error) {
	value := &Value{}
	kind, text, err := p.token()
	value.Span = text.Span
	switch {
	case err != nil:
	case p.decoder.StackDepth() > maxDepth:
		err = errTooDeep
	case kind == '{':
		value.Kind, err = Object, p.members(value)
	case kind == '[':
		value.Kind, err = List, p.items(value)
	case kind == '"':
		value.Kind, value.Text = String, text.Value
	case kind == '0':
		value.Kind, value.Text = Number, text.Value
	case kind == 't', kind == 'f':
		value.Kind, value.Text = Bool, text.Value
	}
	return value, err
}

func (p jsonParser) token() (jsontext.Kind, Text, error) {
	start := int(p.decoder.InputOffset())
	token, err := p.decoder.ReadToken()
	if err != nil {
		return 0, Text{}, err
	}
	text := p.document.text
	for isSpace(text[start]) || text[start] == ',' || text[start] == ':' {
		start++
	}
	return token.Kind(), Text{token.String(), p.document.span(start, int(p.decoder.InputOffset()))}, nil
}

func (p jsonParser) members(object *Value) error {
	for {
		kind, name, err := p.token()
		if err != nil || kind == '}' {
			return err
		}
		member, err := p.value()
		if err != nil {
			return err
		}
		object.addMember(name, member)
	}
}

func (p jsonParser) items(list *Value) error {
	for p.decoder.PeekKind() != ']' {
		item, err := p.value()
		if err != nil {
			return err
		}
		list.Items = append(list.Items, item)
	}
	_, _, err := p.token()
	return err
}
