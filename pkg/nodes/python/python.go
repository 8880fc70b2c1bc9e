// Package python holds the node kind py_calc, which computes fields with users' Python functions.
//
// Formulas are checked and turned into Python loops when a script loads, which
// needs no interpreter. Rows then travel to a long-lived worker as binary
// columns, never as source text. A value arrives and returns exactly, or the
// node fails naming the field, the row and the value.
package python

import (
	"slices"
	"sync/atomic"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/python/internal/outline"
	"github.com/runnel-etl/runnel/pkg/nodes/python/internal/worker"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Options says how to run Python.
type Options = worker.Options

// Pool is the Python workers of one process. Its owner must close it.
type Pool struct {
	workers *worker.Pool
	// expected is set once a py_calc node has been compiled.
	expected atomic.Bool
}

// NewPool returns a pool, which has started nothing yet.
func NewPool(options Options) *Pool { return &Pool{workers: worker.NewPool(options)} }

// Prepare starts that many interpreters if a script has a py_calc node, so that they get ready while earlier nodes run.
func (p *Pool) Prepare(count int) {
	for i := 0; i < count && p.expected.Load(); i++ {
		p.workers.StartSpare()
	}
}

// Close ends the workers.
func (p *Pool) Close() { p.workers.Close() }

// Kind returns the node kind py_calc, running on a pool.
func Kind(pool *Pool) node.Kind {
	return node.Define("py_calc", "Computes fields with Python functions.",
		func(builder *node.Builder, settings *node.ProcessorSettings[settings]) node.Node {
			pool.expected.Store(true)
			return node.RowWise(builder, &settings.Writer, newProcessor(builder, &settings.Processor, pool))
		})
}

type settings struct {
	Code   []script.Text             `key:"python_code_urls" doc:"Python files, which run in order in one namespace."`
	Fields script.Map[fieldSettings] `key:"calculated_fields" required:"true" min:"1" doc:"The fields to compute, by name. The writer sees them as p."`
}

type fieldSettings struct {
	Expression script.Text `key:"expression" holds:"expression" required:"true" doc:"A field of r or p, or a call to a Python function."`
	Type       script.Text `key:"type" holds:"type" required:"true" doc:"The type to which the result is converted."`
	Columns    bool        `key:"columns" doc:"Passes each field as a list of many rows, and expects a list of the same length."`
}

// slowness is about how many ordinary expressions a Python call costs.
const slowness = 16

func newProcessor(builder *node.Builder, settings *settings, pool *Pool) *node.Processor {
	files, names := readCode(builder, settings.Code)
	input := builder.Input(0, "r")
	var adds column.Schema
	for _, entry := range settings.Fields {
		adds = append(adds, column.Field{Name: entry.Name.Value, Type: builder.Type(entry.Value.Type)})
	}
	scope := &scope{input: input, calculated: expression.Input{Alias: "p", Schema: adds}, code: names, parameters: builder.Scope().Constants}
	formulas := make([]*formula, len(adds))
	processor := &node.Processor{Adds: adds, Slowness: slowness}
	for i, entry := range settings.Fields {
		formulas[i] = scope.translate(builder.Reporter, i, entry.Value)
		processor.Reads = append(processor.Reads, formulas[i].inputs...)
		builder.DependOn(formulas[i].python) // It holds the values of parameters.
	}
	if ordered := inDependencyOrder(builder.Reporter, formulas); !builder.Failed() && input.Schema != nil {
		calculation := &calculation{pool: pool, code: worker.NewCode(files), input: input, plan: newPlan(input.Schema, ordered)}
		processor.Open = calculation.open
	}
	return processor
}

// readCode returns the files and their global names, which are nil if a file is missing.
func readCode(builder *node.Builder, urls []script.Text) ([]worker.File, *outline.Outline) {
	var files []worker.File
	var names outline.Outline
	var found []bool
	for _, url := range urls {
		text, readable := builder.Attachment(url)
		names.Add(text)
		files, found = append(files, worker.File{Name: location.Redact(url.Value), Text: text}), append(found, readable)
	}
	if slices.Contains(found, false) {
		return files, nil
	}
	return files, &names
}
