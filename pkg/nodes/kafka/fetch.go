package kafka

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// fetchBytes is how much one request asks for. A broker sends more if the first message is longer.
const fetchBytes = 1 << 20

var errNoProgress = errors.New("the broker has no message yet where it said that there was one")

// span is the offsets of a partition from Start up to End, as they were at Epoch.
type span struct {
	TopicID   string `json:"topic_id"`
	Partition int32  `json:"partition"`
	Epoch     int32  `json:"epoch"`
	Start     int64  `json:"start"`
	End       int64  `json:"end"`
}

// fetcher reads the committed messages of a span.
//
// It sends its own requests, where a consumer would hold a place in the topic and read ahead. That lets
// batches share a client, and shows how far a reply reaches even if all of it is aborted or compacted away.
type fetcher struct {
	cluster *cluster
	name    string
	// unread shrinks as messages are returned.
	unread span
	// topic is nil after a failure, since the leader may have changed.
	topic        *topic
	decompressor kgo.Decompressor
	records      recordArena
}

// next returns the next messages, which may be none. They are lent until the next call, and their keys and values for good.
func (f *fetcher) next(ctx context.Context) (records []*kgo.Record, err error) {
	err = f.cluster.do(ctx, func(client *kgo.Client) (err error) {
		if f.topic == nil || f.topic.client != client {
			err = f.findLeader(ctx, client)
		}
		if err == nil {
			records, err = f.fetch(ctx)
		}
		if err != nil {
			f.topic = nil
		}
		return err
	})
	return records, err
}

// findLeader also checks that the leader's log is still the one that the span was planned on.
func (f *fetcher) findLeader(ctx context.Context, client *kgo.Client) (err error) {
	if f.topic, err = describe(ctx, client, f.name); err != nil {
		return err
	}
	t, s := f.topic, f.unread
	switch {
	case hex.EncodeToString(t.id[:]) != s.TopicID:
		return f.changed("the topic was deleted and created again")
	case !t.has(s.Partition) || t.leaders[s.Partition].epoch < s.Epoch:
		return errStale
	case t.leaders[s.Partition].epoch == s.Epoch || s.Epoch < 0:
		return t.leaders[s.Partition].absence
	}
	ends, err := t.epochEnds(ctx, map[int32]int32{s.Partition: s.Epoch})
	if end := ends[s.Partition]; err == nil && 0 <= end && end < s.End {
		return f.changed(fmt.Sprint("the partition was cut back to offset ", end))
	}
	return err
}

func (f *fetcher) changed(how string) error {
	return refusal{f.topic.at(f.unread.Partition, fmt.Errorf("%s after the run was planned; a new run will say what is lost", how))}
}

func (f *fetcher) fetch(ctx context.Context) ([]*kgo.Record, error) {
	t, s := f.topic, &f.unread
	wanted, chief := kmsg.NewFetchRequestTopicPartition(), t.leaders[s.Partition]
	wanted.Partition, wanted.CurrentLeaderEpoch, wanted.FetchOffset, wanted.PartitionMaxBytes = s.Partition, chief.epoch, s.Start, fetchBytes
	request := kmsg.NewPtrFetchRequest()
	request.IsolationLevel, request.MaxBytes = readCommitted, fetchBytes
	request.Topics = []kmsg.FetchRequestTopic{{Topic: t.name, TopicID: t.id, Partitions: []kmsg.FetchRequestTopicPartition{wanted}}}
	response, err := request.RequestWith(ctx, t.client.Broker(int(chief.broker)))
	switch {
	case err != nil:
		return nil, err
	case response.ErrorCode != 0:
		return nil, kerr.ErrorForCode(response.ErrorCode)
	case len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1:
		return nil, errNoAnswer
	}
	f.records.used = 0
	found, reached := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{
		Offset: s.Start, IsolationLevel: kgo.ReadCommitted(), Topic: t.name, Partition: s.Partition, Pools: []kgo.Pool{&f.records},
	}, &response.Topics[0].Partitions[0], f.decompressor, nil)
	switch {
	case errors.Is(found.Err, kerr.OffsetOutOfRange):
		return nil, f.changed(fmt.Sprintf("offset %d was deleted", s.Start))
	case errors.As(found.Err, new(*kerr.Error)):
		return nil, t.at(s.Partition, found.Err)
	case found.Err != nil:
		return nil, refusal{t.at(s.Partition, fmt.Errorf("the messages from offset %d cannot be read: %w", reached, found.Err))}
	case reached <= s.Start:
		return nil, t.at(s.Partition, errNoProgress)
	}
	s.Start = min(reached, s.End)
	return slices.DeleteFunc(found.Records, func(record *kgo.Record) bool { return record.Offset >= s.End }), nil
}

// recordArena gives one reply's records the memory of the last one's, which is most of what fetching would allocate.
type recordArena struct {
	records []kgo.Record
	used    int
}

// GetRecords implements kgo.PoolRecords.
func (a *recordArena) GetRecords(count int) []kgo.Record {
	if a.used+count > len(a.records) {
		a.records, a.used = make([]kgo.Record, 2*(len(a.records)+count)), 0
	}
	a.used += count
	return a.records[a.used-count : a.used : a.used]
}

// PutRecords implements kgo.PoolRecords.
func (*recordArena) PutRecords([]kgo.Record) {}
