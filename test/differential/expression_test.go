package differential

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

var kinds = []string{"int", "float", "decimal2", "decimal4", "string", "bool", "date", "datetime"}

var sqlTypes = map[string]string{
	"int": "BIGINT", "float": "DOUBLE", "decimal2": "DECIMAL(24,2)", "decimal4": "DECIMAL(24,4)",
	"string": "TEXT", "bool": "BOOLEAN", "date": "DATE", "datetime": "TIMESTAMP",
}

// term is one expression in both languages.
type term struct{ kind, text, sql string }

// form makes a term of others. In text, <KIND> is an argument, and T stands for any one type.
// In sql, $1 is the first argument.
type form term

// Floats stay multiples of a small power of two, so their sums are exact in any order.
var forms = []form{
	{"T", "(<T> ?? <T>)", "coalesce($1, $2)"},
	{"T", "(<bool> ? <T> : <T>)", "CASE WHEN $1 THEN $2 ELSE $3 END"},
	{"T", "(<bool> ? null : <T>)", "CASE WHEN $1 THEN NULL ELSE $2 END"},
	{"T", "null_if(<T>, <T>)", "nullif($1, $2)"},
	{"T", "least(<T>, <T>)", "least($1, $2)"},
	{"T", "greatest(<T>, <T>, <T>)", "greatest($1, $2, $3)"},

	{"bool", "(<bool> && <bool>)", "$1 AND $2"},
	{"bool", "(<bool> || <bool>)", "$1 OR $2"},
	{"bool", "(!<bool>)", "NOT $1"},
	{"bool", "is_null(<T>)", "$1 IS NULL"},
	{"bool", "(<T> == <T>)", "$1 = $2"},
	{"bool", "(<T> != <T>)", "$1 != $2"},
	{"bool", "(<T> in [<T>, <T>])", "$1 IN ($2, $3)"},
	{"bool", "(<T> not in [<T>, <T>])", "$1 NOT IN ($2, $3)"},
	{"bool", "(<int> in [1, -2, null])", "$1 IN (1, -2, NULL)"},
	{"bool", "(<decimal2> not in [1, 0.5, -1.25])", "$1 NOT IN (1, 0.5, -1.25)"},
	{"bool", "(<string> in ['ab', '', 'Zoë'])", "$1 IN ('ab', '', 'Zoë')"},
	{"bool", "(<int> < <decimal2>)", "$1 < $2"},
	{"bool", "(<decimal4> >= <decimal2>)", "$1 >= $2"},
	{"bool", "(<float> > <int>)", "$1 > $2"},
	{"bool", "(<string> <= <string>)", "$1 <= $2"},
	{"bool", "(<date> < <datetime>)", "$1 < $2"},
	{"bool", "(abs(<date> - <date>) <= 3)", "abs($1 - $2) <= 3"},
	{"bool", "strings.Contains(<string>, <string>)", "contains($1, $2)"},
	{"bool", "strings.HasPrefix(<string>, <string>)", "starts_with($1, $2)"},
	{"bool", "re.MatchString('(?i)^a.*b', <string>)", "regexp_matches($1, '(?i)^a.*b')"},

	{"int", "(<int> + <int>)", "$1 + $2"},
	{"int", "(<int> * (<int> % 5))", "$1 * ($2 % 5)"},
	{"int", "(<int> / null_if(<int>, 0))", "$1 // nullif($2, 0)"},
	{"int", "(-<int>)", "-$1"},
	{"int", "int(<decimal2>)", "trunc($1)::BIGINT"},
	{"int", "int(<bool>)", "$1::BIGINT"},
	{"int", "sign(<decimal4>)", "sign($1)::BIGINT"},
	{"int", "strings.Length(<string>)", "length($1)"},
	{"int", "(<date> - <date>)", "$1 - $2"},
	{"int", "time.ISOWeek(<date>)", "week($1)"},
	{"int", "time.Hour(<datetime>)", "hour($1)"},
	{"int", "time.Diff(<datetime>, <datetime>, 'day')", "date_sub('day', $2, $1)"},

	{"float", "(<float> - <float>)", "$1 - $2"},
	{"float", "(<float> * (<int> % 3))", "$1 * ($2 % 3)"},
	{"float", "(<int> ?? <float>)", "coalesce($1, $2)"},
	{"float", "floor(<float>)", "floor($1)"},
	{"float", "round(<float>)", "round($1)"},

	{"decimal2", "(<decimal2> - <decimal2>)", "$1 - $2"},
	{"decimal2", "(<decimal2> * (<int> % 5))", "$1 * ($2 % 5)"},
	{"decimal2", "(<int> ?? <decimal2>)", "coalesce($1, $2)"},
	{"decimal2", "(<decimal2> ?? 0.5)", "coalesce($1, 0.5)"},
	{"decimal2", "round(<decimal2>, 1)", "round($1, 1)"},
	{"decimal2", "ceil(<decimal2>)", "ceil($1)"},
	{"decimal4", "(<decimal4> + <decimal2>)", "$1 + $2"},
	{"decimal4", "(<decimal2> ?? <decimal4>)", "coalesce($1, $2)"},
	{"decimal4", "(<bool> ? <int> : <decimal4>)", "CASE WHEN $1 THEN $2 ELSE $3 END"},
	{"decimal4", "abs(<decimal4>)", "abs($1)"},

	{"string", "(<string> + <string>)", "$1 || $2"},
	{"string", "string(<int>)", "$1::TEXT"},
	{"string", "strings.ToUpper(<string>)", "upper($1)"},
	{"string", "strings.TrimSpace(<string>)", "trim($1)"},
	{"string", "strings.Substring(<string>, 2, 3)", "substring($1, 2, 3)"},
	{"string", "strings.SplitPart(<string>, '-', 2)", "split_part($1, '-', 2)"},
	{"string", "strings.PadLeft(strings.Substring(<string>, 1, 4), 4, '0')", "lpad($1, 4, '0')"},
	{"string", "re.ReplaceAllString('[ab]+', <string>, '_')", "regexp_replace($1, '[ab]+', '_', 'g')"},
	{"string", "re.Extract('a(.)', <string>)", "nullif(regexp_extract($1, 'a(.)', 1), '')"},
	{"string", "hash.MD5(<string>)", "md5($1)"},
	{"string", "time.Format(<date>, '2006-01')", "strftime($1, '%Y-%m')"},

	{"date", "(<date> + <int> % 40)", "$1 + ($2 % 40)::INT"},
	{"date", "date(<datetime>)", "$1::DATE"},
	{"date", "time.Add(<date>, <int> % 14, 'month')", "($1 + to_months(($2 % 14)::INT))::DATE"},
	{"date", "time.Truncate(<date>, 'week')", "date_trunc('week', $1)::DATE"},
	{"datetime", "(<date> ?? <datetime>)", "coalesce($1::TIMESTAMP, $2)"},
	{"datetime", "time.Add(<datetime>, <int> % 99, 'hour')", "$1 + to_hours($2 % 99)"},
	{"datetime", "time.Truncate(<datetime>, 'hour')", "date_trunc('hour', $1)"},
}

