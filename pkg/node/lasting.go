package node

import (
	"crypto/sha256"

	"github.com/runnel-etl/runnel/pkg/script"
)

// NewLastingBuilder returns a builder for a part of a script that no run
// executes, such as a query. It compiles expressions, keys and fields as for a
// short-form node, but refuses time.Now(), since no run's start gives it a value.
func NewLastingBuilder(loaded *script.Script, name script.Text, registry *Registry, reporter *script.Reporter) *Builder {
	owner := &script.Node{Name: name.Value, Span: name.Span, Short: true}
	reporter.Strict = true
	return &Builder{
		Node: owner, Reporter: reporter, lasting: true,
		program: &Program{Script: loaded}, options: Options{Registry: registry}, compiled: &Compiled{Node: owner}, digest: sha256.New(),
	}
}
