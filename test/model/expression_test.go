package model

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

// row holds values by field name, and scope holds rows by alias.
type (
	row   map[string]any
	scope map[string]row
)

type field struct {
	name, kind string
	// loose marks a value that depends on row order, which later nodes must not read.
	loose bool
}

// formula is an expression's text and its meaning.
type formula struct {
	text  string
	value func(scope) any
}

// visible lists the fields that a formula may read, by alias.
type visible map[string][]field

var kinds = []string{"int", "decimal2", "string", "bool", "float", "datetime"}

func constant(text string, value any) formula { return formula{text, func(scope) any { return value }} }

func (g *generator) leaf(kind string, from visible) formula {
	var choices []formula
	for _, alias := range []string{"r", "l", "p", "w"} {
		for _, f := range from[alias] {
			if f.kind == kind && !f.loose {
				choices = append(choices, formula{alias + "." + f.name, func(s scope) any { return s[alias][f.name] }})
			}
		}
	}
	if len(choices) > 0 && g.IntN(6) > 0 {
		return pick(g, choices...)
	}
	value := g.value(kind)
	switch kind {
	case "string":
		return constant("`"+value.(string)+"`", value)
	case "decimal2":
		return constant(`decimal2("`+text(value)+`")`, value)
	case "float":
		return constant(`float("`+text(value)+`")`, value)
	case "datetime":
		return constant(`time.Parse("`+timeLayout+`","`+text(value)+`")`, value)
	}
	return constant("("+text(value)+")", value)
}

func (g *generator) formula(kind string, from visible) formula {
	if g.IntN(2) == 0 || kind == "datetime" {
		return g.leaf(kind, from)
	}
	if kind == "bool" {
		return g.condition(from)
	}
	a, b := g.leaf(kind, from), g.leaf(kind, from)
	if g.IntN(3) == 0 {
		c := g.condition(from)
		return formula{fmt.Sprintf("%s.iif(%s, %s, %s)", kind, c.text, a.text, b.text), func(s scope) any {
			if c.value(s).(bool) {
				return a.value(s)
			}
			return b.value(s)
		}}
	}
	switch kind {
	case "int":
		return formula{fmt.Sprintf("(%s + %s) %% 17", a.text, b.text), func(s scope) any { return (a.value(s).(int64) + b.value(s).(int64)) % 17 }}
	case "float":
		return formula{a.text + " - " + b.text, func(s scope) any { return a.value(s).(float64) - b.value(s).(float64) }}
	case "decimal2":
		return formula{fmt.Sprintf("%s / 3 + %s", a.text, b.text), func(s scope) any {
			return a.value(s).(decimal.Decimal).DivRound(decimal.NewFromInt(3), 2).Add(b.value(s).(decimal.Decimal))
		}}
	}
	return formula{a.text + " + " + b.text, func(s scope) any { return a.value(s).(string) + b.value(s).(string) }}
}

func (g *generator) condition(from visible) formula {
	switch g.IntN(5) {
	case 0:
		a, b := g.condition(from), g.condition(from)
		return formula{fmt.Sprintf("(%s || !%s)", a.text, b.text), func(s scope) any { return a.value(s).(bool) || !b.value(s).(bool) }}
	case 1:
		a, pattern := g.leaf("string", from), regexp.MustCompile(pick(g, "^a", "b.*c", "(?i)AB", `k\d\d`, "é|,"))
		return formula{fmt.Sprintf("re.MatchString(`%s`, %s)", pattern, a.text), func(s scope) any { return pattern.MatchString(a.value(s).(string)) }}
	}
	kind := pick(g, "int", "decimal2", "string", "float", "datetime")
	a, b := g.leaf(kind, from), g.leaf(kind, from)
	return formula{fmt.Sprintf("(%s <= %s)", a.text, b.text), func(s scope) any { return compare(a.value(s), b.value(s)) <= 0 }}
}

