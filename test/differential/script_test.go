package differential

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

type object = map[string]any

type field struct{ name, kind string }

// relation is a table of the script, and the query that must give its rows.
type relation struct {
	name, query string
	// fields leaves out the id, which comes first.
	fields []field
	// ordered is true if the rows are in the order of their ids.
	ordered bool
	// lookedUp is true if the table may be stored by key, which its readers cannot tell.
	lookedUp bool
	// last is true if no node may read the table.
	last bool
}

type generator struct {
	*rand.Rand
	nodes   object
	files   map[string]string
	tables  []*relation
	reached map[string]int
	names   int
}

func generate(seed uint64, reached map[string]int) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 7)), nodes: object{}, files: map[string]string{}, reached: reached}
	g.input()
	g.input()
	for range 6 {
		pick(g, g.compute, g.compute, g.lookup, g.lookup, g.lookup, g.groupBy, g.groupBy, g.distinct, g.union, g.window, g.tag)()
	}
	return g
}

func (g *generator) reach(construct string) { g.reached[construct]++ }

func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprintf("%s%03d", prefix, g.names) // JSON sorts the keys, which so keep their order.
}

func (g *generator) add(node object, table relation) *relation {
	table.name = g.name("t")
	g.nodes[table.name], g.tables = node, append(g.tables, &table)
	return &table
}

func (g *generator) source() *relation {
	return pick(g, where(g.tables, func(r *relation) bool { return !r.last })...)
}

func leaves(alias string, fields []field) (terms []term) {
	for _, f := range fields {
		terms = append(terms, term{f.kind, alias + "." + f.name, alias + "." + f.name})
	}
	return terms
}

func (g *generator) input() {
	var fields []field
	columns, header, casts := object{"a_id": "string"}, []string{"a_id"}, []string{"a_id"}
	for _, kind := range slices.Concat(kinds, []string{"int", "string"}) {
		f := field{g.name("c"), kind}
		columns[f.name] = kind + pick(g, "?", "?", "?", "")
		fields, header = append(fields, f), append(header, f.name)
		casts = append(casts, fmt.Sprintf("%s::%s AS %[1]s", f.name, sqlTypes[kind]))
	}
	lines, rows := []string{strings.Join(header, ",")}, []string{"(NULL" + strings.Repeat(",NULL", len(fields)) + ")"}
	for row := range pick(g, 0, 1, 8, 25, 25, 40, 40, 60) {
		cells, values := []string{fmt.Sprintf("r%02d", row)}, []string{fmt.Sprintf("'r%02d'", row)}
		for _, f := range fields {
			cell, value := g.cell(f.kind, columns[f.name] != f.kind)
			cells, values = append(cells, cell), append(values, value)
		}
		lines, rows = append(lines, strings.Join(cells, ",")), append(rows, "("+strings.Join(values, ",")+")")
	}
	file := g.name("in") + ".csv"
	g.files[file] = strings.Join(lines, "\n") + "\n"
	query := fmt.Sprintf("SELECT %s FROM (VALUES %s) v(%s) WHERE a_id IS NOT NULL", strings.Join(casts, ","), strings.Join(rows, ","), lines[0])
	g.add(object{"r": object{"urls": file, "columns": columns}}, relation{query: query, fields: fields, ordered: true})
}

func (g *generator) cell(kind string, nullable bool) (csv, sql string) {
	if nullable && g.IntN(4) == 0 {
		return "", "NULL"
	}
	csv = g.value(kind)
	if sql = "'" + csv + "'"; kind == "string" {
		csv = `"` + strings.ReplaceAll(csv, `"`, `""`) + `"`
	}
	return csv, sql
}

// writer is a node's w and its SELECT list.
type writer struct {
	settings object
	fields   []field
	list     []string
}

func newWriter(id, sql string) *writer {
	return &writer{settings: object{"a_id": id}, list: []string{sql + " AS a_id"}}
}

func (g *generator) write(w *writer, t term) {
	name := g.name("c")
	w.settings[name], w.fields, w.list = t.text, append(w.fields, field{name, t.kind}), append(w.list, t.sql+" AS "+name)
}

