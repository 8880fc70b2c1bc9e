// Package demo gives an empty store a past: some scripts, their made-up data, and
// the runs and decisions of a small team. All of it really runs, and the data is
// the same each time.
package demo

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

//go:embed scripts
var embedded embed.FS

// Play writes the scripts and their data to an empty folder, and runs them. A daemon must be working for the engine.
func Play(ctx context.Context, engine *run.Engine, folder string) error {
	scripts, _ := fs.Sub(embedded, "scripts") // It refuses only a malformed name.
	s := &story{ctx: ctx, engine: engine, folder: folder, err: os.CopyFS(folder, scripts)}
	s.shop()
	s.supplierPrices()
	s.monthEnd()
	return s.err
}

func (s *story) shop() {
	s.write("in/customers.csv", customers())
	for day := 1; day <= 5; day++ {
		s.write(fmt.Sprintf("in/orders/2026-11-%02d.csv", day), orders(day))
		s.start("shop", "scheduler", fmt.Sprintf("Orders up to %d November", day), nil, run.Succeeded)
	}
}

// supplierPrices ends with a failed batch. A re-run gets through if it allows a bad row.
func (s *story) supplierPrices() {
	strict := map[string]any{"bad_rows": script.Untyped("0")}
	for i, supplier := range []string{"adler", "brandt", "castell", "dorn"} {
		s.write("in/prices/"+supplier+".csv", prices(i))
	}
	s.start("supplier_prices", "scheduler", "Week 47", strict, run.Succeeded)
	s.write("in/prices/castell.csv", prices(2)+"A-9001,on request\n")
	s.start("supplier_prices", "scheduler", "Week 48", strict, run.Failed)
}

// monthEnd has one month approved at once, one after a correction, and one left waiting.
func (s *story) monthEnd() {
	const bookkeeper, controller = "maria", "jonas"
	closeMonth := func(books month, bank, description string) run.Ref {
		s.write(books.file("bank"), bank)
		s.write(books.file("ledger"), books.ledger)
		return s.start("month_end", bookkeeper, description, nil, run.Waiting)
	}
	september, october, november := monthOf(9), monthOf(10), monthOf(11)
	s.approve(closeMonth(september, september.bank, "September close"), run.Actor{User: controller, Comment: "Agrees with the statement"})

	incomplete := closeMonth(october, firstLines(october.bank, 900), "October close")
	s.reject(incomplete, run.Actor{User: controller, Comment: "The October statement stops on the 21st"})
	s.write(october.file("bank"), october.bank)
	s.approve(s.rerun(incomplete, run.Actor{User: bookkeeper, Comment: "With the whole statement"}), run.Actor{User: controller, Comment: "Complete now"})

	s.write(october.file("ledger"), october.ledger+october.lateEntries)
	closeMonth(november, november.bank+novemberSurprises, "November close")
}

// story does nothing more once a step has failed.
type story struct {
	ctx    context.Context
	engine *run.Engine
	folder string
	err    error
}

func (s *story) write(name, text string) {
	path := filepath.Join(s.folder, name)
	if s.err == nil {
		s.err = os.MkdirAll(filepath.Dir(path), 0o750)
	}
	if s.err == nil {
		s.err = os.WriteFile(path, []byte(text), 0o600)
	}
}

// follow waits for the run that begin starts, and checks how it ends.
func (s *story) follow(want run.State, begin func() (run.Summary, error)) run.Ref {
	if s.err != nil {
		return run.Ref{}
	}
	var status *run.Status
	started, err := begin()
	if err == nil {
		status, err = s.engine.Wait(s.ctx, started.Ref)
	}
	if s.err = err; err == nil && status.State != want {
		s.err = fmt.Errorf("%s ended as %s, not %s: %w", started.Ref, status.State, want, status.Err())
	}
	return started.Ref
}

func (s *story) start(name, user, description string, parameters map[string]any, want run.State) run.Ref {
	return s.follow(want, func() (run.Summary, error) {
		text, err := embedded.ReadFile("scripts/" + name + ".yaml")
		if err != nil {
			return run.Summary{}, err
		}
		source := &script.Source{URL: name + ".yaml", Text: string(text), Directory: s.folder, Parameters: parameters}
		started, _, err := s.engine.Start(s.ctx, run.Request{Keyspace: name, Source: source, User: user, Description: description, Sizing: table.DefaultSizing()})
		return started, err
	})
}

func (s *story) rerun(ref run.Ref, actor run.Actor) run.Ref {
	return s.follow(run.Waiting, func() (run.Summary, error) {
		started, _, err := s.engine.Rerun(s.ctx, run.RerunRequest{Run: ref, Redo: run.Redo{Changed: true}, Actor: actor})
		return started, err
	})
}

const gateName = "journal"

func (s *story) approve(ref run.Ref, actor run.Actor) {
	s.follow(run.Succeeded, func() (run.Summary, error) {
		gate, err := s.engine.Gate(s.ctx, ref, gateName)
		if err != nil {
			return run.Summary{}, err
		}
		result, err := s.engine.Approve(s.ctx, run.Decision{Run: ref, Gate: gateName, Actor: actor, Digest: gate.Digest})
		if err != nil {
			return run.Summary{}, err
		}
		return *result.FollowUp, nil
	})
}

func (s *story) reject(ref run.Ref, actor run.Actor) {
	if s.err == nil {
		s.err = s.engine.Reject(s.ctx, run.Decision{Run: ref, Gate: gateName, Actor: actor})
	}
}
