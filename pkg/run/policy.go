package run

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/runnel-etl/runnel/pkg/script"
)

// askPolicy returns the copy of a producer's table that the policy picks.
func (v *view) askPolicy(ctx context.Context, policy *script.Policy, producer *script.Node) (*nodeView, error) {
	poll := &poll{asker: v, policy: policy, copies: map[int]*nodeView{}}
	if err := poll.hold(ctx, producer.Name); err != nil {
		return nil, err
	}
	chosen, table := poll.copies[poll.winner], producer.Table.Value
	own := v.byName[producer.Name]
	switch {
	case len(poll.candidates) == 0:
		return nil, refuse("no run of keyspace %s has produced its input, table %q: run node %q first", v.Keyspace.Name, table, producer.Name)
	case poll.decision != script.NoGo && poll.mayChange(chosen):
		return nil, fmt.Errorf("%w to write table %q; if that run's process was killed, resume or stop it", errInputPending, table)
	// No other run's copy stands in for one that failed a check.
	case own != nil && own.output() == nil && (chosen == own || chosen == nil || own.final().Withheld != nil):
		return nil, own.didNotSucceed()
	case chosen == nil:
		return nil, refuse("dependency policy %q accepts no run's copy of table %q: run node %q first", policy.Name, table, producer.Name)
	case poll.decision != script.Go || chosen.output() == nil:
		return nil, refuse("table %q cannot be read from run %d, %s (dependency policy %q): run node %q again",
			table, poll.winner, chosen.condition(), policy.Name, producer.Name)
	}
	return chosen, nil
}

// poll puts the runs that affect one node before a policy.
//
// A keyspace may hold thousands, so they are read one at a time: this run, then
// the newest first. Made-up successful runs stand for those not read yet, and
// reading stops once the policy prefers a real one to them.
type poll struct {
	asker      *view
	policy     *script.Policy
	candidates []script.Candidate
	copies     map[int]*nodeView

	decision script.Decision
	winner   int
}

func (p *poll) hold(ctx context.Context, producer string) error {
	e := p.asker.engine
	older := script.Candidate{RunID: -1, RunStatus: script.RunComplete, NodeStatus: script.NodeSuccess}
	newer, future := older, now().AddDate(1, 0, 0)
	newer.RunID, newer.RunStart, newer.RunCompleted, newer.NodeStart, newer.NodeStatusTime = math.MaxInt32, future, future, future, future
	before := 0
	if own := p.asker.byName[producer]; own != nil {
		p.add(own)
		if decided, err := p.decide(older, newer); decided || err != nil {
			return err
		}
	} else if newest, err := e.newestWith(ctx, p.asker.Keyspace, producer); err == nil {
		before = newest + 1
	} else {
		return err
	}
	err := e.eachRun(ctx, p.asker.Keyspace, before, func(id string, _ int) (bool, error) {
		if id == p.asker.ID {
			return true, nil
		}
		other, err := e.openNode(ctx, id, named(producer))
		if other == nil {
			return err == nil, err
		}
		p.add(other)
		decided, err := p.decide(older)
		return !decided && err == nil, err
	})
	if err == nil {
		_, err = p.decide()
	}
	return err
}

func (p *poll) add(n *nodeView) {
	run, status := n.run.summary(), n.statusAt(n.known())
	p.copies[run.Number] = n
	p.candidates = append(p.candidates, script.Candidate{
		RunID: run.Number, Current: n.run == p.asker, RunStatus: run.State.Code(), NodeStatus: status.State.Code(),
		RunStart: run.Started, RunCompleted: run.Ended, RunStopped: run.Stopped,
		NodeStart: status.Started, NodeStatusTime: status.Ended,
	})
}

func (p *poll) decide(standIns ...script.Candidate) (decided bool, err error) {
	if p.decision, p.winner, err = p.policy.Decide(slices.Concat(p.candidates, standIns)); err != nil {
		return false, refuse("%v", err)
	}
	return p.copies[p.winner] != nil, nil
}

// mayChange reports whether waiting can help: whether the chosen run, or any
// if none was chosen, is another that is still at work.
func (p *poll) mayChange(chosen *nodeView) bool {
	if p.decision == script.Go && chosen.final() != nil {
		return false
	}
	return slices.ContainsFunc(p.candidates, func(c script.Candidate) bool {
		return !c.Current && c.RunStatus == script.RunStart && (chosen == nil || c.RunID == p.winner)
	})
}

// search is what came of looking for a node from one run back.
type search struct {
	fromID string
	found  int
}

// newestWith returns the number of the newest run that has a node, or 0. It goes back only as
// far as it has before, since a schedule may start thousands of runs that read one old table.
func (e *Engine) newestWith(ctx context.Context, k keyspace, name string) (int, error) {
	key := k.String() + " " + name
	earlier, _ := e.searches.Get(key)
	var this search
	err := e.eachRun(ctx, k, 0, func(id string, number int) (bool, error) {
		if this.fromID = cmp.Or(this.fromID, id); id == earlier.fromID {
			this.found = earlier.found
			return false, nil
		}
		n, err := e.openNode(ctx, id, named(name))
		if n != nil {
			this.found = number
		}
		return n == nil && err == nil, err
	})
	if err == nil {
		e.searches.Add(key, this)
	}
	return this.found, err
}
