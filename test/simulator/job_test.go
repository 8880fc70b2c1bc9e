package simulator

import (
	"cmp"
	_ "embed"
	"fmt"
	"strings"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

//go:embed testdata/orders.yaml
var ordersScript string

// job is a script's work on some input, and what a schedule with no faults made of it.
type job struct {
	name   string
	inputs map[string]string
	sizing table.Sizing
	start  []string
	script string
	// corrections, if there are any, are put in place once a run has failed. Operators then take the job through its gates.
	corrections map[string]string
	// streamed is set if rows are sent to a dataset, and runs are started until all have been taken from there.
	streamed bool

	want  map[string]string
	steps int
}

func (j *job) request() run.Request {
	return run.Request{
		Keyspace: keyspace, Start: j.start, Sizing: j.sizing,
		Source: &script.Source{URL: "/orders.yaml", Text: cmp.Or(j.script, ordersScript), Directory: "/"},
	}
}

func newJobs() []*job {
	var orders, items strings.Builder
	orders.WriteString("id,note\n")
	items.WriteString("order,price\n")
	for i := range 20 {
		// Line breaks in quotes make some batches guess their first record wrongly.
		fmt.Fprintf(&orders, "%d,\"\n%d,\"\n", i*7%20, i)
	}
	for i := range 24 {
		fmt.Fprintf(&items, "%d,%d.%02d\n", i*i%19, i*13%50, i*37%100)
	}
	inputs := map[string]string{"/in/orders.csv": orders.String(), "/in/items.csv": items.String()}
	return []*job{
		// Tiny thresholds give many batches, shuffles, a hashed lookup and a sort in stages.
		{name: "many batches", inputs: inputs, sizing: table.Sizing{BatchBytes: 280, ChunkBytes: 80, BlockRows: 4, MergeWidth: 2, PieceRows: 1}},
		// With a batch a stage, faults fall mostly on decisions and publishing.
		{name: "few batches", inputs: inputs},
		supervisedJob(),
	}
}
