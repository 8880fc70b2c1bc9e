package run

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/runnel-etl/runnel/pkg/node"
)

// nodeView is what this process knows of a node in a run.
type nodeView struct {
	*outline
	run               *view
	parents, children []*nodeView

	// steps is nil until the parents have ended, since its keys follow from how they did.
	steps atomic.Pointer[chain[step]]
	open  atomic.Pointer[stage]

	// advancing admits one goroutine, which spares the store a race. It guards the fields below it.
	advancing     chan struct{}
	planningTries int
	saidWaiting   bool
}

// known returns the node's steps as of the last look.
func (n *nodeView) known() links[step] {
	if steps := n.steps.Load(); steps != nil {
		return steps.snapshot()
	}
	return links[step]{}
}

// final returns the node's last step, or nil if it is not known to have ended.
func (n *nodeView) final() *step {
	if latest, _ := n.known().latest(); latest != nil && latest.isFinal() {
		return latest
	}
	return nil
}

// output returns what the node is known to have produced for others to read, or nil.
func (n *nodeView) output() *node.Output {
	if final := n.final(); final != nil {
		return final.Output
	}
	return nil
}

func (n *nodeView) isHeld() bool { return n.final() != nil && n.final().Held }

// chosenInputs returns the Inputs of the node's first step, or none if that is not known.
func (n *nodeView) chosenInputs() []*pinnedInput {
	if steps := n.known().values(); len(steps) > 0 {
		return steps[0].Inputs
	}
	return nil
}

// producers returns the copy behind each input that the node has chosen, leaving out those of collected runs.
func (n *nodeView) producers(ctx context.Context) (producers []*nodeView, err error) {
	for i, pinned := range n.chosenInputs() {
		producer := n.run.byName[n.Inputs[i]]
		if pinned != nil {
			if producer, err = n.run.engine.openNode(ctx, pinned.RunID, named(n.Inputs[i])); err != nil && !errors.Is(err, ErrNotFound) {
				return nil, err
			}
		}
		if producer != nil {
			producers = append(producers, producer)
		}
	}
	return producers, nil
}

// ancestry returns the node and then all that it reads, however indirectly.
func (n *nodeView) ancestry(ctx context.Context) ([]*nodeView, error) {
	all, seen := []*nodeView{n}, map[*nodeView]bool{n: true}
	for i := 0; i < len(all); i++ {
		producers, err := all[i].producers(ctx)
		if err != nil {
			return nil, err
		}
		for _, producer := range producers {
			if !seen[producer] {
				all, seen[producer] = append(all, producer), true
			}
		}
	}
	return all, nil
}

// refresh reads the node's new steps and, if need be, those of its ancestors.
func (n *nodeView) refresh(ctx context.Context) error {
	if n.steps.Load() == nil {
		basis := []string{n.Name}
		for _, parent := range n.parents {
			if err := parent.refresh(ctx); err != nil || parent.final() == nil {
				return err
			}
			_, hash := parent.known().latest()
			basis = append(basis, hash)
		}
		n.steps.CompareAndSwap(nil, newChain(n.run.engine, "step/"+n.run.ID+"/"+hashOf(basis...), (*step).isFinal))
	}
	return n.steps.Load().refresh(ctx)
}

// current returns the stage that is planned and not sealed, or nil.
func (n *nodeView) current() *stage { return n.stageAt(n.known()) }

func (n *nodeView) stageAt(known links[step]) *stage {
	latest, hash := known.latest()
	if latest == nil || latest.isFinal() {
		n.open.Store(nil)
		return nil
	}
	open := n.open.Load()
	if open == nil || open.hash != hash {
		open = &stage{plan: latest.Plan, node: n, hash: hash, toRun: latest.Plan.unadopted()}
		n.open.Store(open)
	}
	return open
}

// stages returns all the node's stages so far.
func (n *nodeView) stages() []*stage {
	var stages []*stage
	for _, link := range n.known().all {
		if link.value == nil {
			continue
		}
		if link.value.Seal != nil {
			stages[len(stages)-1].seal = link.value.Seal
		}
		if link.value.Plan != nil {
			stages = append(stages, &stage{plan: link.value.Plan, node: n, hash: link.hash})
		}
	}
	return stages
}

func (n *nodeView) compiled() (*node.Compiled, error) {
	program, err := n.run.program()
	if err != nil {
		return nil, err
	}
	return program.Node(n.Name), nil
}
