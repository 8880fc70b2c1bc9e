package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/pkg/node"
)

// settleLeftovers decides what a turn does with the files of the one before that it does not replace.
//
// The extra parts of something that it writes again are stale. A group that it lacks may be
// obsolete, or an earlier period's output: only the script, or a re-run, can say which.
func (p *publisher) settleLeftovers(ctx context.Context, last, next *turn) error {
	output, replaced, written, parts := p.stage.Publish, map[string]bool{}, map[string]bool{}, map[string]int{}
	for _, file := range next.Files {
		replaced[file.Destination], written[file.Group] = true, true
	}
	for _, file := range last.Files {
		parts[file.Group]++
	}
	var doubtful []node.File
	for i, file := range slices.Concat(last.Files, last.Kept) {
		switch {
		case replaced[file.Destination]:
		case written[file.Group]:
			next.Stale = append(next.Stale, file)
		case i >= len(last.Files), output.Earlier == node.KeepEarlier && parts[file.Group] > 1:
			next.Kept = append(next.Kept, file)
		case output.Earlier == node.KeepEarlier:
		case output.Earlier == node.RemoveEarlier, slices.Contains(p.run.Donors, last.Run):
			next.Stale = append(next.Stale, file)
		default:
			doubtful = append(doubtful, file)
		}
	}
	return p.refuseToGuess(ctx, doubtful)
}

// refuseToGuess fails if any of some earlier files is still as it was written.
func (p *publisher) refuseToGuess(ctx context.Context, earlier []node.File) error {
	for _, file := range earlier {
		p.report(0)
		holds, err := p.holds(ctx, file)
		if holds {
			return fmt.Errorf("an earlier run wrote files that this one has no rows for, such as %s, so nothing was published; "+
				"set w.earlier_files to %s if each run adds files, or to %s if each replaces them all",
				file.Destination, node.KeepEarlier, node.RemoveEarlier)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
