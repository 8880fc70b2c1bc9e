package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	if err := n.checkSoleWriter(program); err != nil {
		return &step{Failure: storable(err.Error())}, nil, nil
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