// storedForms have more digits than their type. They are rounded once, as whole fields.
var storedForms = []form{
	{"decimal2", "<decimal2> * 1.19 * 1.07 - <decimal2> * 0.5", "round($1 * 1.19 * 1.07 - $2 * 0.5, 2)"},
	{"decimal2", "<decimal2> / null_if(<int>, 0)", "quotient($1, nullif($2, 0), 100, 0.01)"},
	{"decimal4", "<decimal4> / (abs(<decimal2>) + 1)", "quotient($1, abs($2) + 1, 10000, 0.0001)"},
	{"decimal4", "<decimal4> * <decimal2> + <decimal4>", "round($1 * $2 + $3, 4)"},
}

var aggregates = []form{
	{"int", "count()", "count(*) FILTER ($in)"},
	{"int", "count(<T>)", "count($1) FILTER ($in)"},
	{"int", "count_if(<bool>)", "count(*) FILTER ($in AND $1)"},
	{"int", "count_distinct(<T>)", "count(DISTINCT $1) FILTER ($in)"},
	{"int", "sum(<int>)", "sum($1) FILTER ($in)"},
	{"float", "sum(<float>)", "sum($1) FILTER ($in)"},
	{"decimal2", "sum(<decimal2>)", "sum($1) FILTER ($in)"},
	{"decimal4", "sum_if(<decimal4>, <bool>)", "sum($1) FILTER ($in AND $2)"},
	{"T", "min(<T>)", "min($1) FILTER ($in)"},
	{"T", "max(<T>)", "max($1) FILTER ($in)"},
	{"T", "max_if(<T>, <bool>)", "max($1) FILTER ($in AND $2)"},
	{"float", "median(<int>)", "median($1::DOUBLE) FILTER ($in)"},
}

