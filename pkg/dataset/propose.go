package dataset

import (
	"bytes"
	"context"
	"maps"
	"slices"
)

// propose returns the version that follows head, or nil if it would be no different.
func (x *commit) propose(ctx context.Context, head *Version) (*Version, error) {
	next := &Version{
		Format: format, Dataset: x.Dataset, Number: head.Number + 1, Operation: x.Operation, Writer: x.Writer.brief(), Period: x.Period,
		Contents: head.Contents, Changed: head.Changed, Rewound: head.Rewound, Dropped: head.Dropped, ID: x.id, Key: x.once.key, Content: x.content,
		Along: x.Along,
	}
	switch x.Operation {
	case Rollback:
		next.Contents, next.Restores, next.Changed, next.Rewound = x.restores.Contents, x.restores.Number, next.Number, next.Number
		return next, nil
	case Drop:
		next.Contents, next.Changed, next.Rewound, next.Dropped = Contents{}, next.Number, next.Number, next.Number
		return next, nil
	}
	if repeated, err := x.findRepeated(ctx, head); err != nil {
		return nil, err
	} else if repeated != nil {
		next.Repeats = repeated.Number // The version is made so that a re-run finds what to correct.
		return next, nil
	}
	if err := x.checkBasis(ctx, head); err != nil {
		if same, lookErr := x.hasSameRows(ctx, head); same || lookErr != nil {
			return nil, lookErr // No version is made, so the rows stay as recent as their last writer.
		}
		return nil, err
	}
	if err := x.changeParts(ctx, head, next); err != nil {
		return nil, err
	}
	if err := x.moveCursors(next); err != nil {
		return nil, err
	}
	if head.Exists() && bytes.Equal(encode(head.Contents), encode(next.Contents)) {
		return nil, nil
	}
	return next, nil
}

func (w Writer) brief() Writer {
	const mostSources, mostBytes = 100, 8000
	size := 0
	for i, source := range w.Sources {
		if size += len(source); i == mostSources || size > mostBytes {
			w.Sources, w.MoreSources = w.Sources[:i], len(w.Sources)-i
			break
		}
	}
	return w
}

func (x *commit) changeParts(ctx context.Context, head, next *Version) (err error) {
	shape := x.Shape
	var removed []*Version
	if x.Operation == Replace && x.Period == "" {
		next.Parts, next.Rows, next.Bytes = nil, 0, 0
	} else if removed, err = x.outgoing(ctx, head); err != nil {
		return err
	} else if shape, err = head.join(shape); err != nil {
		return err
	}
	if x.Operation == Compact && !bytes.Equal(encode(shape), encode(head.Shape())) {
		return refuse(ErrConflict, "dataset %q was rolled back meanwhile", x.Dataset)
	}
	next.Schema, next.Indexes = shape.Schema, shape.Indexes
	if next.AsOf = x.asOf(removed); x.corrects != nil {
		next.Operation = Correct
	}
	if len(x.Part.Chunks) > 0 {
		next.Added = x.Part.summary()
		next.Rows, next.Bytes = next.Rows+next.Added.Rows, next.Bytes+next.Added.Bytes
	}
	next.Parts = next.splice(removed)
	if x.Operation == Compact && next.Rows != head.Rows {
		return refuse(ErrInvalid, "rows are unaccounted for: compacting dataset %q would turn %d into %d", x.Dataset, head.Rows, next.Rows)
	}
	if x.Operation != Compact && !slices.Equal(next.Parts, head.Parts) {
		next.Changed = next.Number
	}
	return nil
}

// outgoing returns the parts that the change takes the place of.
func (x *commit) outgoing(ctx context.Context, head *Version) ([]*Version, error) {
	switch {
	case x.Operation == Replace:
		parts, err := x.catalog.Parts(ctx, head)
		if err != nil {
			return nil, err
		}
		return slices.DeleteFunc(parts, func(part *Version) bool { return part.Period != x.Period }), nil
	case x.Operation == Compact:
		if slices.ContainsFunc(x.Merged, func(number int) bool { return !head.Parts.has(number) }) {
			return nil, refuse(ErrConflict, "some of the parts of dataset %q were merged or replaced meanwhile", x.Dataset)
		}
		return x.catalog.versionsAt(ctx, x.Dataset, x.Merged)
	case x.corrects == nil || x.corrects.Added == nil:
		return nil, nil
	}
	earlier := x.corrects
	if !head.Parts.has(earlier.Number) {
		return nil, refuse(ErrConflict, "run %d appended other rows to dataset %q as version %d, and they have been compacted or replaced since; "+
			"roll the dataset back to before that version, or replace the rows", earlier.Writer.Run, x.Dataset, earlier.Number)
	}
	return []*Version{earlier}, nil
}

// splice returns the version's parts with its own in place of the first of those removed, or else at the end.
func (v *Version) splice(removed []*Version) Spans {
	pending := v.Added != nil
	spliced := slices.Clone(v.Parts)
	if len(removed) > 0 {
		gone := map[int]bool{}
		for _, part := range removed {
			gone[part.Number], v.Rows, v.Bytes = true, v.Rows-part.Added.Rows, v.Bytes-part.Added.Bytes
		}
		spliced = nil
		for _, number := range v.Parts.above(0) {
			if !gone[number] {
				spliced = spliced.push(number)
			} else if pending && v.Operation != Correct { // A period's parts stay in the order of their appends.
				spliced, pending = spliced.push(v.Number), false
			}
		}
	}
	if pending {
		return spliced.push(v.Number)
	}
	return spliced
}

func (x *commit) moveCursors(next *Version) error {
	next.Cursors = slices.Clone(next.Cursors)
	for _, move := range x.Moves {
		switch {
		case x.corrects != nil: // The append that it corrects has moved them.
		case !move.advances() && len(x.Part.Chunks) == 0 && x.Operation == Append:
		case !bytes.Equal(encode(move.Position), encode(next.Position(move.Cursor))):
			return refuse(ErrConflict, "the cursor of dataset %q in %s has moved since these rows were read, as when another run takes them first; "+
				"nothing was written, and a new run takes whatever is left", x.Dataset, move.Source)
		default:
			moved := Cursor{Source: move.Source, Name: move.Name, Position: encode(move.To), MovedBy: move.By}
			next.Cursors = append(slices.DeleteFunc(next.Cursors, move.isSame), moved)
		}
	}
	return nil
}

func (p *Part) summary() *Summary {
	summary := &Summary{Rows: p.Chunks.Rows(), Appends: len(p.Appends), Indexes: slices.Sorted(maps.Keys(p.Sorted))}
	for _, chunk := range p.allChunks() {
		summary.Bytes += int64(chunk.Size)
	}
	return summary
}
