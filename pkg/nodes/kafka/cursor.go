package kafka

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/zeebo/xxh3"

	"github.com/runnel-etl/runnel/pkg/node"
)

const cursorFormat = 1

var errStale = errors.New("the broker knows less of the topic than an earlier one did")

// cursor is how far a topic has been read.
type cursor struct {
	Format int `json:"format"`
	// ID tells the topic from a later one of the same name.
	ID string `json:"id"`
	// Offsets has each partition's first unread offset, and Epochs its leader's epoch when that was the case.
	Offsets []int64 `json:"offsets"`
	Epochs  []int32 `json:"epochs"`
}

// code names a loss by the cursor that met it, which cannot move until the loss is accepted.
func (c *cursor) code() string { return fmt.Sprintf("loss-%08x", uint32(xxh3.Hash(node.Detail(c)))) }

// backlog is the unread offsets of each partition: from Starts up to the Offsets of Next.
type backlog struct {
	Starts []int64 `json:"starts"`
	Next   cursor  `json:"next"`
	// Losses describes the messages between the cursor and Starts.
	Losses []string `json:"losses,omitempty"`
	// Left counts the offsets beyond Next that a limit leaves for later.
	Left int64 `json:"left,omitempty"`
}

func (b *backlog) size() (offsets int64) {
	for partition, start := range b.Starts {
		offsets += b.Next.Offsets[partition] - start
	}
	return offsets
}

// limit shortens the backlog to about that many offsets, sharing them so that no partition starves.
func (b *backlog) limit(offsets int64) {
	total := b.size()
	if offsets == 0 || total <= offsets {
		return
	}
	for partition, start := range b.Starts {
		length := b.Next.Offsets[partition] - start
		b.Next.Offsets[partition] = start + min(max(int64(float64(length)*float64(offsets)/float64(total)), 1), length)
	}
	b.Left = total - b.size()
}

// lossError is the failure for losses that the script has not accepted.
func (b *backlog) lossError(topic string, from *cursor) error {
	const shown = 5
	losses := b.Losses
	if len(losses) > shown {
		losses = append(losses[:shown:shown], fmt.Sprintf("and so on in %d more partitions", len(losses)-shown))
	}
	return fmt.Errorf("topic %q: %s. To go on all the same, add accept_loss: %s to r.kafka", topic, strings.Join(losses, "; "), from.code())
}

// findBacklog asks the brokers what follows a cursor, which is nil the first time.
func (n *source) findBacklog(ctx context.Context, client *kgo.Client, from *cursor) (*backlog, error) {
	t, err := describe(ctx, client, n.topic)
	if err != nil {
		return nil, err
	}
	b := &backlog{Next: cursor{Format: cursorFormat, ID: hex.EncodeToString(t.id[:])}}
	all := make([]int32, len(t.leaders))
	for partition, chief := range t.leaders {
		all[partition], b.Next.Epochs = int32(partition), append(b.Next.Epochs, chief.epoch)
	}
	firsts, err := t.offsetsAt(ctx, all, earliest)
	if err != nil {
		return nil, err
	}
	ends, err := t.offsetsAt(ctx, all, latest)
	if err != nil {
		return nil, err
	}
	for _, partition := range all {
		b.Starts, b.Next.Offsets = append(b.Starts, firsts[partition]), append(b.Next.Offsets, max(ends[partition], firsts[partition]))
	}
	switch {
	case from == nil:
		err = b.startAt(ctx, t, all, n.start)
	case from.ID != b.Next.ID:
		b.Losses = []string{"it was deleted and created again, or this is another cluster, so it would be read from its beginning"}
	default:
		err = b.resume(ctx, t, from)
	}
	return b, err
}

// startAt moves the starts from the partitions' beginnings to a time.
func (b *backlog) startAt(ctx context.Context, t *topic, all []int32, time int64) error {
	if time == earliest {
		return nil
	}
	starts, err := t.offsetsAt(ctx, all, time)
	for partition, start := range starts {
		if end := b.Next.Offsets[partition]; start < 0 || start > end {
			start = end
		}
		b.Starts[partition] = start
	}
	return err
}

// resume moves the starts from the partitions' beginnings to a cursor, and notes where it cannot.
func (b *backlog) resume(ctx context.Context, t *topic, from *cursor) error {
	if len(from.Offsets) > len(t.leaders) {
		return errStale
	}
	epochs := map[int32]int32{}
	for partition, epoch := range from.Epochs {
		if now := t.leaders[partition].epoch; now < epoch {
			return errStale
		} else if epoch >= 0 && (now > epoch || from.Offsets[partition] > b.Next.Offsets[partition]) {
			epochs[int32(partition)] = epoch
		}
	}
	kept, err := t.epochEnds(ctx, epochs)
	if err != nil {
		return err
	}
	// A partition that is new to the cursor is unread from offset 0.
	for partition, next := range slices.Concat(from.Offsets, make([]int64, len(t.leaders)-len(from.Offsets))) {
		if end, asked := kept[int32(partition)]; asked && 0 <= end && end < next {
			b.Losses = append(b.Losses, fmt.Sprintf("partition %d was cut back to offset %d after it was read up to %d, so other messages may now have those offsets", partition, end, next))
			next = end
		}
		if first := b.Starts[partition]; next < first {
			b.Losses = append(b.Losses, fmt.Sprintf("offsets %d to %d of partition %d were deleted before they were read", next, first-1, partition))
			next = first
		}
		// A new leader's stable offset may lag for a moment.
		b.Starts[partition], b.Next.Offsets[partition] = next, max(b.Next.Offsets[partition], next)
	}
	return nil
}
