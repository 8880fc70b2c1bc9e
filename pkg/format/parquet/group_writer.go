package parquet

import (
	"github.com/parquet-go/parquet-go/format"
	"golang.org/x/sync/errgroup"

	"github.com/runnel-etl/runnel/pkg/column"
)

// groupWriter gathers the rows of a row group and encodes them. Each page
// depends only on the group's rows, so the workers' order cannot show.
type groupWriter struct {
	chunks      []chunkWriter
	rows, bytes int
	background  errgroup.Group
	err         error
}

func newGroupWriter(columns column.Schema, codec format.CompressionCodec) *groupWriter {
	g := &groupWriter{chunks: make([]chunkWriter, len(columns))}
	for i, field := range columns {
		g.chunks[i].field, g.chunks[i].codec = field, codec
	}
	g.reset()
	return g
}

func (g *groupWriter) reset() {
	g.rows, g.bytes = 0, 0
	for i := range g.chunks {
		g.chunks[i].reset()
	}
}

// start encodes the group: at once if there is one worker, or else by the time wait returns.
func (g *groupWriter) start(workers int) {
	switch {
	case g.rows == 0:
	case workers == 1:
		g.err = g.encode(workers)
	default:
		g.background.Go(func() error { return g.encode(workers) })
	}
}

func (g *groupWriter) wait() error {
	if err := g.background.Wait(); err != nil {
		return err
	}
	return g.err
}

func (g *groupWriter) encode(workers int) error {
	var plans, pages []func() error
	for i := range g.chunks {
		plans = append(plans, func() error { g.chunks[i].plan(); return nil })
	}
	if err := runAll(workers, plans); err != nil {
		return err
	}
	for i := range g.chunks {
		chunk := &g.chunks[i]
		for j := range chunk.pages {
			pages = append(pages, func() error { return chunk.encode(&chunk.pages[j]) })
		}
	}
	return runAll(workers, pages)
}

func runAll(workers int, tasks []func() error) error {
	var group errgroup.Group
	group.SetLimit(workers)
	for _, task := range tasks {
		if workers > 1 {
			group.Go(task)
		} else if err := task(); err != nil {
			return err
		}
	}
	return group.Wait()
}
