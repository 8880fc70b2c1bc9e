package run

import (
	"cmp"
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
	first, copies, err := n.findInputs(ctx)
	if err == nil && !first.endsAtOnce() {
		err = n.secureInputs(ctx, copies)
	}
	if refused, is := errors.AsType[*refusal](err); is {
		return refused.step(), nil
	}
	pending := errors.Is(err, errInputPending)
	if pending && !n.saidWaiting {
		n.run.logger.Warn().Str("node", n.Name).Msg(err.Error())
	}
	if n.saidWaiting = pending; pending {
		return nil, nil
	}
	return first, err
}

func (r *refusal) step() *step { return &step{Failure: storable(r.reason), Skipped: r.inherited} }

// findInputs returns the node's first step and the copy behind each input. It writes nothing.
func (n *nodeView) findInputs(ctx context.Context) (first *step, copies []*nodeView, err error) {
	program, err := n.run.program()
	if err != nil {
		return &step{Failure: storable(err.Error())}, nil, nil
	}
	if only := n.run.passOver(n.parents); only != nil {
		return only, nil, nil
	}
	// A refusal of one input outweighs a wait, or a hold, for another.
	var pending error
	var only *step
	first, compiled := &step{}, program.Node(n.Name)
	for _, input := range compiled.Inputs {
		var pinned *pinnedInput
		producer, err := n.run.choose(ctx, compiled.Policy, input.Node)
		if err == nil && producer.run != n.run {
			if passed := n.run.passOver([]*nodeView{producer}); passed != nil && (n.run.isKin(producer.run) || producer.output() == nil) {
				only = cmp.Or(only, passed)
			} else {
				pinned, err = producer.asInput(program.Node(producer.Name), input)
			}
		}
		if refused, is := errors.AsType[*refusal](err); is {
			return refused.step(), nil, nil
		} else if errors.Is(err, errInputPending) {
			pending = err
		} else if err != nil {
			return nil, nil, err
		}
		first.Inputs, copies = append(first.Inputs, pinned), append(copies, producer)
	}
	return cmp.Or(only, first), copies, pending
}

// secureInputs passes the gates before the copies from other runs, and pins them.
func (n *nodeView) secureInputs(ctx context.Context, copies []*nodeView) error {
	compiled, err := n.compiled()
	if err == nil {
		err = n.passGates(ctx, compiled, copies)
	}
	for _, producer := range copies {
		if other := producer.run; other != n.run && err == nil {
			judged := other.events().stop()
			err = n.run.pin(ctx, other, func(log events) error {
				if log.stop() != judged {
					return errInputPending
				}
				return nil
			})
		}
	}
	return err
}

// choose returns the copy of a producer, which has ended, that the run is to read.
func (v *view) choose(ctx context.Context, policy *script.Policy, producer *script.Node) (*nodeView, error) {
	if reading, fixed := v.Reads[producer.Name]; fixed {
		return v.openFixed(ctx, producer.Name, reading)
	}
	// No policy may take a follow-up away from what was approved, or a re-run from what was corrected.
	if own := v.byName[producer.Name]; own != nil && (v.Follows != nil || v.Parent != nil) {
		if own.final().Failure != "" {
			return nil, own.didNotSucceed()
		}
		return own, nil
	}
	return v.askPolicy(ctx, policy, producer)
}

func (n *nodeView) didNotSucceed() error {
	return &refusal{reason: fmt.Sprintf("node %q did not succeed", n.Name), inherited: true}
}

func (v *view) openFixed(ctx context.Context, name string, reading Reading) (*nodeView, error) {
	producer, err := v.engine.openNode(ctx, reading.RunID, named(name))
	switch {
	case errors.Is(err, ErrNotFound):
		return nil, refuse("node %q cannot be read: %v", name, err)
	case err != nil:
		return nil, err
	case producer == nil:
		return nil, refuse("run %d has no node %q", reading.Run, name)
	}
	switch final, other := producer.final(), producer.run; {
	case final == nil && other.events().stop() == nil:
		return nil, fmt.Errorf("%w, run %d, to finish node %q; if its process was killed, resume it", errInputPending, other.number, name)
	case final == nil || final.Failure != "":
		return nil, refuse("node %q cannot be read from run %d, %s; see to that run, then re-run this one", name, other.number, producer.condition())
	case reading.Content != "" && (final.result() == nil || contentOf(final.result()) != reading.Content):
		return nil, refuse("node %q in run %d no longer holds the rows that were approved", name, other.number)
	}
	return producer, nil
}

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

// condition ends a sentence about the node's run.
func (n *nodeView) condition() string {
	switch final := n.final(); {
	case n.run.events().stop() != nil:
		return "which was stopped"
	case final == nil:
		return "where it is unfinished"
	case final.Omitted:
		return "where its node was skipped"
	case final.Output == nil:
		return "where its node failed"
	}
	return "though its node succeeded there"
}

// asInput returns a table of the node, which is another run's, if it is what the reader's script declares.
func (n *nodeView) asInput(declared *node.Compiled, input script.Input) (*pinnedInput, error) {
	other, found, schema := n.run, n.output().TableOf(input.Side), declared.SchemaOf(input.Side)
	if found == nil {
		return nil, refuse("node %q wrote no table %q in run %d: run it again", n.Name, input.Name(), other.number)
	}
	if !slices.Equal(found.Schema, schema) {
		return nil, refuse("table %q has the fields %s in run %d, but this script declares %s: run node %q again",
			input.Name(), describeFields(found.Schema), other.number, describeFields(schema), n.Name)
	}
	return &pinnedInput{RunID: other.ID, Number: other.number, Table: found}, nil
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
