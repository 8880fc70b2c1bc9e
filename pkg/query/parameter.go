package query

import (
	"errors"
	"fmt"
	"go/token"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

const (
	// FormatParameter is the one that chooses a reply's Format.
	FormatParameter = "format"
	// nowDefault is the default that stands for the time of the call.
	nowDefault = "now"
	// plainDecimal is the type of a parameter that is just "decimal".
	plainDecimal = "decimal6"
)

// Parameter is a value that a caller gives.
type Parameter struct {
	Name     string   `json:"name"`
	Type     string   `json:"type" doc:"As a script spells it, such as int or date?."`
	Doc      string   `json:"doc,omitempty"`
	Required bool     `json:"required"`
	Default  *string  `json:"default,omitempty"`
	Choices  []string `json:"choices,omitempty"`
}

// parameter reads the values of a Parameter.
type parameter struct {
	Parameter
	valueType column.Type
	parser    *cell.Parser
	// fallback and allowed hold the default and the choices as values. Either may be nil.
	fallback, allowed *column.Vector
	defaultsToNow     bool
}

func compileParameter(b *node.Builder, name script.Text, settings parameterSettings) *parameter {
	switch {
	case !token.IsIdentifier(name.Value) && !token.IsKeyword(name.Value):
		b.Errorf(name.Span, "the parameter name %q must be letters, digits and underscores, and not start with a digit", name.Value)
	case name.Value == FormatParameter:
		b.Errorf(name.Span, "the parameter %q chooses between JSON, XML and CSV", name.Value).Hint = "choose another name"
	case b.Scope().Constants[script.ParametersAlias+"."+name.Value] != nil:
		b.Errorf(name.Span, "the script has a parameter %q too", name.Value).Hint = "rename one of them"
	}
	p := &parameter{valueType: parameterType(b, name, settings)}
	p.Parameter = Parameter{Name: name.Value, Type: p.valueType.String(), Doc: settings.Doc, Required: settings.Default == nil && !p.valueType.Nullable}
	if !p.valueType.Valid() {
		return p
	}
	p.parser, _ = cell.NewExactParser(p.valueType, "", "") // Only a format or a default can be refused.
	if len(settings.Choices) > 0 {
		allowed := column.NewVector(p.valueType)
		for _, choice := range settings.Choices {
			p.declare(b, "choice", choice, allowed)
			p.Choices = append(p.Choices, choice.Text)
		}
		p.allowed = allowed
	}
	if given := settings.Default; given != nil {
		p.Default, p.fallback = &given.Text, column.NewVector(p.valueType)
		if p.defaultsToNow = given.Text == nowDefault && p.valueType.Kind == column.KindDatetime; !p.defaultsToNow {
			p.declare(b, "default", given, p.fallback)
		}
	}
	return p
}

func parameterType(b *node.Builder, name script.Text, settings parameterSettings) column.Type {
	typeName := settings.Type
	if !typeName.Present() {
		typeName = script.Text{Value: script.TypeOfDefault(settings.Default), Span: name.Span}
	}
	switch bare := strings.TrimSuffix(typeName.Value, "?"); bare {
	case "decimal":
		typeName.Value = plainDecimal + typeName.Value[len(bare):]
	case "list":
		b.Errorf(typeName.Span, "a query's parameter holds one value, and cannot be a list")
		return column.Type{}
	}
	return b.Type(typeName)
}

// declare reads a value that the script gives.
func (p *parameter) declare(b *node.Builder, what string, value *script.Value, into *column.Vector) {
	err := errors.New("must be one value")
	if value.Kind != script.Null && value.Kind <= script.String {
		err = p.read(value.Text, into)
	}
	if err != nil {
		b.Errorf(value.Span, "a %s of parameter %q %v", what, p.Name, err)
	}
}

// read appends the value that a text spells. Its error continues a sentence about the parameter.
func (p *parameter) read(text string, into *column.Vector) error {
	if p.valueType.Kind == column.KindString {
		if !utf8.ValidString(text) {
			return errors.New("must be text in UTF-8")
		}
		into.AppendString(text)
	} else if !p.parse(text, into) {
		return fmt.Errorf("must be %s, and is %q", expectation(p.valueType), clip(text))
	}
	if p.allowed != nil && !p.allows(into.Value(into.Len()-1)) {
		return fmt.Errorf("must be one of %s, and is %q", strings.Join(p.Choices, ", "), clip(text))
	}
	return nil
}

// parse is stricter than a file's reader: a rounded key or bound would choose the wrong rows.
func (p *parameter) parse(text string, into *column.Vector) bool {
	row := into.Len()
	if blank, err := p.parser.Append(into, []byte(text)); err != nil || blank || into.Nulls.Has(row) {
		return false
	}
	switch p.valueType.Kind {
	case column.KindFloat:
		return math.Abs(into.Floats()[row]) <= math.MaxFloat64
	case column.KindDecimal:
		_, places, _ := strings.Cut(text, ".")
		if strings.ContainsAny(text, "eE") || len(strings.TrimRight(places, "0")) > int(p.valueType.Scale) {
			return false
		}
	}
	stored, err := column.Narrow(into, p.valueType, new(column.Vector))
	if err == nil {
		*into = *stored
	}
	return err == nil
}

func (p *parameter) allows(value any) bool {
	for row := range p.allowed.Len() {
		if fmt.Sprint(p.allowed.Value(row)) == fmt.Sprint(value) {
			return true
		}
	}
	return false
}

// omit appends the value of a parameter that was not given.
func (p *parameter) omit(into *column.Vector) error {
	switch {
	case p.defaultsToNow && p.valueType.DateOnly:
		into.AppendInt(column.StartOfDay(time.Now().UnixMilli()))
	case p.defaultsToNow:
		into.AppendInt(time.Now().UnixMilli())
	case p.fallback != nil:
		into.AppendRow(p.fallback, 0)
	case p.Required:
		return fmt.Errorf("is required; give %s", expectation(p.valueType))
	default:
		into.AppendNull()
	}
	return nil
}

func expectation(t column.Type) string {
	switch {
	case t.Kind == column.KindBool:
		return "true or false"
	case t.Kind == column.KindInt:
		return "a whole number that fits in 64 bits"
	case t.Kind == column.KindFloat:
		return "a number"
	case t.Kind == column.KindDecimal:
		return fmt.Sprintf("a number with at most %d digits before the point and %d after it", column.MaxDigits-int(t.Scale), t.Scale)
	case t.DateOnly:
		return "a date such as 2026-01-31"
	case t.Kind == column.KindDatetime:
		return "a time such as 2026-01-31T09:30:00Z (in a URL, + is %2B)"
	}
	return "a text"
}

func clip(text string) string { return cell.Clip([]byte(text), 60) }