func compare(a, b any) int {
	switch a := a.(type) {
	case int64:
		return cmp.Compare(a, b.(int64))
	case float64:
		return cmp.Compare(a, b.(float64))
	case decimal.Decimal:
		return a.Cmp(b.(decimal.Decimal))
	case time.Time:
		return a.Compare(b.(time.Time))
	}
	return strings.Compare(text(a), text(b))
}

const timeLayout = "2006-01-02T15:04:05.000-07:00"

func text(value any) string {
	switch value := value.(type) {
	case decimal.Decimal:
		return value.StringFixed(2)
	case time.Time:
		return value.Format(timeLayout)
	}
	return fmt.Sprint(value)
}

// value draws from few enough values that keys meet, and now and then from many.
func (g *generator) value(kind string) any {
	number := g.Int64N(pick[int64](g, 1, 8, 8, 200)) - 2
	switch kind {
	case "int":
		return number
	case "decimal2":
		return decimal.New(number*125, -2)
	case "float":
		return float64(number) / 10
	case "bool":
		return g.IntN(2) == 0
	case "datetime":
		return time.UnixMilli(number * 86400500).UTC()
	}
	return pick(g, "", "a", "A", "a ", "abc", "é", "e", "x,y", "two\nlines\n1,2,3", `say "ab"`, fmt.Sprint("k", number), fmt.Sprint("k", number))
}

func zero(kind string) any {
	return map[string]any{"int": int64(0), "decimal2": decimal.Zero, "float": 0.0, "bool": false, "datetime": time.Time{}, "string": ""}[kind]
}

// aggregate is an aggregate's text and its meaning for a group's pairs of rows.
// A nil value stands for the field's default.
type aggregate struct {
	text  string
	kind  string
	loose bool
	value func([]scope) any
}

func (g *generator) aggregate(from visible) aggregate {
	name := pick(g, "count", "sum", "avg", "min", "max", "string_agg")
	kind := map[string]string{"count": "int", "string_agg": "string"}[name]
	if kind == "" {
		kind = pick(g, "int", "decimal2", "float")
		if name[0] == 'm' && g.IntN(3) == 0 {
			kind = "string"
		}
	}
	argument, condition := g.formula(kind, from), constant("", true)
	arguments := map[string][]string{"count": {}, "string_agg": {argument.text, `"|"`}}[name]
	if arguments == nil {
		arguments = []string{argument.text}
	}
	call := name
	if g.IntN(3) == 0 {
		condition = g.condition(from)
		call, arguments = name+"_if", append(arguments, condition.text)
	}
	return aggregate{
		text: call + "(" + strings.Join(arguments, ", ") + ")", kind: kind, loose: name == "string_agg" || kind == "float",
		value: func(pairs []scope) any {
			var values []any
			for _, pair := range pairs {
				if condition.value(pair).(bool) {
					values = append(values, argument.value(pair))
				}
			}
			return fold(name, kind, values)
		},
	}
}

func fold(name, kind string, values []any) any {
	switch {
	case name == "count":
		return int64(len(values))
	case len(values) == 0 && name[0] == 'm' && kind != "string":
		return nil
	case len(values) == 0:
		return zero(kind)
	}
	result := values[0]
	for _, value := range values[1:] {
		switch {
		case name == "min" && compare(value, result) < 0, name == "max" && compare(value, result) > 0:
			result = value
		case name == "string_agg":
			result = result.(string) + "|" + value.(string)
		case name[0] == 'm':
		case kind == "int":
			result = result.(int64) + value.(int64)
		case kind == "float":
			result = result.(float64) + value.(float64)
		default:
			result = result.(decimal.Decimal).Add(value.(decimal.Decimal))
		}
	}
	count := decimal.NewFromInt(int64(len(values)))
	switch {
	case name != "avg":
		return result
	case kind == "int":
		return decimal.NewFromInt(result.(int64)).Div(count).Floor().IntPart()
	case kind == "float":
		return result.(float64) / float64(len(values))
	}
	return result.(decimal.Decimal).DivRound(count, 2)
}