func (g *generator) writeSome(w *writer, from []term) *writer {
	for _, i := range g.Perm(len(kinds))[:6] {
		g.write(w, g.field(from, kinds[i], g.IntN(4)))
	}
	return w
}

// finish adds a node with that writer, and perhaps a having.
func (g *generator) finish(node object, w *writer, from string, table relation) {
	settings := object{"fields": w.settings}
	table.query, table.fields = "SELECT "+strings.Join(w.list, ", ")+" FROM "+from, w.fields
	if !table.last && g.IntN(4) == 0 {
		g.reach("having")
		condition := g.term(leaves("w", w.fields), "bool", 2)
		settings["having"], table.query = condition.text, "FROM ("+table.query+") w WHERE "+condition.sql
	}
	node["w"] = settings
	g.add(node, table)
}

func (g *generator) compute() {
	r := g.source()
	if g.IntN(3) > 0 {
		g.finish(object{"r": r.name}, g.writeSome(newWriter("r.a_id", "r.a_id"), leaves("r", r.fields)), r.name+" r", relation{ordered: r.ordered})
		return
	}
	g.reach("add and drop")
	dropped, added := r.fields[0].name, field{g.name("c"), pick(g, kinds...)}
	value := g.field(leaves("r", r.fields), added.kind, 3)
	g.add(object{"r": r.name, "w": object{"drop": dropped, "add": object{added.name: value.text}}}, relation{
		query:  fmt.Sprintf("SELECT * EXCLUDE (%s), %s AS %s FROM %s r", dropped, value.sql, added.name, r.name),
		fields: slices.Concat(r.fields[1:], []field{added}), ordered: r.ordered,
	})
}

func (g *generator) lookup() {
	// One side is an input, which has every type and keeps the result small.
	r, l := g.source(), g.tables[g.IntN(2)]
	if g.IntN(2) == 0 {
		r, l = l, r
	}
	l.lookedUp = true
	on, conditions := []any{}, []string{"true"}
	for range pick(g, 1, 1, 1, 2) {
		a := pick(g, where(r.fields, func(a field) bool {
			return slices.ContainsFunc(l.fields, func(b field) bool { return a.kind == b.kind })
		})...)
		b := pick(g, where(l.fields, func(b field) bool { return a.kind == b.kind })...)
		on, conditions = append(on, object{a.name: b.name}), append(conditions, "r."+a.name+" = l."+b.name)
	}
	join := pick(g, "inner", "left", "full", "semi", "anti", "grouped inner", "grouped left")
	joinType, grouped := strings.CutPrefix(join, "grouped ")
	settings := object{"table": l.name, "on": on, "join_type": joinType, "group": grouped}
	both := slices.Concat(leaves("r", r.fields), leaves("l", l.fields))
	if g.IntN(2) == 0 {
		filter := g.term(both, "bool", 2)
		settings["filter"], conditions, join = filter.text, append(conditions, filter.sql), join+" with a filter"
	}
	g.reach(join)
	node, condition := object{"r": r.name, "l": settings}, strings.Join(conditions, " AND ")
	from := fmt.Sprintf("%s r %s JOIN %s l ON %s", r.name, joinType, l.name, condition)
	switch w := newWriter("r.a_id", "r.a_id"); {
	case grouped:
		keys := []string{"r.a_id"}
		for _, t := range leaves("r", r.fields) {
			keys = append(keys, t.sql)
		}
		last := g.aggregate(w, leaves("r", r.fields), both, l.ordered, strings.NewReplacer("$in", "l.a_id IS NOT NULL", "$id", "l.a_id"))
		g.finish(node, w, from+" GROUP BY "+strings.Join(keys, ","), relation{last: last})
	case joinType == "semi" || joinType == "anti":
		g.finish(node, g.writeSome(w, leaves("r", r.fields)), from, relation{})
	default:
		w = newWriter("'(' + (r.a_id ?? '') + ' ' + (l.a_id ?? '') + ')'", "concat('(', r.a_id, ' ', l.a_id, ')')")
		both = append(both, term{"bool", "r.matched", "(r.a_id IS NOT NULL)"}, term{"bool", "l.matched", "(l.a_id IS NOT NULL)"})
		g.finish(node, g.writeSome(w, both), from, relation{last: !slices.Contains(g.tables[:2], r) || !slices.Contains(g.tables[:2], l)})
	}
}

