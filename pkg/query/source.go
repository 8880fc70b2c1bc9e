package query

import (
	"fmt"
	"go/token"
	"slices"

	"github.com/runnel-etl/runnel/internal/model"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/lookup"
	"github.com/runnel-etl/runnel/pkg/script"
)

// The types of join.
const (
	leftJoin  = "left"
	innerJoin = "inner"
	semiJoin  = "semi"
	antiJoin  = "anti"
)

// shape is what compiling needs to know of a dataset.
type shape struct {
	dataset.Shape
	// model is what the dataset holds, if it has been loaded as one.
	model *model.Model
}

// source is a compiled r or l: which rows of an index go with each row so far.
type source struct {
	dataset, index string
	schema         column.Schema
	key            column.Key
	joinType       string
	// equal gives the key's first components. The next one has a prefix or lies between the limits, if any is set.
	equal     []*expression.Expression
	prefix    *expression.Expression
	low, high limit
	condition *expression.Expression
	// read lists the stored columns that expressions use, and cached those and the key's.
	read, cached []int
	// layout tells apart, in the cache, different decodings of one chunk.
	layout string
}

// limit is one end of a range.
type limit struct {
	value     *expression.Expression
	inclusive bool
}

// includes reports whether the range has the value that this end was rounded to.
// The true end lies further into the range if inward is positive, and further out if it is negative.
func (l limit) includes(inward int) bool { return inward < 0 || inward == 0 && l.inclusive }

func (p *plan) checkAlias(b *node.Builder, alias script.Text) {
	taken := slices.ContainsFunc(p.inputs, func(input expression.Input) bool { return input.Alias == alias.Value })
	if taken || !token.IsIdentifier(alias.Value) || slices.Contains([]string{modelAlias, "p", "w", "time"}, alias.Value) {
		b.Errorf(alias.Span, "a lookup cannot be called %q", alias.Value).Hint = `give each lookup a short name of its own, as in "as": "owner"`
	}
}

func findShape(b *node.Builder, name script.Text, shapes map[string]*shape) *shape {
	if err := dataset.CheckName(name.Value); err != nil && name.Present() {
		b.Errorf(name.Span, "%v", err)
	} else if shapes[name.Value] == nil && name.Present() {
		b.Warnf(name.Span, "the dataset %q does not exist yet, so the query's expressions are not checked", name.Value).Hint =
			"before publishing, run the script that writes it; a run with no rows will do"
	}
	return shapes[name.Value]
}

func (p *plan) addSource(b *node.Builder, given *lookupSettings, shapes map[string]*shape) {
	s, own := &source{dataset: given.Dataset.Value, joinType: given.JoinType}, expression.Input{Alias: given.Alias.Value}
	if shape := findShape(b, given.Dataset, shapes); shape != nil {
		s.schema, own.Schema = shape.Schema, shape.Schema
		s.chooseIndex(b, &given.indexSettings, shape)
	}
	if s.key != nil && p.known() {
		s.setBounds(b, given, p.inputs, own)
	}
	s.condition = b.Condition(given.Filter, b.Scope(append(slices.Clip(p.inputs), own)...))
	switch {
	case len(p.sources) == 0 || own.Schema == nil:
	case s.sifts():
		own.Schema = column.Schema{}
	default:
		own.Schema = lookup.Padded(own.Schema, s.joinType == leftJoin)
	}
	p.sources, p.inputs = append(p.sources, s), append(p.inputs, own)
}

// sifts reports whether the source only chooses among the rows so far, and shows none of its own.
func (s *source) sifts() bool { return s.joinType == semiJoin || s.joinType == antiJoin }

func (s *source) chooseIndex(b *node.Builder, given *indexSettings, found *shape) {
	var names []string
	for _, index := range found.Indexes {
		names = append(names, index.Name)
	}
	if s.index = given.Index.Value; s.index == "" && len(names) == 1 {
		s.index = names[0]
	}
	switch place := slices.Index(names, s.index); {
	case place >= 0:
		s.key = found.Indexes[place].Key
	case len(names) == 0:
		b.Errorf(given.Dataset.Span, "the dataset %q has no index", s.dataset).Hint = `declare one in "indexes" of the node that writes it`
	case s.index == "":
		b.Errorf(given.Dataset.Span, `the dataset %q has several indexes, so "index" is needed`, s.dataset).Hint = node.Choices("", "It has", names)
	default:
		b.Errorf(given.Index.Span, "the dataset %q has no index %q", s.dataset, s.index).Hint = node.Choices(s.index, "It has", names)
	}
}

