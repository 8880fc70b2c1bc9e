package model

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

type object = map[string]any

// modelTable is what a node should write. Its name is the node's too.
type modelTable struct {
	name    string
	fields  []field
	rows    []row
	indexes object
}

// generator builds a script and, alongside, what it should give.
type generator struct {
	*rand.Rand
	nodes  object
	inputs map[string]string
	tables []*modelTable
	// files holds the records of each output.
	files map[string][][]string
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func generate(seed uint64) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), nodes: object{}, inputs: map[string]string{}, files: map[string][][]string{}}
	g.addFileReader()
	g.addFileReader()
	for range 4 {
		pick(g, g.addTransform, g.addTags, g.addDistinct, g.addLookup, g.addLookup, g.addLookup)()
	}
	g.addFileWriter()
	return g
}

// input picks a table small enough for nested loops.
func (g *generator) input() *modelTable {
	for {
		if t := pick(g, g.tables...); len(t.rows) <= 1500 {
			return t
		}
	}
}

// writer is a table's w under construction.
type writer struct {
	*modelTable
	settings object
	formulas []formula
	defaults []any
	having   formula
}

func (g *generator) newWriter(node object, from visible) *writer {
	name := fmt.Sprint("t", len(g.tables))
	w := &writer{modelTable: &modelTable{name: name, indexes: object{}}, having: constant("", true)}
	w.settings = object{"name": name, "fields": object{}, "indexes": w.indexes}
	for _, kind := range slices.Concat([]string{"int", "string"}, []string{pick(g, kinds...), pick(g, kinds...)}) {
		g.addField(w, field{kind: kind}, g.formula(kind, from))
	}
	node["w"], g.nodes[name], g.tables = w.settings, node, append(g.tables, w.modelTable)
	return w
}

func (g *generator) addField(w *writer, f field, value formula) {
	f.name = fmt.Sprint("f", len(w.fields))
	settings, fallback := object{"expression": value.text, "type": f.kind}, zero(f.kind)
	if g.IntN(2) == 0 {
		if fallback = g.value(f.kind); f.kind == "string" {
			fallback = strings.TrimSpace(fallback.(string))
		}
		settings["default_value"] = text(fallback)
	}
	w.settings["fields"].(object)[f.name] = settings
	w.fields, w.formulas, w.defaults = append(w.fields, f), append(w.formulas, value), append(w.defaults, fallback)
}

func (g *generator) maybeHaving(w *writer) {
	if g.IntN(4) == 0 {
		w.having = g.condition(visible{"w": w.fields})
		w.settings["having"] = w.having.text
	}
}

// add computes and keeps a row. A formula that gives nil takes the field's default.
func (w *writer) add(s scope) {
	computed := row{}
	for i, f := range w.fields {
		if computed[f.name] = w.defaults[i]; s["l"] != nil || !readsRight.MatchString(w.formulas[i].text) {
			if value := w.formulas[i].value(s); value != nil {
				computed[f.name] = value
			}
		}
	}
	if w.having.value(scope{"w": computed}).(bool) {
		w.rows = append(w.rows, computed)
	}
}

var readsRight = regexp.MustCompile(`\bl\.f`)

func (g *generator) addFileReader() {
	columns, fields, header := object{}, []field{}, []string{}
	for _, kind := range kinds {
		settings := object{"col_hdr": kind}
		if kind == "datetime" {
			settings["col_format"] = timeLayout
		}
		columns["c_"+kind] = object{"col_type": kind, "csv": settings}
		fields, header = append(fields, field{name: "c_" + kind, kind: kind}), append(header, kind)
	}
	reader := object{"columns": columns, "csv": object{"first_data_line_idx": 1}}
	w := g.newWriter(object{"type": "file_table", "r": reader}, visible{"r": fields})
	g.maybeHaving(w)
	var urls []string
	for file := range 1 + g.IntN(3) {
		records := [][]string{header}
		for range g.IntN(pick(g, 2, 40, 200)) {
			values, record := row{}, []string{}
			for _, f := range fields {
				values[f.name] = g.value(f.kind)
				record = append(record, text(values[f.name]))
			}
			records = append(records, record)
			w.add(scope{"r": values})
		}
		var content strings.Builder
		_ = csv.NewWriter(&content).WriteAll(records)
		urls = append(urls, fmt.Sprintf("%s_%d.csv", w.name, file))
		g.inputs[urls[file]] = content.String()
	}
	reader["urls"] = urls
}

func (g *generator) addTransform() {
	input := g.input()
	w := g.newWriter(object{"type": "table_table", "r": object{"table": input.name}}, visible{"r": input.fields})
	g.maybeHaving(w)
	for _, r := range input.rows {
		w.add(scope{"r": r})
	}
}

// addDistinct keys on every field, so that it does not matter which row is first.
func (g *generator) addDistinct() {
	input := g.input()
	w := g.newWriter(object{"type": "distinct_table", "rerun_policy": "fail", "r": object{"table": input.name}}, visible{"r": input.fields})
	w.indexes["idx_distinct_"+w.name] = "unique(f3,f1,f0,f2)"
	for _, r := range input.rows {
		w.add(scope{"r": r})
	}
	seen := map[string]bool{}
	w.rows = slices.DeleteFunc(w.rows, func(r row) bool {
		key := fmt.Sprintf("%q", w.exactTexts(r))
		defer func() { seen[key] = true }()
		return seen[key]
	})
}