// aggregate writes aggregates over the rows, and expressions of them and the keys. It reports whether any is inexact.
func (g *generator) aggregate(w *writer, keys, rows []term, ordered bool, group *strings.Replacer) (inexact bool) {
	among := aggregates
	if ordered {
		among = slices.Concat(aggregates, orderedAggregates)
	}
	write := func(f form) term {
		t := g.fill(f, pick(g, kinds...), func(kind string) term { return g.term(rows, kind, g.IntN(2)) })
		t.sql = group.Replace(t.sql)
		g.write(w, t)
		return t
	}
	for range 6 {
		keys = append(keys, write(pick(g, among...)))
	}
	g.write(w, g.term(keys, pick(g, keys...).kind, 2))
	if inexact = g.IntN(2) == 0; inexact {
		write(pick(g, inexactAggregates...))
	}
	return inexact
}

func (g *generator) someFields(r *relation, counts ...int) []string {
	names := []string{}
	for _, i := range g.Perm(len(r.fields))[:min(pick(g, counts...), len(r.fields))] {
		names = append(names, r.fields[i].name)
	}
	return names
}

func (g *generator) groupBy() {
	r := g.source()
	keys := g.someFields(r, 0, 1, 1, 1, 2, 2)
	g.reach(fmt.Sprint("group_by ", len(keys)))
	w := newWriter("min(r.a_id) ?? 'none'", "coalesce(min(r.a_id), 'none')")
	var keyFields []field
	for _, key := range keys {
		keyFields = append(keyFields, r.fields[slices.IndexFunc(r.fields, func(f field) bool { return f.name == key })])
		w.list = append(w.list, key)
	}
	w.fields = slices.Clone(keyFields)
	last := g.aggregate(w, leaves("r", keyFields), leaves("r", r.fields), r.ordered, strings.NewReplacer("$in", "true", "$id", "r.a_id"))
	g.finish(object{"r": r.name, "p": object{"group_by": keys}}, w, r.name+" r GROUP BY ("+strings.Join(keys, ",")+")", relation{last: last})
}

// order returns some fields to sort by, in both languages.
func (g *generator) order(r *relation) (text, sql []string) {
	for _, name := range g.someFields(r, 1, 2) {
		direction := pick(g, "asc", "desc")
		text, sql = append(text, name+"("+direction+")"), append(sql, name+" "+direction+" NULLS LAST")
	}
	return text, sql
}

func partition(keys []string) string {
	return "PARTITION BY " + strings.Join(append([]string{"1"}, keys...), ",")
}

func (g *generator) distinct() {
	r := g.source()
	keys, keep, order := g.someFields(r, 1, 1, 2), pick(g, "first", "last", "in order"), "a_id"
	if !r.ordered {
		keep = "in order"
	}
	g.reach("distinct " + keep)
	switch keep {
	case "last":
		order = "a_id DESC"
	case "in order":
		text, sql := g.order(r)
		if keep, order = strings.Join(text, ","), strings.Join(sql, ",")+",a_id"; !r.ordered {
			keep += ",a_id"
		}
	}
	query := fmt.Sprintf("FROM %s QUALIFY row_number() OVER (%s ORDER BY %s)", r.name, partition(keys), order)
	kept := g.add(object{"r": r.name, "p": object{"distinct": keys, "keep": keep}}, relation{query: query + " = 1", fields: r.fields})
	g.tables = append(g.tables, &relation{name: kept.name + ".dropped", query: query + " > 1", fields: r.fields, last: true})
}

