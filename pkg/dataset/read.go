package dataset

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/pkg/table"
)

// Parts returns, for each of a version's parts in the order of their rows, the version that added it.
func (c *Catalog) Parts(ctx context.Context, v *Version) ([]*Version, error) {
	return c.versionsAt(ctx, v.Dataset, v.Parts.above(0))
}

// Manifests returns the part that each of some versions added.
func (c *Catalog) Manifests(ctx context.Context, parts []*Version) ([]*Part, error) {
	manifests := make([]*Part, len(parts))
	return manifests, sideBySide(len(parts), func(i int) (err error) {
		manifests[i], err = c.manifest(ctx, parts[i])
		return err
	})
}

func (c *Catalog) manifest(ctx context.Context, part *Version) (*Part, error) {
	if part.Added.Part != nil {
		return part.Added.Part, nil
	}
	if manifest, cached := c.manifests.Get(part.ID); cached {
		return manifest, nil
	}
	manifest := &Part{}
	data, err := c.Storage().ReadChunk(ctx, *part.Added.Pages, nil)
	if err == nil {
		err = json.Unmarshal(data, manifest)
	}
	if err != nil {
		return nil, fmt.Errorf("part %d of dataset %q: %w", part.Number, part.Dataset, err)
	}
	c.manifests.Add(part.ID, manifest)
	return manifest, nil
}

// Piece is the rows of one part, less some at its start.
type Piece struct {
	// Number and Period are those of the version that added the part.
	Number int
	Period string
	*Part
	// Skip is how many rows to leave out.
	Skip int64
}

// Table returns the rows of a version that has not been collected or, for 0, of the latest.
func (c *Catalog) Table(ctx context.Context, name string, number int) (*table.Table, error) {
	v, err := c.Version(ctx, name, number)
	if err == nil {
		err = c.CheckKept(ctx, name, v.Number)
	}
	if err != nil {
		return nil, err
	}
	pieces, err := c.Pieces(ctx, v, 0)
	rows := &table.Table{Schema: v.Schema, Parts: make([]table.Part, len(pieces))}
	for i, piece := range pieces {
		rows.Parts[i] = table.Part{Label: fmt.Sprintf("part %d", piece.Number), Chunks: piece.Chunks, ColumnBytes: piece.ColumnBytes}
	}
	return rows, err
}

// Pieces returns those rows of a version that were added after another, which may
// be 0 and may have expired. Its cost follows what is new, not what was there.
func (c *Catalog) Pieces(ctx context.Context, v *Version, after int) ([]Piece, error) {
	parts, err := c.versionsAt(ctx, v.Dataset, v.Parts.above(after))
	if err != nil {
		return nil, err
	}
	parts = slices.DeleteFunc(parts, func(part *Version) bool { return part.Changed <= after }) // A merge of older rows.
	manifests, err := c.Manifests(ctx, parts)
	if err != nil {
		return nil, err
	}
	var pieces []Piece
	for i, part := range parts {
		piece := Piece{Number: part.Number, Period: part.Period, Part: manifests[i]}
		for _, each := range piece.Appends {
			if each[0] <= int64(after) {
				piece.Skip += each[1]
			}
		}
		if piece.Skip < part.Added.Rows {
			pieces = append(pieces, piece)
		}
	}
	return pieces, nil
}

// LostRows reports whether a version lacks rows that an earlier one had, because
// of a replace, correction, rollback or drop. The pieces are those added since.
func (c *Catalog) LostRows(ctx context.Context, v *Version, after int, added []Piece) (bool, error) {
	if after == 0 {
		return false, nil
	}
	earlier, err := c.version(ctx, v.Dataset, after)
	if err != nil {
		return false, err
	}
	rows := earlier.Rows
	for _, piece := range added {
		rows += piece.Chunks.Rows() - piece.Skip
	}
	if rows != v.Rows || earlier.Rows == 0 {
		return rows != v.Rows, nil
	}
	return c.isUndone(ctx, v, after)
}
