package dataset

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Compactor is the node kind that merges a dataset's small parts.
var Compactor = node.Define("compact_dataset", "Merges the small parts of a dataset, and their indexes, while others read and append.", newCompactor)

const rewriteStage = "rewrite"

type compactorSettings struct {
	Processor struct {
		Compact struct {
			Name script.Text `key:"name" required:"true" short:"true" doc:"The dataset. One that does not exist yet is left alone."`
			Full bool        `key:"full" doc:"Merges all the parts of each period into one, however large they are."`
		} `key:"compact" required:"true"`
	} `key:"p" required:"true"`
}

type compactor struct {
	name string
	full bool
}

func newCompactor(b *node.Builder, settings *compactorSettings) node.Node {
	n := &compactor{name: datasetName(b, settings.Processor.Compact.Name), full: settings.Processor.Compact.Full}
	b.CompactsDataset(n.name)
	return n
}

// CompactionKeyspace is the usual keyspace for the runs of Compaction.
const CompactionKeyspace = "compactions"

// Compaction returns a script that compacts a dataset.
func Compaction(name string, full bool) *script.Source {
	text := fmt.Sprintf(`{"nodes": {"compact": {"p": {"compact": {"name": %s, "full": %t}}}}}`, node.Detail(name), full)
	return &script.Source{URL: "compact.json", Text: text}
}

// chooseVersion returns the version to compact, or 0 if there is nothing to merge.
func (n *compactor) chooseVersion(ctx context.Context, datasets node.Datasets) (int, error) {
	head, err := datasets.Catalog().Head(ctx, n.name)
	if err != nil {
		return 0, err
	}
	if merges, err := datasets.Catalog().Merges(ctx, head, n.full); len(merges) == 0 {
		return 0, err
	}
	return head.Number, datasets.Borrow(ctx, head)
}

func (n *compactor) Plan(ctx context.Context, planner *node.Planner) (*node.Output, error) {
	if planner.Datasets == nil {
		return nil, errNoStore
	}
	number, err := decide(planner, "choose parts", func() (int, error) { return n.chooseVersion(ctx, planner.Datasets) })
	if err != nil {
		return nil, err
	}
	if number == 0 {
		return &node.Output{Notes: []string{fmt.Sprintf("dataset %q has no parts worth merging", n.name)}}, nil
	}
	catalog := planner.Datasets.Catalog()
	v, err := catalog.Version(ctx, n.name, number)
	if err != nil {
		return nil, err
	}
	merges, err := catalog.Merges(ctx, v, n.full)
	if err != nil {
		return nil, err
	}
	changes, counts, err := rewrite(ctx, planner, v, merges)
	if err == nil {
		err = buildIndexes(planner, v.Shape(), changes)
	}
	if err != nil {
		return nil, err
	}
	return &node.Output{Counts: counts, Delivery: &node.Batch{Detail: node.Detail(changes)}}, nil
}

// rewrite returns a change for each merge, without its indexes. Rows that are in large chunks stay there.
func rewrite(ctx context.Context, planner *node.Planner, v *dataset.Version, merges [][]*dataset.Version) ([]dataset.Change, node.Counts, error) {
	changes, size := make([]dataset.Change, len(merges)), planner.Sizing.BatchBytes
	var shares []share
	var owners []*dataset.Part
	for i, parts := range merges {
		manifests, err := planner.Datasets.Catalog().Manifests(ctx, parts)
		if err != nil {
			return nil, node.Counts{}, err
		}
		changes[i] = v.Merge(parts, manifests)
		var own []share
		for _, manifest := range manifests {
			small := manifest.Chunks.Bytes() < int64(len(manifest.Chunks)*planner.Sizing.ChunkBytes/4)
			own = append(own, cut(dataset.Piece{Part: manifest}, size, small)...)
		}
		for _, s := range pack(own, size) {
			shares, owners = append(shares, s), append(owners, &changes[i].Part)
		}
	}
	rewritten, err := copyShares(planner, &node.Stage{Name: rewriteStage, Detail: node.Detail(v.Schema)}, shares)
	if err != nil {
		return nil, node.Counts{}, err
	}
	for i, result := range rewritten.Results {
		owners[i].Extend(*result.Part)
	}
	return changes, rewritten.Counts(), nil
}

func (n *compactor) Execute(ctx context.Context, attempt *node.Attempt) error {
	switch attempt.Stage.Name {
	case node.DeliverStage:
		return n.deliver(ctx, attempt)
	case rewriteStage:
		return copyRows(ctx, attempt, nil)
	}
	return executeIndex(ctx, attempt)
}

// deliver makes each merge whose parts are still there. Appends never stand in its way.
func (n *compactor) deliver(ctx context.Context, attempt *node.Attempt) error {
	var changes []dataset.Change
	if err := json.Unmarshal(attempt.Batch.Detail, &changes); err != nil {
		return err
	}
	var merged, made, overtaken int
	for _, change := range changes {
		attempt.Progress(0)
		switch _, err := attempt.Datasets.Commit(ctx, change); {
		case errors.Is(err, dataset.ErrConflict):
			overtaken += len(change.Merged)
		case err != nil:
			return err
		default:
			merged, made = merged+len(change.Merged), made+1
		}
	}
	if made > 0 {
		attempt.Result.Notes = append(attempt.Result.Notes, fmt.Sprintf("merged %d parts of dataset %q into %d", merged, n.name, made))
	}
	if overtaken > 0 {
		attempt.Result.Notes = append(attempt.Result.Notes, fmt.Sprintf("left %d parts of dataset %q, since some were merged or replaced meanwhile", overtaken, n.name))
	}
	return nil
}