func (g *generator) union() {
	a, b := g.source(), g.source()
	if a == b {
		return
	}
	g.reach("union")
	w := newWriter("r.origin + r.a_id", "r.origin || r.a_id")
	from := fmt.Sprintf("(SELECT *, '%s' AS origin FROM %[1]s UNION ALL BY NAME SELECT *, '%s' AS origin FROM %[2]s) r", a.name, b.name)
	g.finish(object{"r": object{"tables": []string{a.name, b.name}, "source": "origin"}},
		g.writeSome(w, leaves("r", slices.Concat(a.fields, b.fields))), from, relation{ordered: a.ordered && b.ordered && a.name < b.name})
}

// Ranks tie, so they need no order among equal rows. The other functions take the input's.
var (
	ranks         = []form{{"int", "rank()", "rank() OVER tied"}, {"int", "dense_rank()", "dense_rank() OVER tied"}}
	rowByRowForms = []form{
		{"int", "row_number()", "row_number() OVER untied"},
		{"T", "lag(<T>)", "lag($1) OVER untied"},
		{"T", "lag(<T>, 3)", "lag($1, 3) OVER untied"},
		{"T", "lead(<T>, 2)", "lead($1, 2) OVER untied"},
		{"int", "running_sum(<int>)", "sum($1) OVER untied"},
		{"decimal2", "running_sum(<decimal2>)", "sum($1) OVER untied"},
		{"decimal2", "running_sum(<decimal2> * 1.19)", "round(sum($1 * 1.19) OVER untied, 2)"},
		{"float", "running_sum(<float>)", "sum($1) OVER untied"},
	}
)

func (g *generator) window() {
	r := g.source()
	keys, among := g.someFields(r, 0, 1, 1, 2), slices.Concat(ranks, rowByRowForms)
	text, sql := g.order(r)
	if !r.ordered {
		text, sql = append(text, "a_id"), append(sql, "a_id")
	}
	added := &writer{settings: object{}, list: []string{"*"}}
	for range 4 {
		function, argument := pick(g, among...), g.field
		if strings.HasPrefix(function.text, "running_sum") {
			argument = g.term // Its terms are not stored, and so not rounded.
		}
		g.write(added, g.fill(function, pick(g, kinds...), func(kind string) term {
			return argument(leaves("r", r.fields), kind, g.IntN(2))
		}))
	}
	query := fmt.Sprintf("SELECT %s FROM %s r WINDOW tied AS (%s ORDER BY %s), untied AS (%[3]s ORDER BY %[4]s, a_id)",
		strings.Join(added.list, ","), r.name, partition(keys), strings.Join(sql, ","))
	g.add(object{"r": r.name, "p": object{"window": added.settings, "partition_by": keys, "order_by": text}},
		relation{query: query, fields: slices.Concat(r.fields, added.fields)})
}

func (g *generator) tag() {
	r := g.source()
	tag, rules, cases := field{g.name("c"), "string"}, [][]string{}, ""
	settings, from := object{"tag": tag.name}, leaves("r", r.fields)
	of, style := g.term(from, "string", 1), pick(g, "patterns", "conditions")
	g.reach("tag by " + style)
	for range 1 + g.IntN(4) {
		name, rule := pick(g, "x", "y", "z"), g.term(from, "bool", 2)
		if style == "patterns" {
			settings["of"], rule.text = of.text, pick(g, "^a", "(?i)ab", "^$", "b-c|Zo", "room$", "[0-9]")
			rule.sql = fmt.Sprintf("regexp_matches(%s, '%s')", of.sql, rule.text)
		}
		rules, cases = append(rules, []string{name, rule.text}), cases+fmt.Sprintf(" WHEN %s THEN '%s'", rule.sql, name)
	}
	if settings["first_match"] = rules; g.IntN(2) == 0 {
		settings["else"], cases = "other", cases+" ELSE 'other'"
	}
	g.add(object{"r": r.name, "p": settings}, relation{
		query:  fmt.Sprintf("SELECT *, CASE%s END AS %s FROM %s r", cases, tag.name, r.name),
		fields: slices.Concat(r.fields, []field{tag}), ordered: r.ordered,
	})
}