// inexactAggregates are rounded, or may differ in their last digits, so nothing is computed from them.
var inexactAggregates = []form{
	{"decimal2", "sum(<decimal2> * 1.19)", "round(sum($1 * 1.19) FILTER ($in), 2)"},
	{"decimal2", "avg(<decimal2>)", "quotient(sum($1) FILTER ($in), count($1) FILTER ($in), 100, 0.01)"},
	{"decimal2", "median(<decimal2>)", "round(median($1::DECIMAL(30,6)) FILTER ($in), 2)"},
	{"decimal2", "median(<decimal2>) * 3", "round(median($1::DECIMAL(30,6)) FILTER ($in) * 3, 2)"},
	{"float", "avg(<int>)", "avg($1) FILTER ($in)"},
	{"float", "avg(<float>)", "avg($1) FILTER ($in)"},
	{"float", "stddev(<float>)", "stddev_samp($1) FILTER ($in)"},
	{"float", "stddev(<decimal2>)", "stddev_samp($1) FILTER ($in)"},
}

var orderedAggregates = []form{
	{"T", "first(<T>)", "first($1 ORDER BY $id) FILTER ($in AND $1 IS NOT NULL)"},
	{"T", "last(<T>)", "last($1 ORDER BY $id) FILTER ($in AND $1 IS NOT NULL)"},
	{"string", "string_agg(<string>, '|')", "string_agg($1, '|' ORDER BY $id) FILTER ($in)"},
}

// field returns an expression that is stored as it is.
func (g *generator) field(leaves []term, kind string, depth int) term {
	if fitting := where(storedForms, func(f form) bool { return f.kind == kind }); len(fitting) > 0 && g.IntN(3) == 0 {
		return g.fill(pick(g, fitting...), kind, func(kind string) term { return g.term(leaves, kind, 1) })
	}
	return g.term(leaves, kind, depth)
}

func (g *generator) term(leaves []term, kind string, depth int) term {
	if depth > 0 && g.IntN(5) > 0 {
		fitting := where(forms, func(f form) bool { return f.kind == kind || f.kind == "T" })
		return g.fill(pick(g, fitting...), kind, func(kind string) term { return g.term(leaves, kind, depth-1) })
	}
	if fitting := where(leaves, func(t term) bool { return t.kind == kind }); len(fitting) > 0 && g.IntN(8) > 0 {
		return pick(g, fitting...)
	}
	value := g.value(kind)
	text := fmt.Sprintf("%s('%s')", kind, value)
	if kind == "int" || kind == "bool" {
		text = "(" + value + ")"
	}
	return term{kind, text, fmt.Sprintf("('%s'::%s)", value, sqlTypes[kind])}
}

var placeholder = regexp.MustCompile(`<\w+>`)

// fill gives a form its arguments. A form of any type gets the given one.
func (g *generator) fill(f form, kind string, argument func(kind string) term) term {
	g.reach(f.text)
	anyKind := kind
	if f.kind != "T" {
		kind, anyKind = f.kind, pick(g, kinds...)
	}
	var replacements []string
	text := placeholder.ReplaceAllStringFunc(f.text, func(name string) string {
		filled := argument(strings.Replace(strings.Trim(name, "<>"), "T", anyKind, 1))
		replacements = append(replacements, fmt.Sprint("$", len(replacements)/2+1), filled.sql)
		return filled.text
	})
	return term{kind, text, "((" + strings.NewReplacer(replacements...).Replace(f.sql) + ")::" + sqlTypes[kind] + ")"}
}

// value returns a cell's text. There are few values, so that keys repeat and match.
func (g *generator) value(kind string) string {
	start := time.Date(2024, time.February, 26, 0, 0, 0, 0, time.UTC)
	switch kind {
	case "int":
		return fmt.Sprint(g.IntN(13) - 4)
	case "float":
		return fmt.Sprint(float64(g.IntN(17)-8) / 4)
	case "decimal2":
		return pick(g, "0", "1", "2", "0.5", "-1.25", "0.01", "-0.05", "19.99", "-3.45", "1234.56")
	case "decimal4":
		return pick(g, "0", "1", "0.5", "-1.25", "0.0001", "-0.005", "2.6751", "19.99")
	case "string":
		return pick(g, "", "a", "ab", "AB", "a-b-c", " ab ", "Zoë", "x,y", `say "a"`, "long enough to need more room")
	case "bool":
		return pick(g, "true", "false")
	case "date":
		return start.AddDate(0, 0, pick(g, -57, -26, 0, 1, 2, 3, 4, 7, 309)).Format(time.DateOnly)
	}
	return start.Add(time.Duration(g.IntN(12)*g.IntN(2)) * (7*time.Hour + 1250*time.Millisecond)).Format(time.RFC3339Nano)
}

func pick[T any](g *generator, among ...T) T { return among[g.IntN(len(among))] }

func where[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(each T) bool { return !keep(each) })
}
