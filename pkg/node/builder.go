package node

import (
	"errors"
	"fmt"
	"go/token"
	"hash"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/runnel-etl/runnel/internal/suggest"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Builder helps a kind to compile one node. Its methods report mistakes and
// then return a nil or zero value, which its other methods accept in silence.
type Builder struct {
	Node *script.Node
	*script.Reporter

	program  *Program
	options  Options
	compiled *Compiled
	digest   hash.Hash
	// lasting is set for what is compiled once and used for months; see NewLastingBuilder.
	lasting bool
}

// DependOn adds values to the node's fingerprint. Its settings, inputs and
// attachments are there already; a kind adds anything else that changes its result.
func (b *Builder) DependOn(values ...any) {
	for _, value := range values {
		text := fmt.Sprint(value)
		fmt.Fprintf(b.digest, "%d:%s", len(text), text)
	}
}

// producer returns the node that writes one of this node's inputs, if that is known.
func (b *Builder) producer(input int) *Compiled {
	if input >= len(b.Node.Inputs) || b.Node.Inputs[input].Node == nil {
		return nil
	}
	return b.program.nodes[b.Node.Inputs[input].Node.Name]
}

// Input returns one of the node's inputs, under the alias that expressions use
// for it. Its schema is nil if a mistake elsewhere has left it unknown.
func (b *Builder) Input(input int, alias string) expression.Input {
	producer := b.producer(input)
	if producer == nil {
		return expression.Input{Alias: alias}
	}
	read := b.Node.Inputs[input]
	schema := producer.SchemaOf(read.Side)
	if schema == nil && producer.Schema != nil {
		mistake := b.Errorf(read.Span, "the table %q has no side table %q", read.Table, read.Side)
		if len(producer.Sides) > 0 {
			mistake.Hint = Choices(read.Side, "It has", slices.Sorted(maps.Keys(producer.Sides)))
		}
	}
	if !read.Reference {
		b.DependOn(schema)
	}
	return expression.Input{Alias: alias, Schema: schema}
}

// InputKey returns the key of the index through which an input is looked up.
func (b *Builder) InputKey(input int) column.Key {
	producer := b.producer(input)
	if producer == nil {
		return nil
	}
	key := producer.indexes[b.Node.Inputs[input].Index].Key
	b.DependOn(key)
	return key
}

// Scope returns a scope in which to compile expressions over the given inputs.
func (b *Builder) Scope(inputs ...expression.Input) expression.Scope {
	b.compiled.noteAliases(inputs)
	return expression.Scope{
		Inputs: inputs, Functions: b.options.Registry.functions, Now: b.options.Now, Constants: b.program.Script.Constants,
		ExactLiterals: b.Node.Short, NullAggregates: b.Node.Short,
	}
}

// known reports whether expressions can be checked: with an input unknown,
// every use of it would add noise to the one real mistake.
func known(scope expression.Scope) bool {
	for _, input := range scope.Inputs {
		if input.Schema == nil {
			return false
		}
	}
	return true
}

// Compile compiles an expression that must have the given type, if that is valid.
func (b *Builder) Compile(text script.Text, scope expression.Scope, want column.Type) *expression.Expression {
	if !text.Present() || !known(scope) {
		return nil
	}
	text, scope = wholeColumn(text.AsExpression(), scope)
	compiled, err := expression.Compile(text.Value, scope)
	if err != nil {
		b.Expression(text, err)
		return nil
	}
	b.checkResult(text, compiled, want)
	return compiled
}

// wholeColumn lets a text that is just alias.name stand for that column even if
// the name is no identifier, as a file's headers often are not.
func wholeColumn(text script.Text, scope expression.Scope) (script.Text, expression.Scope) {
	const standIn = "_column_"
	alias, name, _ := strings.Cut(text.Value, ".")
	for i, input := range scope.Inputs {
		if input.Alias != alias || token.IsIdentifier(name) {
			continue
		}
		if position := input.Schema.Index(name); position >= 0 {
			scope.Inputs = slices.Clone(scope.Inputs)
			scope.Inputs[i].Schema = slices.Clone(input.Schema)
			scope.Inputs[i].Schema[position].Name, text.Value = standIn, alias+"."+standIn
		}
	}
	return text, scope
}

// Condition compiles a bool expression. A blank one gives nil, which means true.
func (b *Builder) Condition(text script.Text, scope expression.Scope) *expression.Expression {
	if strings.TrimSpace(text.Value) == "" {
		return nil
	}
	return b.Compile(text, scope, column.Bool)
}

// typed is an expression or an aggregate.
type typed interface {
	Type() column.Type
	UsesNow() bool
	Constants() []string
}

func (b *Builder) checkResult(text script.Text, compiled typed, want column.Type) {
	if compiled.UsesNow() && b.lasting {
		b.Errorf(text.Span, "time.Now() would stand still here").Hint = "declare a parameter such as now: {type: datetime, default: now}"
	} else if compiled.UsesNow() {
		b.DependOn(b.options.Now.UnixNano())
	}
	for _, name := range compiled.Constants() {
		if value, isParameter := b.program.Script.Constants[name]; isParameter {
			b.DependOn(name, reflect.TypeOf(value), value) // The int 5 divides otherwise than the float.
		}
	}
	got := compiled.Type()
	if !got.Valid() || !want.Valid() || got.Kind == want.Kind && (got.DateOnly || !want.DateOnly) {
		return
	}
	mistake := b.Errorf(text.Span, "the expression gives %s, but %s is needed", got, want)
	if want.Kind != column.KindBool && want.Kind != column.KindDatetime && got.Kind != column.KindDatetime {
		mistake.Hint = fmt.Sprintf("nothing is converted implicitly: write %s(…) around it", want.NotNull())
	}
}

var typeNames = []string{"string", "bool", "int", "float", "decimal2", "datetime", "date"}

// Type reads the name of a type, such as int, date? or decimal4.
func (b *Builder) Type(name script.Text) column.Type {
	parsed, err := column.ParseType(name.Value)
	if err != nil && name.Present() {
		b.Errorf(name.Span, "unknown type %q", name.Value).Hint = Choices(name.Value, "The types are", typeNames) +
			". A decimal may have 0 to 18 places, and a final ? allows null"
	}
	return parsed
}

// Choices returns a hint that suggests one of names, and lists them.
func Choices(word, introduction string, names []string) string {
	const most = 30
	list := strings.Join(names[:min(len(names), most)], ", ")
	if len(names) > most {
		list += ", …"
	}
	return strings.TrimSpace(suggest.Hint(word, names) + " " + introduction + ": " + list)
}

// Key reads a list of components over a schema.
func (b *Builder) Key(text script.Text, schema column.Schema) column.Key {
	return b.parseKey(text.Value, text.Span, schema)
}

func (b *Builder) parseKey(components string, at script.Span, schema column.Schema) column.Key {
	key, err := column.ParseKey(components, schema)
	if err == nil {
		return key
	}
	mistake := b.Errorf(at, "%v", err)
	if unknown, is := errors.AsType[*column.UnknownFieldError](err); is {
		mistake.Hint = Choices(unknown.Name, "The fields are", schema.Names())
	}
	return nil
}

func (b *Builder) resolve(text script.Text) string {
	if !text.Present() {
		return ""
	}
	b.program.URLSpans = append(b.program.URLSpans, text.Span)
	url, err := location.Resolve(b.program.Script.Source.Directory, text.Value)
	if err != nil {
		b.Errorf(text.Span, "%v", err)
	}
	return url
}

// URL resolves the URL of a data file that the node reads.
func (b *Builder) URL(text script.Text) string {
	url := b.resolve(text)
	b.compiled.URLs = append(b.compiled.URLs, url)
	return url
}

// Destination resolves the URL, or the template for the URLs, that the node writes.
func (b *Builder) Destination(text script.Text) string {
	url := b.URL(text)
	if url != "" {
		if err := location.Writable(url); err != nil {
			b.Errorf(text.Span, "%v", err)
		}
	}
	b.compiled.Destination = url
	return url
}

// Attachment returns the text of a file that is part of the script, such as
// code or criteria. A run stores it, so later edits cannot reach that run.
func (b *Builder) Attachment(text script.Text) (content string, found bool) {
	url, source := b.resolve(text), b.program.Script.Source
	if url == "" {
		return "", false
	}
	if content, found = source.Attachments[url]; !found {
		fetched, err := b.fetch(url)
		if err != nil {
			b.Errorf(text.Span, "%v", err)
			return "", false
		}
		if source.Attachments == nil {
			source.Attachments = map[string]string{}
		}
		content = strings.TrimPrefix(string(fetched), "\uFEFF")
		source.Attachments[url] = content
	}
	b.DependOn(content)
	return content, true
}

func (b *Builder) fetch(url string) ([]byte, error) {
	if b.options.Fetch == nil {
		return nil, fmt.Errorf("%s was not stored with the script", url)
	}
	content, err := b.options.Fetch(url)
	if err == nil && !utf8.Valid(content) {
		return nil, fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", url)
	}
	return content, err
}
