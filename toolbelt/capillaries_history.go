package toolbelt

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
)

// capillariesHistory is the lines of one of capitoolbelt's histories.
type capillariesHistory []capillariesLine

type capillariesLine struct {
	at     time.Time
	fields []any
}

// add adds a line, unless its time has not come.
func (h *capillariesHistory) add(at time.Time, fields ...any) {
	if !at.IsZero() {
		*h = append(*h, capillariesLine{at, fields})
	}
}

func (a *app) printCapillariesHistory(header string, history capillariesHistory) error {
	slices.SortStableFunc(history, func(a, b capillariesLine) int { return a.at.Compare(b.at) })
	var text strings.Builder
	text.WriteString(header)
	for _, line := range history {
		text.WriteString("\n" + line.at.UTC().Format("2006-01-02T15:04:05.000-0700"))
		for _, field := range line.fields {
			text.WriteString("," + printable(strings.ReplaceAll(fmt.Sprint(field), ",", ";"), ""))
		}
	}
	_, err := fmt.Fprintln(a.stdout, text.String())
	return err
}

// allRuns returns the keyspace's runs, oldest first. A keyspace that does not exist has none.
func (a *app) allRuns(ctx context.Context) ([]run.Summary, error) {
	latest, err := a.latestRuns(ctx, withStore)
	if len(latest) == 0 {
		return nil, err
	}
	runs, err := a.engine.Runs(ctx, a.settings.keyspace, 0, 0)
	slices.Reverse(runs)
	return runs, err
}

func (a *app) getRunHistory(ctx context.Context, _ *capillariesFlags) error {
	runs, err := a.allRuns(ctx)
	if err != nil {
		return err
	}
	var history capillariesHistory
	for _, r := range runs {
		history.add(r.Started, r.Number, script.RunStart, r.Description)
		history.add(r.Ended, r.Number, script.RunComplete, r.State)
		history.add(r.Stopped, r.Number, script.RunStop, r.StoppedBy.Comment)
	}
	return a.printCapillariesHistory("ts,run_id,status,comment", history)
}

func (a *app) getNodeHistory(ctx context.Context, f *capillariesFlags) error {
	runs, err := a.allRuns(ctx)
	if err != nil {
		return err
	}
	wanted := strings.Fields(strings.ReplaceAll(f.runIDs, ",", " "))
	var history capillariesHistory
	for _, r := range runs {
		if len(wanted) > 0 && !slices.Contains(wanted, fmt.Sprint(r.Number)) {
			continue
		}
		if r.State == run.Collected {
			continue
		}
		status, err := a.engine.Status(ctx, r.Ref)
		if err != nil {
			return err
		}
		for _, change := range status.NodeChanges() {
			history.add(change.At, r.Number, change.Node, change.Status, change.Comment)
		}
	}
	return a.printCapillariesHistory("ts,run_id,script_node,written_by_batch_idx,status,comment", history)
}

func (a *app) getBatchHistory(ctx context.Context, f *capillariesFlags) error {
	ref, err := a.aliasedRun(ctx, f)
	if err != nil {
		return err
	}
	status, err := a.engine.Status(ctx, ref)
	if err != nil {
		return err
	}
	names := []string{f.node}
	if f.node == "" {
		names = names[:0]
		for _, node := range status.Nodes {
			names = append(names, node.Name)
		}
	}
	var history capillariesHistory
	for _, name := range names {
		stages, err := a.engine.Stages(ctx, ref, name)
		if err != nil {
			return err
		}
		for _, stage := range slices.DeleteFunc(stages, func(stage run.StageHistory) bool { return stage.Auxiliary }) {
			history.addBatches(status.Summary, name, stage)
		}
	}
	return a.printCapillariesHistory("ts,run_id,script_node,batch_idx,batches_total,status,first_token,last_token,instance,thread,comment", history)
}

// addBatches gives each batch's number for its tokens, as Capillaries does for a file.
func (h *capillariesHistory) addBatches(r run.Summary, node string, stage run.StageHistory) {
	for i, batch := range stage.Batches {
		add := func(at time.Time, status script.NodeStatus, comment string) {
			h.add(at, r.Number, node, i, len(stage.Batches), status, i, i, comment)
		}
		for _, attempt := range batch.Attempts {
			add(attempt.Started, script.NodeStart, batch.Label)
			switch attempt.Outcome {
			case run.OutcomeSucceeded:
				add(attempt.Ended, script.NodeSuccess, fmt.Sprintf("%d rows read; %d written", attempt.Counts.Read, attempt.Counts.Written))
			case run.OutcomeFailed, run.OutcomeGaveUp:
				add(attempt.Ended, script.NodeFail, attempt.Failure)
			}
		}
		if batch.State == run.NodeStopped {
			add(r.Stopped, script.NodeRunStopReceived, "the run was stopped")
		}
	}
}
