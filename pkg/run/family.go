package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// family is a run and the follow-ups that its gates, and theirs, have released.
//
// Releases are ordered by the root's log. Each therefore knows all before it, and
// a node behind several gates falls to the last of them and to no other.
type family struct {
	root *view
	// members has the root, then each follow-up or the re-run that has taken its place.
	members []*view
	// owners gives, by node, the id of the last member that has it.
	owners map[string]string
	// cleared and waived hold the released gates: manual nodes, and nodes whose check asked.
	cleared, waived map[string]bool
}

// isKin reports whether another run, which may be this one, is of the same family.
func (v *view) isKin(other *view) bool { return cmp.Or(v.Root, v.ID) == cmp.Or(other.Root, other.ID) }

func (v *view) openRoot(ctx context.Context) (*view, error) {
	if v.Root == "" {
		return v, nil
	}
	return v.engine.open(ctx, v.Root)
}

func (v *view) family(ctx context.Context) (*family, error) {
	root, err := v.openRoot(ctx)
	if err != nil {
		return nil, err
	}
	return root.familyAt(ctx, root.events())
}

// familyAt returns a root's family as a log of its has it.
func (v *view) familyAt(ctx context.Context, log events) (*family, error) {
	f := &family{root: v, owners: map[string]string{}, cleared: map[string]bool{}, waived: map[string]bool{}}
	f.admit(v)
	for _, event := range log {
		// What a superseded follow-up released no longer counts.
		if !event.ByStart && (event.Kind != EventRelease || f.member(event.FromID) == nil) {
			continue
		}
		if event.ForCheck {
			f.waived[event.Gate] = true
		} else {
			f.cleared[event.Gate] = true
		}
		if event.RunID == "" {
			continue
		}
		switch member, err := f.inPlaceOf(ctx, event.RunID); {
		case err == nil:
			f.admit(member)
		case isForgotten(err):
			delete(f.waived, event.Gate) // The gate will be released again.
			delete(f.cleared, event.Gate)
		case errors.Is(err, ErrNotFound):
			for _, name := range event.Nodes {
				f.owners[name] = event.RunID
			}
		default:
			return nil, err
		}
	}
	return f, nil
}

func (f *family) admit(member *view) {
	f.members = append(f.members, member)
	for _, n := range member.nodes {
		f.owners[n.Name] = member.ID
	}
}

func (f *family) member(id string) *view {
	if position := slices.IndexFunc(f.members, func(member *view) bool { return member.ID == id }); position >= 0 {
		return f.members[position]
	}
	return nil
}

// inPlaceOf returns a follow-up, or its last re-run.
func (f *family) inPlaceOf(ctx context.Context, id string) (*view, error) {
	for before := (*view)(nil); ; {
		member, err := f.root.engine.open(ctx, id)
		if isForgotten(err) && before != nil {
			return before, nil
		}
		if err != nil {
			return nil, err
		}
		// One that fell with its root was told the successor's number, and has no re-run of its own.
		next := member.events().supersession()
		if next == nil || next.Reader > 0 {
			return member, nil
		}
		before, id = member, next.RunID
	}
}

// superseded returns why a run no longer belongs to its family, or "".
func (f *family) superseded(v *view) string {
	if reason := f.root.superseded(f.root.events()); reason != "" || f.member(v.ID) != nil {
		return reason
	}
	return fmt.Sprintf("run %d, which run %d follows, was superseded", v.Follows.Number, v.number)
}

// ownCopy returns a node in the member that has it, up to date, or nil.
func (f *family) ownCopy(ctx context.Context, name string) (*nodeView, error) {
	if f.owners[name] == "" {
		return nil, nil
	}
	return f.root.engine.openNode(ctx, f.owners[name], named(name))
}

// copyOf returns the copy of a node that a member sees: its own, that which
// it reads, another member's, or that which the root reads. It may be nil.
func (f *family) copyOf(ctx context.Context, v *view, name string) (*nodeView, error) {
	if own := v.byName[name]; own != nil && !own.isHeld() {
		return own, nil
	}
	id := v.readings()[name].RunID
	for _, other := range []string{f.owners[name], f.root.readings()[name].RunID} {
		if id == "" {
			id = other
		}
	}
	if id == "" {
		return nil, nil
	}
	return v.engine.openNode(ctx, id, named(name))
}

// readings returns the copies that the run reads from others, as far as its nodes are known to have chosen.
func (v *view) readings() map[string]Reading {
	readings := map[string]Reading{}
	for _, n := range v.nodes {
		for i, pinned := range n.chosenInputs() {
			if pinned != nil && v.byName[n.Inputs[i]] == nil {
				readings[n.Inputs[i]] = Reading{RunID: pinned.RunID, Run: pinned.Number}
			}
		}
	}
	maps.Copy(readings, v.Reads)
	return readings
}

// uncheckedAmong returns what keeps a member's manual gates shut: a guard among its nodes that has not passed. It may be nil.
func (f *family) uncheckedAmong(ctx context.Context, nodes []*nodeView) (first *obstacle, err error) {
	for _, guard := range nodes {
		if !guard.Guards {
			continue
		}
		if guard.isHeld() {
			later, err := f.ownCopy(ctx, guard.Name)
			if err != nil {
				return nil, err
			}
			if later != nil {
				guard = later
			}
		}
		if found := guard.unchecked(); found != nil && (first == nil || found.state == GateClosed) {
			first = found
		}
	}
	return first, nil
}

func (n *nodeView) unchecked() *obstacle {
	switch final := n.final(); {
	case n.isGate() && n.run.events().approval(n.Name) == nil:
		return n.askedFirst()
	case final == nil || final.Held:
		return pending("node %q in run %d has yet to pass its checks", n.Name, n.run.number)
	case final.Failure != "":
		return closed("node %q in run %d did not pass its checks: %s", n.Name, n.run.number, final.Failure)
	}
	return nil
}

// Trace says what has come of a stored run, which it numbers if need be. Of the run and its follow-ups,
// or the re-runs in their place, it returns one that is not over, or else one that went wrong, or else the first.
func (e *Engine) Trace(ctx context.Context, id string) (Summary, error) {
	root, err := e.open(ctx, id)
	if err == nil && root.events().supersession() != nil {
		root, err = (&family{root: root}).inPlaceOf(ctx, id)
	}
	if err != nil {
		return Summary{}, err
	}
	// An approval is logged before its follow-up is, so the family is read until it has stopped growing.
	var summaries []Summary
	for {
		f, err := root.family(ctx)
		if err != nil {
			return Summary{}, err
		}
		if len(f.members) <= len(summaries) {
			return slices.MinFunc(summaries, func(a, b Summary) int { return cmp.Compare(concern(a.State), concern(b.State)) }), nil
		}
		summaries = nil
		for _, member := range f.members {
			summaries = append(summaries, member.summary())
			if err := member.startHeirs(ctx, member.events()); err != nil {
				return Summary{}, fmt.Errorf("start what follows %s: %w", member.ref(), err)
			}
		}
	}
}

// concern ranks the states of a family's members, from the one that says most about the whole.
func concern(state State) int {
	switch state {
	case Running:
		return 0
	case Waiting, Superseded:
		return 1
	case Succeeded, Approved:
		return 3
	}
	return 2
}
