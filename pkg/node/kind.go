package node

import (
	"maps"
	"reflect"
	"slices"

	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Kind is a type of node that scripts can use.
type Kind struct {
	// Name is what a script writes as type, or as custom_proc_type.
	Name    string
	Summary string
	// Settings is the struct whose tags declare the kind's keys; see script.Decode.
	Settings reflect.Type
	Examples []Example

	build func(*Builder) Node
}

// Example is a whole script that shows a kind at work. It appears in the reference, and runs as a test.
type Example struct {
	Title string
	// Script is YAML.
	Script string
	// Inputs and Files are the files read and written, by relative path. Tables holds CSV by table name.
	Inputs, Tables, Files map[string]string
	// NeedsServer marks an example that only its kind's own tests can run, since it uses a database.
	NeedsServer bool
}

// WithExamples returns the kind with these examples too.
func (k Kind) WithExamples(examples ...Example) Kind {
	k.Examples = slices.Concat(k.Examples, examples)
	return k
}

// Define declares a kind. Its build function gets the node's decoded settings,
// and reports mistakes to the builder. It is called even if decoding found some,
// so that a script's mistakes come out together; its Node is then never used.
func Define[Settings any](name, summary string, build func(*Builder, *Settings) Node) Kind {
	return Kind{
		Name: name, Summary: summary, Settings: reflect.TypeFor[Settings](),
		build: func(builder *Builder) Node {
			var settings Settings
			script.Decode(builder.Node.Settings, &settings, builder.Reporter)
			return build(builder, &settings)
		},
	}
}

// Registry is the node kinds and expression functions that scripts can use. It is immutable.
type Registry struct {
	kinds     map[string]Kind
	functions *expression.Functions
}

// NewRegistry returns a registry of the given kinds and the built-in functions.
func NewRegistry(kinds ...Kind) *Registry {
	return (&Registry{kinds: map[string]Kind{}, functions: expression.Builtin()}).With(kinds...)
}

// With returns a registry that has these kinds too, in place of any of the same name.
func (r *Registry) With(kinds ...Kind) *Registry {
	extended := &Registry{kinds: maps.Clone(r.kinds), functions: r.functions}
	for _, kind := range kinds {
		extended.kinds[kind.Name] = kind
	}
	return extended
}

// WithFunctions returns a registry that has these functions too.
func (r *Registry) WithFunctions(functions ...expression.Function) *Registry {
	return &Registry{kinds: r.kinds, functions: r.functions.With(functions...)}
}

// Functions returns those that expressions can call.
func (r *Registry) Functions() *expression.Functions { return r.functions }

// Names returns the kinds' names, sorted.
func (r *Registry) Names() []string { return slices.Sorted(maps.Keys(r.kinds)) }

// Kind returns the kind of that name.
func (r *Registry) Kind(name string) (Kind, bool) {
	kind, found := r.kinds[name]
	return kind, found
}
