package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/runnel-etl/runnel/pkg/node"
)

// ReasonRejects is the Reason of a run that only CollectRequest.DiscardRejects would let go.
const ReasonRejects = "has rejected messages"

// judge gives a reason to each run that stays for its own sake.
func (c *collector) judge(ctx context.Context, runs []*specimen) error {
	unsent, err := c.engine.outbox(ctx)
	if err != nil {
		return err
	}
	active, err := c.engine.activeRuns(ctx, "")
	if err != nil {
		return err
	}
	for _, s := range runs {
		if s.report.Disposal != DisposalKept {
			continue
		}
		c.position++
		summary, newest := s.summary(), s.newestCopy(c.seen)
		switch {
		case s.isLive():
			s.report.Reason = "running"
		case summary.State == Waiting:
			s.report.Reason = string(Waiting)
		case s.rootWaits:
			s.report.Reason = "follows a run that is " + string(Waiting)
		case slices.ContainsFunc(s.events(), (*Event).begets) && slices.ContainsFunc(active, func(a activeRun) bool { return a.RunID == s.ID }):
			s.report.Reason = "starting another run"
		case s.events().held():
			s.report.Reason = "held"
		case newest != "":
			s.report.Reason = newest
		case c.position <= c.Keep:
			s.report.Reason = fmt.Sprintf("one of the newest %d", c.Keep)
		case !hasPassed(c.OlderThan, s.lastChange()):
			s.report.Reason = "not old enough"
		case slices.ContainsFunc(unsent, func(letter envelope) bool { return letter.RunID == s.ID }):
			s.report.Reason = "has notices to send"
		case !c.DiscardRejects && s.hasPassedRejects():
			s.report.Reason = ReasonRejects
		}
	}
	return nil
}

// hasPassedRejects reports whether the run set aside rows of an incremental source whose cursor may have moved past them.
func (s *specimen) hasPassedRejects() bool {
	var rejected, wrote bool
	for _, n := range s.nodes {
		if final := n.final(); final != nil && final.result() != nil {
			rejected = rejected || n.intake().Cursor != nil && final.result().Counts.Rejected > 0
		}
		wrote = wrote || slices.ContainsFunc(n.stages(), func(s *stage) bool { return s.Stage.Name == node.DeliverStage })
	}
	// Another run may have written a failed one's rows, which its pin shows.
	lent := slices.ContainsFunc(s.events(), func(e *Event) bool { return e.Kind == EventPin })
	return rejected && (wrote || lent || !slices.Contains([]State{Failed, Stopped, Rejected}, s.summary().State))
}

// lastChange is when the run ended, was stopped or was imported.
func (s *specimen) lastChange() (last time.Time) {
	for _, event := range s.events() {
		if slices.Contains([]EventKind{EventEnd, EventStop, EventImport}, event.Kind) && event.At.After(last) {
			last = event.At
		}
	}
	return last
}

func (s *specimen) isLive() bool {
	if s.events().stop() != nil {
		return s.publishing()
	}
	return s.summary().State == Running || s.outcome() == Running
}

// tableCopy is a table, or a writer's output, in a run that meets some demand. The newest of each is kept.
type tableCopy struct {
	table, demand string
	// local leaves out imported runs, which have the newest numbers but not the times that a policy may go by.
	local bool
}

// newestCopy notes the run's tables, and says why no newer run can stand in for it, if that is so.
func (s *specimen) newestCopy(seen map[tableCopy]bool) (reason string) {
	state := s.summary().State
	note := func(n *nodeView, demand string, meets bool) {
		for _, each := range []tableCopy{{n.Table, demand, false}, {n.Table, demand, s.Origin == nil}} {
			if meets && n.Table != "" && !seen[each] {
				seen[each], reason = true, fmt.Sprintf("the newest %s table %q", demand, n.Table)
			}
		}
	}
	noteWriter := func(n *nodeView, demand string, meets bool) {
		if each := (tableCopy{table: n.Name, demand: demand}); meets && n.Writes && s.Origin == nil && !seen[each] {
			seen[each], reason = true, cmp.Or(reason, fmt.Sprintf("the newest %s to publish node %q", demand, n.Name))
		}
	}
	for _, n := range slices.Backward(s.nodes) {
		readable := state != Stopped && n.storedTable() != nil
		// A failed or stopped run bars later ones from reading an older copy, and must go on doing so.
		note(n, "attempt at", true)
		note(n, "successful run with", readable && (state == Succeeded || state == Approved))
		note(n, "copy of", readable)
		// A stopped or failed publication can be taken up again, and the run behind what is published exported.
		noteWriter(n, "attempt", true)
		noteWriter(n, "run", n.output() != nil)
	}
	return reason
}
