package kafka

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/intake"
	"github.com/runnel-etl/runnel/pkg/table"
)

const (
	// findStage fixes the offsets that the run reads. As a batch, it can wait for a broker without holding up the engine.
	findStage = "find offsets"
	readStage = "read"
	// Offsets do not show sizes, so the first batches are cut by a guess, and what they leave by what they saw.
	guessedMessageBytes = 128
	// mostBatches bounds a stage, since a compacted topic may have far more offsets than messages.
	mostBatches = 4096
	pollTimeout = 2 * time.Second
)

// piece is a batch that has been read.
type piece struct {
	task
	outcome
	batch  node.Batch
	result *node.Result
}

// stretch is offsets to read, with the bytes that each is thought to have.
type stretch struct {
	span
	offsetBytes float64
}

func (n *source) Plan(ctx context.Context, planner *node.Planner) (*node.Output, error) {
	found, err := planner.Run(func() (*node.Stage, error) {
		committed, err := planner.Cursor(ctx)
		return &node.Stage{Name: findStage, Batches: []node.Batch{{Label: n.topic, Detail: committed}}, Auxiliary: true}, err
	})
	if err != nil {
		return nil, err
	}
	var unread backlog
	first, err := planner.Run(func() (*node.Stage, error) {
		// Asking for the cursor again makes a re-run keep this stage too, and so its parent's offsets.
		_, err := planner.Cursor(ctx)
		if err == nil {
			err = json.Unmarshal(found.Results[0].Detail, &unread)
		}
		return &node.Stage{Name: readStage, Batches: n.cut(unread.stretches(), planner.Sizing), Detail: found.Results[0].Detail}, err
	})
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(first.Stage.Detail, &unread); err != nil {
		return nil, err
	}
	pieces, err := n.readOn(planner, first)
	if err != nil {
		return nil, err
	}
	output, err := n.finish(planner, pieces)
	if err != nil {
		return nil, err
	}
	output.Notes, output.Sampled = n.notes(&unread, pieces), n.sampled && unread.Left > 0
	output.Cursor = node.Detail(unread.Next)
	return output, nil
}

func (b *backlog) stretches() (all []stretch) {
	for partition, start := range b.Starts {
		whole := span{TopicID: b.Next.ID, Partition: int32(partition), Epoch: b.Next.Epochs[partition], Start: start, End: b.Next.Offsets[partition]}
		if whole.Start < whole.End {
			all = append(all, stretch{whole, guessedMessageBytes})
		}
	}
	return all
}

// readOn runs stages for whatever the batches before them left, and returns all the batches in the topic's order.
func (n *source) readOn(planner *node.Planner, sealed *node.Sealed) (pieces []piece, err error) {
	for {
		var left []stretch
		for i, result := range sealed.Results {
			p := piece{batch: sealed.Stage.Batches[i], result: result}
			if err := cmp.Or(json.Unmarshal(p.batch.Detail, &p.task), json.Unmarshal(result.Detail, &p.outcome)); err != nil {
				return nil, err
			}
			if rest := p.span; p.Reached < p.End {
				rest.Start, p.End = p.Reached, p.Reached
				p.batch.Label, left = n.label(p.span), append(left, stretch{rest, float64(p.Bytes) / float64(p.End-p.Start)})
			}
			pieces = append(pieces, p)
		}
		if left == nil {
			break
		}
		if sealed, err = planner.RunStage(&node.Stage{Name: readStage, Batches: n.cut(left, planner.Sizing)}); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(pieces, func(a, b piece) int {
		return cmp.Or(cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.Start, b.Start))
	})
	return pieces, nil
}

func (n *source) cut(stretches []stretch, sizing table.Sizing) (batches []node.Batch) {
	var total float64
	for _, each := range stretches {
		total += float64(float64(each.End-each.Start) * each.offsetBytes)
	}
	size := max(float64(sizing.BatchSize(int64(min(total, 1<<60)))), total/mostBatches)
	for _, each := range stretches {
		step := int64(min(max(size/each.offsetBytes, 1), float64(each.End-each.Start)))
		for part := each.span; part.Start < each.End; part.Start = part.End {
			part.End = min(part.Start+step, each.End)
			batches = append(batches, node.Batch{Label: n.label(part), Detail: node.Detail(task{span: part, MaxBytes: 2 * sizing.BatchBytes})})
		}
	}
	return batches
}

