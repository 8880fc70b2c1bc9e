package node

import (
	"context"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/table"
)

// A side table holds rows that a node set aside, such as its rejects. Scripts
// and people read it as they do any table, under the name TABLE.SIDE.

const sideBundleSuffix = "-side"

// Bundles returns every bundle that an attempt may have written.
func Bundles(attemptID string) []store.Bundle {
	return []store.Bundle{
		{Class: store.Data, Name: attemptID}, {Class: store.Index, Name: attemptID},
		{Class: store.Data, Name: attemptID + sideBundleSuffix},
	}
}

// DeclareSide announces a side table, which the node's Output must then hold.
func (b *Builder) DeclareSide(name string, schema column.Schema) {
	if b.compiled.Sides == nil {
		b.compiled.Sides = map[string]column.Schema{}
	}
	b.compiled.Sides[name] = schema
}

// SchemaOf returns the schema of the node's side table or, for "", of its own. It is nil if there is none.
func (c *Compiled) SchemaOf(side string) column.Schema {
	if side == "" {
		return c.Schema
	}
	return c.Sides[side]
}

// TableOf returns the output's side table or, for "", its own. It is nil if there is none.
func (o *Output) TableOf(side string) *table.Table {
	if side == "" {
		return o.Table
	}
	return o.Sides[side]
}

// WriteSide is WritePart for the attempt's one part of a side table. It counts no rows.
func (a *Attempt) WriteSide(ctx context.Context, schema column.Schema, produce func(write func(*column.Batch) error) error) error {
	writer := a.Storage.NewWriter(ctx, a.ID+sideBundleSuffix, table.Shape{Schema: schema, Columns: schema.All()})
	defer writer.Close()
	err := produce(writer.Write)
	if err == nil {
		a.Result.Side, err = writer.Finish()
	}
	return err
}

// Chunks returns all that the attempt stored.
func (r *Result) Chunks() (chunks table.Chunks) {
	for _, part := range []*table.Part{r.Part, r.Side} {
		if part != nil {
			chunks = append(chunks, part.Chunks...)
		}
	}
	return chunks
}

// SideTable is Table for the parts written with WriteSide.
func (s *Sealed) SideTable(schema column.Schema) *table.Table {
	return s.collect(&table.Table{Schema: schema}, func(result *Result) *table.Part { return result.Side })
}
