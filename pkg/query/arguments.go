package query

import (
	"net/url"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
)

// bind reads a URL's query string into the one row of parameters, and returns
// the format that it names, if any. A misspelled name is refused, since the
// default would otherwise stand in for it without a word.
func (x *execution) bind(arguments string) (format Format, err error) {
	x.arguments.Reset()
	x.given = x.given[:0]
	for pair := range strings.SplitSeq(arguments, "&") {
		name, value, err := splitPair(pair)
		switch {
		case err != nil:
			return "", failf(ErrArgument, "%q is not NAME=VALUE as a URL spells it: %v", clip(pair), err)
		case pair == "":
			continue
		case slices.Contains(x.given, name):
			return "", failf(ErrArgument, "the parameter %q is given twice", name)
		case name == FormatParameter:
			format = Format(value)
		default:
			if err := x.give(name, value); err != nil {
				return "", err
			}
		}
		x.given = append(x.given, name)
	}
	for i, p := range x.plan.parameters {
		if x.arguments.Columns[i].Len() > 0 {
			continue
		}
		if err := p.omit(x.arguments.Columns[i]); err != nil {
			return "", failf(ErrArgument, "the parameter %q %v", p.Name, err)
		}
	}
	x.arguments.Rows = 1
	return format, nil
}

func splitPair(pair string) (name, value string, err error) {
	name, value, _ = strings.Cut(pair, "=")
	if name, err = url.QueryUnescape(name); err == nil {
		value, err = url.QueryUnescape(value)
	}
	return name, value, err
}

func (x *execution) give(name, value string) error {
	i := slices.IndexFunc(x.plan.parameters, func(p *parameter) bool { return p.Name == name })
	if i < 0 {
		names := append(x.plan.inputs[parametersInput].Schema.Names(), FormatParameter)
		return failf(ErrArgument, "there is no parameter %q. %s", clip(name), node.Choices(name, "The parameters are", names))
	}
	p, into := x.plan.parameters[i], x.arguments.Columns[i]
	if value == "" && p.valueType.Kind != column.KindString { // A form sends its empty fields.
		return nil
	}
	if err := p.read(value, into); err != nil {
		return failf(ErrArgument, "the parameter %q %v", name, err)
	}
	return nil
}