func (n *source) label(s span) string {
	return fmt.Sprintf("%s, partition %d, offsets %d to %d", n.topic, s.Partition, s.Start, s.End-1)
}

// finish judges the rejects, and makes the tables.
func (n *source) finish(planner *node.Planner, pieces []piece) (*node.Output, error) {
	read, examples := &node.Sealed{Stage: &node.Stage{Name: readStage}}, []string(nil)
	for _, p := range pieces {
		read.Stage.Batches, read.Results = append(read.Stage.Batches, p.batch), append(read.Results, p.result)
		examples = append(examples, p.Examples...)
	}
	if n.budget == nil {
		return n.writer.Finish(planner, read)
	}
	if err := n.budget.Judge(read.Counts(), false, examples); err != nil {
		return nil, err
	}
	output, err := n.writer.Finish(planner, read)
	if err == nil {
		output.Sides = map[string]*table.Table{intake.RejectsSide: read.SideTable(rejectsSchema)}
	}
	return output, err
}

func (n *source) notes(unread *backlog, pieces []piece) (notes []string) {
	for _, loss := range unread.Losses {
		notes = append(notes, "loss accepted: "+loss)
	}
	if unread.Left > 0 && !n.sampled {
		notes = append(notes, fmt.Sprintf("offsets that max_messages leaves for later runs: %d", unread.Left))
	}
	// A misspelled path would otherwise just be null.
	var absent []string
	for _, c := range n.columns {
		seen := slices.ContainsFunc(pieces, func(p piece) bool { return !slices.Contains(p.Absent, c.Name) })
		if !seen && slices.ContainsFunc(pieces, func(p piece) bool { return p.result.Counts.Written > 0 }) {
			absent = append(absent, c.Name)
		}
	}
	if absent != nil {
		notes = append(notes, "no message has a key for: "+strings.Join(absent, ", "))
	}
	return notes
}

func (n *source) Execute(ctx context.Context, attempt *node.Attempt) error {
	brokers, err := reach(attempt.Files, n.urls)
	if err != nil {
		return err
	}
	warned := false
	brokers.waiting = func(cause error) {
		if attempt.Progress(0); !warned { // A rival attempt would only wait too.
			attempt.Log.Warn().Str("broker", brokers.name).Err(cause).Msg("waiting for Kafka")
		}
		warned = true
	}
	if attempt.Stage.Name == findStage {
		return n.find(ctx, attempt, brokers)
	}
	var wanted task
	if err := json.Unmarshal(attempt.Batch.Detail, &wanted); err != nil {
		return err
	}
	return n.load(ctx, attempt, brokers, wanted)
}

func (n *source) find(ctx context.Context, attempt *node.Attempt, brokers *cluster) error {
	from, unread, err := n.look(ctx, brokers, attempt.Batch.Detail)
	if err != nil {
		return err
	}
	if unread.Losses != nil && n.acceptedLoss != from.code() {
		return unread.lossError(n.topic, from)
	}
	unread.limit(n.limit)
	attempt.Result.Detail = node.Detail(unread)
	return nil
}

// HasNew implements node.Poller. It leaves any trouble for a run to wait out or report.
func (n *source) HasNew(ctx context.Context, poll node.Poll) (bool, error) {
	brokers, err := reach(poll.Files, n.urls)
	if err != nil || poll.Cursor == nil {
		return true, nil //nolint:nilerr // The run will say it.
	}
	soon, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	_, unread, err := n.look(soon, brokers, poll.Cursor)
	return err != nil || unread.Losses != nil || unread.size() > 0, ctx.Err()
}

// look returns a committed cursor, which may be none, and what follows it.
func (n *source) look(ctx context.Context, brokers *cluster, committed json.RawMessage) (from *cursor, unread *backlog, err error) {
	if committed != nil {
		if json.Unmarshal(committed, &from) != nil || from == nil || from.Format != cursorFormat || len(from.Epochs) != len(from.Offsets) {
			return nil, nil, errors.New("the node's cursor was written by another kind of node, or by a later version of Runnel")
		}
	}
	brokers.untried = from == nil
	err = brokers.do(ctx, func(client *kgo.Client) (err error) {
		unread, err = n.findBacklog(ctx, client, from)
		return err
	})
	return from, unread, err
}
