package run

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// errInputPending means that a dependency policy said to ask again later.
var errInputPending = errors.New("waiting for another run")

// refusal is why a node cannot have an input.
type refusal struct {
	reason string
	// inherited is set if the producer failed in this very run.
	inherited bool
}

func (r *refusal) Error() string { return r.reason }

func refuse(format string, arguments ...any) error {
	return &refusal{reason: fmt.Sprintf(format, arguments...)}
}

// chooseInputs begins the node's first step, or returns nil if it must wait.
// Its parents in this run have ended.
func (n *nodeView) chooseInputs(ctx context.Context) (*step, error) {
	program, err := n.run.program()
	if err != nil {
		return &step{Failure: storable(err.Error())}, nil
	}
	first, pending := &step{}, false
	compiled := program.Node(n.Name)
	for _, input := range compiled.Inputs {
		pinned, err := n.run.chooseInput(ctx, compiled.Policy, program.Node(input.Node.Name))
		if refused, is := errors.AsType[*refusal](err); is {
			return &step{Failure: storable(refused.reason), Skipped: refused.inherited}, nil
		}
		if errors.Is(err, errInputPending) {
			if pending = true; !n.saidWaiting {
				n.run.logger.Warn().Str("node", n.Name).Msg(err.Error())
			}
		} else if err != nil {
			return nil, err
		}
		first.Inputs = append(first.Inputs, pinned)
	}
	if n.saidWaiting = pending; pending {
		return nil, nil
	}
	return first, nil
}

// chooseInput returns the copy of a producer's table that the policy picks, which is nil for this run's own.
func (v *view) chooseInput(ctx context.Context, policy *script.Policy, producer *node.Compiled) (*pinnedInput, error) {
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
	case own != nil && own.final().Output == nil && (chosen == own || chosen == nil):
		return nil, &refusal{reason: fmt.Sprintf("node %q did not succeed", producer.Name), inherited: true}
	case chosen == nil:
		return nil, refuse("dependency policy %q accepts no run's copy of table %q: run node %q first", policy.Name, table, producer.Name)
	case poll.decision != script.Go || chosen.final() == nil || chosen.final().Output == nil:
		return nil, refuse("table %q cannot be read from run %d, %s (dependency policy %q): run node %q again",
			table, poll.winner, chosen.condition(), policy.Name, producer.Name)
	case chosen == own:
		return nil, nil
	}
	return v.pin(ctx, chosen, producer)
}

// condition ends a sentence about the node's run.
func (n *nodeView) condition() string {
	switch final := n.final(); {
	case n.run.events().stop() != nil:
		return "which was stopped"
	case final == nil:
		return "where it is unfinished"
	case final.Output == nil:
		return "where its node failed"
	}
	return "though its node succeeded there"
}

// pin logs in the other run that this one reads it, before anything refers to its chunks.
func (v *view) pin(ctx context.Context, chosen *nodeView, producer *node.Compiled) (*pinnedInput, error) {
	other, found := chosen.run, chosen.final().Output.Table
	if found == nil {
		return nil, refuse("node %q wrote no table in run %d: run it again", producer.Name, other.number)
	}
	if !slices.Equal(found.Schema, producer.Schema) {
		return nil, refuse("table %q has the fields %s in run %d, but this script declares %s: run node %q again",
			producer.Table.Value, describeFields(found.Schema), other.number, describeFields(producer.Schema), producer.Name)
	}
	judged := other.events().stop()
	err := other.record(ctx, func(log events) (*Event, error) {
		if log.stop() != judged {
			return nil, errInputPending
		}
		if pinned, _ := log.find(func(e *Event) bool { return e.Kind == EventPin && e.ReaderID == v.ID }); pinned != nil {
			return nil, nil
		}
		return &Event{Kind: EventPin, ReaderID: v.ID, Reader: v.number}, nil
	})
	return &pinnedInput{RunID: other.ID, Number: other.number, Table: found}, err
}

func describeFields(schema column.Schema) string {
	fields := make([]string, len(schema))
	for i, field := range schema {
		fields[i] = field.Name + ":" + field.Type.String()
	}
	return fmt.Sprint(fields)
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
	if own := p.asker.byName[producer]; own != nil {
		p.add(own)
		if decided, err := p.decide(older, newer); decided || err != nil {
			return err
		}
	}
	err := e.eachRun(ctx, p.asker.Keyspace, 0, func(id string, _ int) (bool, error) {
		if id == p.asker.ID {
			return true, nil
		}
		other, err := e.openNode(ctx, id, func(o outline) bool { return o.Name == producer })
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

// openNode returns the first node of a run that matches, up to date, or nil.
// A run that has none is not brought into the cache.
func (e *Engine) openNode(ctx context.Context, id string, matches func(outline) bool) (*nodeView, error) {
	var defined *definition
	var err error
	if cached, found := e.views.Peek(id); found {
		defined = cached.definition
	} else if _, defined, err = e.loadDefinition(ctx, id); err != nil {
		return nil, err
	}
	position := slices.IndexFunc(defined.Nodes, matches)
	if position < 0 {
		return nil, nil
	}
	v, err := e.open(ctx, id)
	if err == nil {
		err = v.nodes[position].refresh(ctx)
	}
	if err != nil {
		return nil, err
	}
	return v.nodes[position], nil
}
