package run

import (
	"fmt"
	"maps"
	"slices"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/table"
)

// An archive is a tar file of these entries, in this order:
//
//	manifest.json   the run, its script and history, and each node's tables
//	chunks/1 …      the stored bytes of each chunk, as the manifest first mentions them
//	SHA256SUMS      the hash of each entry above, as sha256sum writes it
const (
	// archiveFormat covers the chunks too, so it must rise with their format.
	archiveFormat = 3
	manifestEntry = "manifest.json"

	maxManifestBytes = 1 << 30
	maxChunkBytes    = 1<<31 - 1
)

func chunkEntry(index int) string { return fmt.Sprintf("chunks/%d", index+1) }

type manifest struct {
	Format  int            `json:"runnel_archive"`
	Run     Summary        `json:"run"`
	History []Event        `json:"history"`
	Source  *script.Source `json:"source"`
	Sizing  table.Sizing   `json:"sizing"`
	Start   []string       `json:"start"`
	// Approvals are by unit, and include those carried over from the runs that it superseded.
	Approvals map[string]Approval `json:"approvals,omitempty"`
	// These are the rules of its gates, which go on binding later runs that start from them.
	Gates        []string            `json:"gates,omitempty"`
	GateInputs   map[string][]string `json:"gate_inputs,omitempty"`
	NotByStarter []string            `json:"not_by_starter,omitempty"`
	Starters     []string            `json:"starters,omitempty"`
	Waived       []string            `json:"waived,omitempty"`
	// Nodes has first those of other runs whose tables the run read, and then its own, parents first.
	Nodes []archivedNode `json:"nodes"`

	// digest is the hash of the entry that it was read from.
	digest string
}

type archivedNode struct {
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Table       string   `json:"table,omitempty"`
	Inputs      []string `json:"inputs,omitempty"`
	Sides       []string `json:"sides,omitempty"`
	Guards      bool     `json:"guards,omitempty"`
	// End is the node's last step, less its seal and its inputs.
	End step `json:"end"`
}

// tablesOf returns an output's tables in a fixed order.
func tablesOf(output *node.Output) (tables []*table.Table) {
	if output == nil {
		return nil
	}
	tables = append(tables, output.Table)
	for _, side := range slices.Sorted(maps.Keys(output.Sides)) {
		tables = append(tables, output.Sides[side])
	}
	return slices.DeleteFunc(tables, func(t *table.Table) bool { return t == nil })
}

// chunkPlace identifies a stored chunk.
type chunkPlace struct {
	bundle store.Bundle
	offset int64
}

// chunks returns, for each entry of the archive, the manifest's mentions of its chunk.
func (m *manifest) chunks() (entries [][]*table.Chunk) {
	indexes := map[chunkPlace]int{}
	for _, n := range m.Nodes {
		for _, t := range slices.Concat(tablesOf(n.End.Output), tablesOf(n.End.Withheld)) {
			for _, part := range t.Parts {
				for i := range part.Chunks {
					chunk := &part.Chunks[i]
					place := chunkPlace{chunk.Bundle, chunk.Offset}
					if _, seen := indexes[place]; !seen {
						indexes[place], entries = len(entries), append(entries, nil)
					}
					entries[indexes[place]] = append(entries[indexes[place]], chunk)
				}
			}
		}
	}
	return entries
}
