package simulator

import (
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/store"
)

//go:embed testdata/gated.yaml
var gatedScript string

// supervisedJob fails on a bad cell. Once that is corrected, it has a check that asks, and a node behind two of three gates.
func supervisedJob() *job {
	return &job{
		name: "supervised", script: gatedScript,
		inputs:      map[string]string{"/in/a.csv": "n\n1\n-1\n", "/in/b.csv": "n\nbad\n", "/in/c.csv": "n\n3\n30\n-300\n"},
		corrections: map[string]string{"/in/b.csv": "n\n2\n"},
	}
}

// supervise sets operators on whatever needs one, always several at once, and reports whether all is over.
// Nobody repeats an approval or a re-run that the store has logged: finishing those is the reconciler's job.
func (w *world) supervise(engine *run.Engine, runs []run.Summary, active int) (over bool, err error) {
	if err := w.checkHeirs(runs); err != nil {
		return false, err
	}
	// A run that the store has forgotten may stay listed.
	over = active == 0 || w.fired[forget] > 0 && w.checkOutputs(true) == nil
	for _, summary := range runs {
		if summary.State == run.Collected || summary.Superseded && summary.State != run.Running {
			continue
		}
		status, err := engine.Status(always, summary.Ref)
		if err != nil {
			return false, err
		}
		switch status.State {
		case run.Succeeded, run.Approved:
			continue
		case run.Stopped:
			w.resume(summary.Ref)
		case run.Failed:
			if w.lostItsInput(status) && w.checkOutputs(true) == nil {
				w.fired[spareOrphan], w.orphanFailure = 1, status.Err().Error()
				continue // Another run has done its work.
			}
			err = w.correct(status)
		case run.Waiting:
			w.decide(summary)
		}
		if over = false; err != nil {
			return false, err
		}
	}
	if !over {
		return false, nil
	}
	return true, w.checkTables(engine, runs)
}

// lostItsInput reports whether a follow-up failed on a table of another run that the store has forgotten.
func (w *world) lostItsInput(failed *run.Status) bool {
	return w.fired[forget] > 0 && failed.Follows > 0 && strings.Contains(failed.Err().Error(), "not found")
}

func (w *world) correct(status *run.Status) error {
	failure := status.Err().Error()
	// A store that forgets can set a run to reading again after its file was corrected.
	expected := strings.Contains(failure, "/in/b.csv") || strings.Contains(failure, "which was stopped") || w.lostItsInput(status)
	// A stop removes the output folder's marker, which the run misses if the store then forgets that stop.
	if w.fired[forget] > 0 && w.fired[stopAndResume] > 0 && strings.Contains(failure, "does not see the folder") {
		w.fired[lostMarker], expected = 1, true
	}
	if !expected {
		return fmt.Errorf("%s failed: %s", status.Ref, failure)
	}
	if w.lostItsInput(status) {
		w.fired[rerunsOrphan], w.orphanFailure = 1, failure
	}
	for name, content := range w.job.corrections {
		w.files.Put(name, []byte(content))
	}
	for range 2 {
		w.rerun(run.RerunRequest{Run: status.Ref, Redo: run.Redo{Changed: status.Follows == 0}})
	}
	w.collect()
	return nil
}

// decide has two operators approve each gate, one all at once and the other unit by unit.
func (w *world) decide(waiting run.Summary) {
	for _, name := range waiting.Gates {
		for _, byUnit := range []bool{false, true} {
			w.act(approverCrash, func(p *process) error { return approve(p, waiting.Ref, name, byUnit) })
		}
	}
	if w.spareReruns > 0 && waiting.Follows == 0 && w.random.IntN(2) == 0 {
		w.spareReruns--
		w.rerun(run.RerunRequest{Run: waiting.Ref, Redo: run.Redo{Node: "load", Batch: new(2)}})
	}
	w.collect()
}

func approve(p *process, ref run.Ref, name string, byUnit bool) error {
	gate, err := p.engine.Gate(p.ctx, ref, name)
	if err != nil || gate.State != run.GateOpen {
		return err
	}
	decision := run.Decision{Run: ref, Gate: name, Actor: run.Actor{User: p.name}, Digest: gate.Digest}
	for _, unit := range gate.Tables[0].Units {
		if byUnit {
			decision.Units = []string{unit.Hash}
		}
		if result, err := p.engine.Approve(p.ctx, decision); err != nil || result.Remaining == 0 {
			return err
		}
	}
	return nil
}

func (w *world) rerun(request run.RerunRequest) {
	w.act(rerunnerCrash, func(p *process) error {
		_, _, err := p.engine.Rerun(p.ctx, request)
		return err
	})
}

// collect applies the harshest rule: it keeps only what it must, and deletes the rest at once.
func (w *world) collect() {
	w.act(collectorCrash, func(p *process) error {
		_, err := p.engine.Collect(p.ctx, run.CollectRequest{Keyspace: keyspace})
		return err
	})
}

// act runs a command after a random while, so that it meets the others at any point of theirs.
func (w *world) act(crash fault, command func(*process) error) {
	w.after(w.upTo([]time.Duration{time.Millisecond, 2 * time.Second}[w.random.IntN(2)]), func() {
		w.operate(func(p *process) {
			if err := command(p); errors.Is(err, store.ErrUnavailable) {
				w.failedStarts.Add(1)
			}
		}, func() { w.fired[crash]++ })
	})
}

// checkHeirs requires one follow-up per gate and one re-run per run, unless the store has forgotten who decided.
func (w *world) checkHeirs(runs []run.Summary) error {
	heirs := map[string]int{}
	for _, heir := range runs {
		cause := fmt.Sprintf("the re-run of run %d", heir.RerunOf)
		if heir.RerunOf == 0 {
			cause = fmt.Sprintf("gate %q of run %d", heir.FollowsGate, heir.Follows)
		}
		if other := heirs[cause]; other > 0 && heir.RerunOf+heir.Follows > 0 && w.fired[forget] == 0 {
			return fmt.Errorf("%s started both run %d and run %d", cause, heir.Number, other)
		}
		heirs[cause] = heir.Number
	}
	return nil
}

// checkTables reads every chunk of every table that is kept. A store that forgets loses chunks by itself.
func (w *world) checkTables(engine *run.Engine, runs []run.Summary) error {
	for _, summary := range runs {
		if summary.State == run.Collected {
			w.fired[collectedRun]++
			continue
		}
		for _, name := range []string{"load", "kept", "left", "right", "both"} {
			kept, err := engine.Table(always, summary.Ref, name)
			if errors.Is(err, run.ErrNotFound) || w.fired[forget] > 0 {
				continue
			}
			if err != nil {
				return err
			}
			for _, chunk := range kept.Table.Chunks() {
				if _, err := kept.Storage.ReadChunk(always, chunk, nil); err != nil {
					return fmt.Errorf("table %q of %s: %w", name, summary.Ref, err)
				}
			}
		}
	}
	return nil
}