func (s *source) setBounds(b *node.Builder, given *lookupSettings, before []expression.Input, own expression.Input) {
	scope, equal := b.Scope(before...), given.Key
	switch {
	case given.On != nil && equal != nil:
		b.Errorf(given.On.Span, `give either "on" or "key"`)
	case given.On != nil:
		equal = s.keyOn(b, given.On, before[rowsInput], own)
	case equal == nil && len(before) > rowsInput && !given.bounded():
		b.Errorf(given.Span, `"on" is missing`).Hint = s.describeIndex()
	}
	for i, text := range equal {
		s.equal = append(s.equal, s.compileBound(b, text, scope, i))
	}
	for _, pair := range [][2]script.Text{{given.From, given.After}, {given.To, given.Before}} {
		if pair[0].Present() && pair[1].Present() {
			b.Errorf(pair[1].Span, "this end of the range is given twice").Hint = `"from" and "to" include their value, and "after" and "before" do not`
		}
	}
	next := len(equal)
	s.low = s.compileLimit(b, given.From, given.After, scope, next)
	s.high = s.compileLimit(b, given.To, given.Before, scope, next)
	if s.prefix = s.compileBound(b, given.Prefix, scope, next); s.prefix == nil {
		return
	}
	if component := s.key[next]; component.Type.Kind != column.KindString || component.Length > 0 {
		b.Errorf(given.Prefix.Span, "a prefix needs a string that is indexed whole, and the field %q is not one", s.schema[component.Column].Name)
	}
}

func (s *indexSettings) bounded() bool {
	return slices.ContainsFunc([]script.Text{s.Prefix, s.From, s.After, s.To, s.Before}, script.Text.Present)
}

func (s *source) compileLimit(b *node.Builder, inclusive, exclusive script.Text, scope expression.Scope, component int) limit {
	if inclusive.Present() {
		return limit{s.compileBound(b, inclusive, scope, component), true}
	}
	return limit{s.compileBound(b, exclusive, scope, component), false}
}

// compileBound compiles a value for one component of the key. A type that would have to be rounded is refused.
func (s *source) compileBound(b *node.Builder, text script.Text, scope expression.Scope, component int) *expression.Expression {
	if !text.Present() {
		return nil
	}
	if component >= len(s.key) {
		b.Errorf(text.Span, "the index has no field left for this").Hint = s.describeIndex()
		return nil
	}
	field := s.schema[s.key[component].Column]
	bound := b.Compile(text, scope, column.Type{})
	if bound == nil || !bound.Type().Valid() {
		return nil
	}
	if got := bound.Type(); got.Kind != field.Type.Kind || got.Scale > field.Type.Scale || field.Type.DateOnly && !got.DateOnly {
		b.Errorf(text.Span, "this is %s, but the index's field %q is %s", got, field.Name, field.Type).Hint =
			fmt.Sprintf("give the parameter that type, or write %s(…) around it. %s", field.Type.NotNull(), s.describeIndex())
		return nil
	}
	return bound
}

// keyOn reads "on" as a lookup node does, and returns the fields of r that it names, in the index's order.
func (s *source) keyOn(b *node.Builder, on *script.Value, rows, own expression.Input) (equal []script.Text) {
	left, right := lookup.KeysOn(b, on, rows, own)
	for i := 0; i < len(right) && !b.Failed(); i++ {
		place := -1
		if i < len(s.key) {
			place = slices.Index(right.Columns(), s.key[i].Column)
		}
		switch {
		case place < 0:
			b.Errorf(on.Span, `"on" must name the index's first fields`).Hint = s.describeIndex()
		case right[place].IgnoreCase && !s.key[i].IgnoreCase || right[place].Length > 0 && right[place].Length != s.key[i].Length:
			b.Errorf(on.Span, "keys compare as the index says, and it lacks this modifier").Hint = "add it to the dataset's index"
		default:
			equal = append(equal, script.Text{Value: rows.Alias + "." + rows.Schema[left[place].Column].Name, Span: on.Span})
		}
	}
	return equal
}

func (s *source) describeIndex() string {
	var names []string
	for _, position := range s.key.Columns() {
		names = append(names, s.schema[position].Name)
	}
	return node.Choices("", fmt.Sprintf("The index %q is by", s.index), names)
}

func (s *source) setColumns(uses []int) {
	s.read = slices.DeleteFunc(slices.Clone(uses), func(position int) bool { return position >= len(s.schema) })
	s.cached = node.Union(s.read, s.key.Columns())
	for _, position := range s.cached {
		s.layout += fmt.Sprintf("%d %s,", position, s.schema[position].Type)
	}
}
