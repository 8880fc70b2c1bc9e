package node

import (
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
)

// SampleBytes is 0 in a run. In a preview, a node that reads from outside the
// script stops after about this many bytes of values, and then sets Output.Sampled.
func (b *Builder) SampleBytes() int64 {
	if b.options.SampleBytes == nil {
		return 0
	}
	return b.options.SampleBytes(b.Node)
}

// noteAliases keeps the first schema that each alias has stood for.
func (c *Compiled) noteAliases(inputs []expression.Input) {
	for _, input := range inputs {
		if c.Aliases == nil {
			c.Aliases = map[string]column.Schema{}
		}
		if c.Aliases[input.Alias] == nil {
			c.Aliases[input.Alias] = input.Schema
		}
	}
}
