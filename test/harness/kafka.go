package harness

import (
	"context"
	"crypto/rand"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/test/testenv"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Topic is a Kafka topic that one test has to itself.
type Topic struct {
	// URL is the broker's, as a script gives it.
	URL, Name string
	Admin     *kadm.Client

	t      *testing.T
	client *kgo.Client
}

// NewTopic creates a topic on the shared broker, or skips the test. Settings are NAME=VALUE.
func NewTopic(t *testing.T, partitions int32, settings ...string) *Topic {
	t.Helper()
	return topicOn(t, testenv.Require(t, "RUNNEL_TEST_KAFKA"), partitions, settings)
}

// NewTopic is the function of that name, on these services.
func (s Services) NewTopic(t *testing.T, partitions int32) *Topic {
	t.Helper()
	return topicOn(t, regexp.MustCompile(`RUNNEL_TEST_KAFKA='(.*)'`).FindStringSubmatch(s.Do(t, "env", "kafka"))[1], partitions, nil)
}

func topicOn(t *testing.T, url string, partitions int32, settings []string) *Topic {
	topic := &Topic{URL: url, Name: "harness-" + strings.ToLower(rand.Text()), t: t}
	topic.client = topic.Producer()
	topic.Admin = kadm.NewClient(topic.client)
	topic.Create(partitions, settings...)
	t.Cleanup(topic.Delete)
	return topic
}

// Producer returns a client that sends to the topic, each record to the partition that it names.
func (topic *Topic) Producer(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(strings.TrimPrefix(topic.URL, "kafka://")), kgo.DefaultProduceTopic(topic.Name),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MetadataMinAge(20 * time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 50 * time.Millisecond }), kgo.RequestRetries(1000),
	}, options...)...)
	require.NoError(topic.t, err)
	topic.t.Cleanup(client.Close)
	return client
}

// Create creates the topic, as after Delete.
func (topic *Topic) Create(partitions int32, settings ...string) {
	configs := map[string]*string{}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		configs[name] = &value
	}
	_, err := topic.Admin.CreateTopic(topic.t.Context(), partitions, 1, configs, topic.Name)
	require.NoError(topic.t, err)
	topic.Await(partitions)
}

// Await waits until the broker serves that many partitions of the topic.
func (topic *Topic) Await(partitions int32) {
	Await(topic.t, "the topic's partitions", func() bool {
		topic.client.PurgeTopicsFromClient(topic.Name)
		ends, err := topic.Admin.ListEndOffsets(topic.t.Context(), topic.Name)
		return err == nil && ends.Error() == nil && len(ends[topic.Name]) == int(partitions)
	})
}

// Delete deletes the topic.
func (topic *Topic) Delete() {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	_, err := topic.Admin.DeleteTopic(ctx, topic.Name)
	require.NoError(topic.t, err)
}

// Send adds messages with those values, and no keys, to a partition.
func (topic *Topic) Send(partition int32, values ...string) {
	records := make([]*kgo.Record, len(values))
	for i, value := range values {
		records[i] = &kgo.Record{Partition: partition, Value: append([]byte{}, value...)}
	}
	topic.SendRecords(records...)
}

// SendRecords adds messages.
func (topic *Topic) SendRecords(records ...*kgo.Record) {
	require.NoError(topic.t, topic.client.ProduceSync(topic.t.Context(), records...).FirstErr())
}

// Expire deletes a partition's messages before an offset, as retention would.
func (topic *Topic) Expire(partition int32, before int64) {
	deleted, err := topic.Admin.DeleteRecords(topic.t.Context(), kadm.Offsets{topic.Name: {partition: {At: before}}})
	require.NoError(topic.t, err)
	require.NoError(topic.t, deleted.Error())
}
