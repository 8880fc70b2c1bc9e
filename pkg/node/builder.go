package node

import (
	"errors"
	"fmt"
	"hash"
	"maps"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/internal/suggest"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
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

// Column returns the position of a named column, or -1 if the name is absent or a mistake.
func (b *Builder) Column(name script.Text, schema column.Schema) int {
	if !name.Present() || schema == nil {
		return -1
	}
	position := schema.Index(name.Value)
	if position < 0 {
		b.unknownField(name, schema.Names())
	}
	return position
}

func (b *Builder) unknownField(name script.Text, fields []string) {
	b.Errorf(name.Span, "unknown field %q", name.Value).Hint = Choices(name.Value, "The fields are", fields)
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
