package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/intake"
)

const (
	// Messages are decoded in blocks, whose ends do not depend on those of the broker's replies.
	blockBytes = 1 << 20
	// overheadBytes is what a message counts for beside its key and value.
	overheadBytes = 16
)

var (
	errTombstone = errors.New(`the message is a tombstone; name a "deleted" column to keep those, or set skip_tombstones`)
	errBinaryKey = errors.New("the message's key is not UTF-8 text")
	errNoTime    = errors.New("the message's timestamp is not one from 1970 to 2262, in milliseconds")
)

// task is the detail of a batch.
type task struct {
	span
	// MaxBytes ends the batch early, so that a wrong guess at the size of its messages does no harm.
	MaxBytes int64 `json:"max_bytes"`
}

// outcome is what a batch tells Plan.
type outcome struct {
	// Reached is the first offset that was not read, and Bytes the size of the messages before it.
	Reached int64 `json:"reached"`
	Bytes   int64 `json:"bytes"`
	// Examples has the first few rejects.
	Examples []string `json:"examples,omitempty"`
	// Absent lists the columns that no message had.
	Absent []string `json:"absent,omitempty"`
}

// envelope is what a message has beside its value.
type envelope struct {
	key          []byte
	time, offset int64
}

// loader passes the messages of one attempt to the table.
type loader struct {
	*source
	attempt *node.Attempt
	task    task
	outcome outcome
	decoder *intake.MessageLoader
	// rejects is nil if the first bad message fails.
	rejects *intake.Rejects

	// The block is messages, with an envelope each, and began when outcome.Bytes was blockStart.
	messages   []intake.Message
	envelopes  []envelope
	blockStart int64
	extra      []*column.Vector
	// These say which details the script reads.
	readsKey, readsTime, keepsTombstones bool
}

func (n *source) load(ctx context.Context, attempt *node.Attempt, from *cluster, wanted task) error {
	l := &loader{
		source: n, attempt: attempt, task: wanted, readsKey: slices.Contains(n.details, keyDetail),
		readsTime: slices.Contains(n.details, timeDetail), keepsTombstones: slices.Contains(n.details, deletedDetail),
	}
	for range n.details {
		l.extra = append(l.extra, new(column.Vector))
	}
	return n.budget.WithRejects(ctx, attempt, rejectsSchema, func(rejects *intake.Rejects) error {
		return n.writer.Write(ctx, attempt, func(sink *node.Sink) (err error) {
			l.rejects = rejects
			l.decoder, err = intake.NewMessageLoader(n.columns, n.separator, intake.Destination{
				Counts: &attempt.Result.Counts, Extra: l.describe, Reject: l.reject,
				Store: func(batch *column.Batch) error { return sink.Add(batch.Rows, batch) },
			})
			if err != nil {
				return err
			}
			return l.readAll(ctx, &fetcher{cluster: from, name: n.topic, unread: wanted.span, decompressor: kgo.DefaultDecompressor()})
		})
	})
}

func (l *loader) readAll(ctx context.Context, from *fetcher) error {
	for l.outcome.Reached = l.task.End; from.unread.Start < l.outcome.Reached; {
		records, err := from.next(ctx)
		if err != nil {
			return err
		}
		l.attempt.Progress(0)
		for _, record := range records {
			if l.outcome.Bytes >= l.task.MaxBytes {
				l.outcome.Reached = record.Offset
				break
			}
			if l.add(record); len(l.messages) == column.BatchRows || l.outcome.Bytes-l.blockStart >= blockBytes {
				if err := l.flush(); err != nil {
					return err
				}
			}
		}
	}
	err := l.flush()
	l.outcome.Absent = l.decoder.Absent()
	l.attempt.Result.Counts.Defaulted, l.attempt.Result.Detail = l.decoder.Defaulted(), node.Detail(l.outcome)
	return err
}

func (l *loader) add(record *kgo.Record) {
	l.outcome.Bytes += int64(len(record.Key)+len(record.Value)) + overheadBytes
	message, time := intake.Message{Value: record.Value}, record.Timestamp.UnixMilli()
	switch {
	case record.Value == nil && l.skipsTombstones:
		l.attempt.CountRead(1)
		l.attempt.Result.Counts.Filtered++
		return
	case record.Value == nil && !l.keepsTombstones:
		message.Bad = errTombstone
	case l.readsKey && !utf8.Valid(record.Key):
		message.Bad = errBinaryKey
	case l.readsTime && (time < 0 || record.Timestamp.Nanosecond()%1e6 != 0): // The client lets a later time overflow.
		message.Bad = errNoTime
	}
	l.messages, l.envelopes = append(l.messages, message), append(l.envelopes, envelope{key: record.Key, time: time, offset: record.Offset})
}

func (l *loader) flush() error {
	l.attempt.CountRead(len(l.messages))
	err := l.decoder.Load(l.messages)
	l.messages, l.envelopes, l.blockStart = l.messages[:0], l.envelopes[:0], l.outcome.Bytes
	return err
}

// describe returns the columns of the details of some of the block's messages.
func (l *loader) describe(start, end int) []*column.Vector {
	for i, wanted := range l.details {
		v := l.extra[i]
		v.Reset(detailTypes[wanted])
		for at := start; at < end; at++ {
			switch each := &l.envelopes[at]; {
			case wanted == keyDetail && each.key == nil:
				v.AppendNull()
			case wanted == keyDetail:
				v.AppendText(each.key)
			case wanted == timeDetail:
				v.AppendInt(each.time)
			case wanted == partitionDetail:
				v.AppendInt(int64(l.task.Partition))
			case wanted == offsetDetail:
				v.AppendInt(each.offset)
			default:
				v.AppendBool(l.messages[at].Value == nil)
			}
		}
	}
	return l.extra
}

func (l *loader) reject(position int, bad *intake.Fault) error {
	offset, counts := l.envelopes[position].offset, &l.attempt.Result.Counts
	if len(l.outcome.Examples) < intake.ShownRejects {
		l.outcome.Examples = append(l.outcome.Examples, fmt.Sprintf("topic %q, partition %d, offset %d: %v", l.topic, l.task.Partition, offset, bad))
	}
	if l.rejects == nil {
		return fmt.Errorf(`%s. Every run will stop at this message, unless "rejects" lets it be set aside`, l.outcome.Examples[0])
	}
	if counts.Rejected++; l.budget.GiveUp(*counts, false) != nil {
		return l.budget.Judge(*counts, true, l.outcome.Examples)
	}
	return l.rejects.Add(bad, l.topic, int64(l.task.Partition), offset)
}
