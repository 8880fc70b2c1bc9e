package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The times that stand for the two ends of a partition.
const earliest, latest = -2, -1

const readCommitted = 1

var errNoAnswer = errors.New("the broker left a partition out of its answer")

// topic is what the brokers say of one at some moment.
type topic struct {
	client *kgo.Client
	name   string
	// id is zero before Kafka 2.8.
	id [16]byte
	// leaders is by partition.
	leaders []leader
}

// leader is the broker that serves a partition. Its epoch grows at each change of leader, and at each restart.
type leader struct {
	broker, epoch int32
	// absence is why there is none.
	absence error
}

func describe(ctx context.Context, client *kgo.Client, name string) (*topic, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics, request.AllowAutoTopicCreation = []kmsg.MetadataRequestTopic{{Topic: &name}}, false
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return nil, err
	}
	if len(response.Topics) != 1 {
		return nil, errNoAnswer
	}
	found := response.Topics[0]
	if err := kerr.ErrorForCode(found.ErrorCode); errors.Is(err, kerr.UnknownTopicOrPartition) {
		return nil, refuse("there is no topic %q", name)
	} else if err != nil {
		return nil, fmt.Errorf("topic %q: %w", name, err)
	}
	t := &topic{client: client, name: name, id: found.TopicID, leaders: make([]leader, len(found.Partitions))}
	for _, each := range found.Partitions {
		if !t.has(each.Partition) {
			return nil, errNoAnswer
		}
		if t.leaders[each.Partition] = (leader{broker: each.Leader, epoch: each.LeaderEpoch}); each.Leader < 0 {
			t.leaders[each.Partition].absence = t.at(each.Partition, kerr.LeaderNotAvailable)
		}
	}
	return t, nil
}

func (t *topic) has(partition int32) bool { return 0 <= partition && int(partition) < len(t.leaders) }

func (t *topic) at(partition int32, err error) error {
	return fmt.Errorf("topic %q, partition %d: %w", t.name, partition, err)
}

// answer is a leader's offset for a partition.
type answer struct {
	partition int32
	code      int16
	offset    int64
}

// askLeaders asks each broker about those of the partitions that it leads, and returns an offset for each.
func (t *topic) askLeaders(partitions []int32, ask func(*kgo.Broker, []int32) ([]answer, error)) (map[int32]int64, error) {
	led, offsets := map[int32][]int32{}, map[int32]int64{}
	for _, partition := range partitions {
		chief := t.leaders[partition]
		if chief.absence != nil {
			return nil, chief.absence
		}
		led[chief.broker] = append(led[chief.broker], partition)
	}
	for broker, own := range led {
		answers, err := ask(t.client.Broker(int(broker)), own)
		if err != nil {
			return nil, err
		}
		for _, each := range answers {
			if err := kerr.ErrorForCode(each.code); err != nil {
				return nil, t.at(each.partition, err)
			}
			offsets[each.partition] = each.offset
		}
	}
	if len(offsets) != len(partitions) {
		return nil, errNoAnswer
	}
	return offsets, nil
}

// offsetsAt returns the partitions' first offsets at or after a time, or -1. The latest are the last stable offsets.
func (t *topic) offsetsAt(ctx context.Context, partitions []int32, time int64) (map[int32]int64, error) {
	return t.askLeaders(partitions, func(broker *kgo.Broker, own []int32) (answers []answer, err error) {
		request := kmsg.NewPtrListOffsetsRequest()
		request.IsolationLevel, request.Topics = readCommitted, []kmsg.ListOffsetsRequestTopic{{Topic: t.name}}
		for _, partition := range own {
			wanted := kmsg.NewListOffsetsRequestTopicPartition()
			wanted.Partition, wanted.CurrentLeaderEpoch, wanted.Timestamp = partition, t.leaders[partition].epoch, time
			request.Topics[0].Partitions = append(request.Topics[0].Partitions, wanted)
		}
		response, err := request.RequestWith(ctx, broker)
		if err != nil {
			return nil, err
		}
		for _, found := range response.Topics {
			for _, each := range found.Partitions {
				answers = append(answers, answer{each.Partition, each.ErrorCode, each.Offset})
			}
		}
		return answers, nil
	})
}

// epochEnds returns where the log that each partition had at some epoch ends now.
func (t *topic) epochEnds(ctx context.Context, epochs map[int32]int32) (map[int32]int64, error) {
	return t.askLeaders(slices.Collect(maps.Keys(epochs)), func(broker *kgo.Broker, own []int32) (answers []answer, err error) {
		request := kmsg.NewPtrOffsetForLeaderEpochRequest()
		request.ReplicaID, request.Topics = -1, []kmsg.OffsetForLeaderEpochRequestTopic{{Topic: t.name}}
		for _, partition := range own {
			request.Topics[0].Partitions = append(request.Topics[0].Partitions, kmsg.OffsetForLeaderEpochRequestTopicPartition{
				Partition: partition, CurrentLeaderEpoch: t.leaders[partition].epoch, LeaderEpoch: epochs[partition],
			})
		}
		response, err := request.RequestWith(ctx, broker)
		if err != nil {
			return nil, err
		}
		for _, found := range response.Topics {
			for _, each := range found.Partitions {
				answers = append(answers, answer{each.Partition, each.ErrorCode, each.EndOffset})
			}
		}
		return answers, nil
	})
}