func (g *generator) addTags() {
	input, texts, criteria := g.input(), object{}, map[string]formula{}
	for i := range 1 + g.IntN(4) {
		tag := fmt.Sprint("tag", i)
		criteria[tag] = g.condition(visible{"r": input.fields})
		texts[tag] = criteria[tag].text
	}
	w := g.newWriter(object{
		"type": "table_custom_tfm_table", "custom_proc_type": "tag_and_denormalize",
		"r": object{"table": input.name}, "p": object{"tag_field_name": "tag", "tag_criteria": texts},
	}, visible{"r": input.fields, "p": {{name: "tag", kind: "string"}}})
	g.maybeHaving(w)
	for _, r := range input.rows {
		for tag, criterion := range criteria {
			if criterion.value(scope{"r": r}).(bool) {
				w.add(scope{"r": r, "p": row{"tag": tag}})
			}
		}
	}
}

func (g *generator) addLookup() {
	lefts, rights := g.input(), g.input()
	// Every table may be too large, so the search is bounded.
	for tries := 0; len(lefts.rows)*len(rights.rows) > 100_000 && tries < 100; tries++ {
		lefts, rights = g.input(), g.input()
	}
	key, ignoreCase := pick(g, []string{"f0"}, []string{"f1"}, []string{"f1", "f0"}), g.IntN(3) == 0
	components := strings.Join(key, ",")
	if ignoreCase {
		components = strings.Replace(components, "f1", "f1(ignore_case,desc)", 1)
	}
	index := fmt.Sprint("idx_", len(g.tables))
	rights.indexes[index] = "non_unique(" + components + ")"
	grouped, keepUnmatched, filter := g.IntN(2) == 0, g.IntN(2) == 0, constant("", true)
	if g.IntN(3) == 0 {
		filter = g.condition(visible{"l": rights.fields})
	}
	node := object{"type": "table_lookup_table", "r": object{"table": lefts.name}, "l": object{
		"index_name": index, "join_on": "r." + strings.Join(key, ", r."), "group": grouped, "filter": filter.text,
		"join_type": map[bool]string{false: "inner", true: "left"}[keepUnmatched],
	}}
	var matches []scope
	w := g.lookupWriter(node, grouped, lefts, rights, &matches)
	for _, r := range lefts.rows {
		matches = nil
		for _, l := range rights.rows {
			differs := slices.ContainsFunc(key, func(name string) bool {
				return r[name] != l[name] && (!ignoreCase || !strings.EqualFold(text(r[name]), text(l[name])))
			})
			if pair := (scope{"r": r, "l": l}); !differs && filter.value(pair).(bool) {
				matches = append(matches, pair)
			}
		}
		switch {
		case len(matches) == 0 && keepUnmatched:
			w.add(scope{"r": r})
		case len(matches) > 0 && grouped:
			w.add(matches[0])
		default:
			for _, pair := range matches {
				w.add(pair)
			}
		}
	}
}

// lookupWriter returns a writer whose aggregates work on whatever matches holds when a row is added.
func (g *generator) lookupWriter(node object, grouped bool, lefts, rights *modelTable, matches *[]scope) *writer {
	both := visible{"r": lefts.fields, "l": rights.fields}
	if !grouped {
		w := g.newWriter(node, both)
		g.maybeHaving(w)
		return w
	}
	w, from := g.newWriter(node, visible{"r": lefts.fields}), pick(g, both, visible{"l": rights.fields})
	for range 1 + g.IntN(4) {
		a := g.aggregate(from)
		g.addField(w, field{kind: a.kind, loose: a.loose}, formula{a.text, func(scope) any {
			if len(*matches) == 0 {
				return nil
			}
			return a.value(*matches)
		}})
	}
	g.maybeHaving(w)
	return w
}

// addFileWriter sorts by every column, so that the file's order is defined.
func (g *generator) addFileWriter() {
	input := g.input()
	var formulas []formula
	var columns []object
	var order []string
	var fields []field
	directions, header := []int{}, []string{}
	for i := range 3 {
		f := field{name: fmt.Sprint("c", i), kind: pick(g, "int", "decimal2", "string", "bool")}
		formulas, directions = append(formulas, g.formula(f.kind, visible{"r": input.fields})), append(directions, pick(g, 1, -1))
		columns = append(columns, object{"name": f.name, "type": f.kind, "expression": formulas[i].text, "csv": object{"header": f.name, "format": "%v"}})
		order = append(order, f.name+map[int]string{1: "", -1: "(desc)"}[directions[i]])
		fields, header = append(fields, f), append(header, f.name)
	}
	having, limit := pick(g, constant("", true), g.condition(visible{"w": fields})), pick(g, 1, 25, 1_000_000, 1_000_000)
	g.nodes["file"] = object{"type": "table_file", "r": object{"table": input.name}, "w": object{
		"url_template": "out.csv", "columns": columns, "having": having.text, "top": object{"order": strings.Join(order, ","), "limit": limit},
	}}
	var rows [][]any
	for _, r := range input.rows {
		values := []any{formulas[0].value(scope{"r": r}), formulas[1].value(scope{"r": r}), formulas[2].value(scope{"r": r})}
		if having.value(scope{"w": row{"c0": values[0], "c1": values[1], "c2": values[2]}}).(bool) {
			rows = append(rows, values)
		}
	}
	slices.SortFunc(rows, func(a, b []any) int {
		for i := range a {
			if order := compare(a[i], b[i]); order != 0 {
				return order * directions[i]
			}
		}
		return 0
	})
	g.files["out.csv"] = [][]string{header}
	for _, values := range rows[:min(limit, len(rows))] {
		g.files["out.csv"] = append(g.files["out.csv"], []string{text(values[0]), text(values[1]), text(values[2])})
	}
}
