package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	runs "github.com/runnel-etl/runnel/pkg/run"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

const streamMessages, streamPartitions = 5_000_000, 4

// feed is a topic that has been filled.
type feed struct {
	broker, topic string
	messages      int64
}

// measureStream times a run that takes a whole topic into a new dataset, start-up included.
func measureStream(ctx context.Context, b *bench, w workload, folder string) (results []result, err error) {
	f := feed{topic: fmt.Sprint("bench-", time.Now().UnixNano()), messages: int64(streamMessages * b.scale)}
	if f.broker, err = b.startKafka(ctx); err != nil {
		return nil, err
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(f.broker), kgo.DefaultProduceTopic(f.topic))
	if err != nil {
		return nil, err
	}
	defer client.Close()
	if _, err := kadm.NewClient(client).CreateTopic(ctx, streamPartitions, 1, nil, f.topic); err != nil {
		return nil, err
	}
	defer func() { _, _ = kadm.NewClient(client).DeleteTopic(context.WithoutCancel(ctx), f.topic) }()
	say("%s: sending %d messages", w.Name, f.messages)
	if err := f.fill(ctx, client); err != nil {
		return nil, err
	}

	contenders := []contender{{name: "bare-consumer", peer: true, run: func() (sample, error) { return f.discard(ctx) }}}
	if slices.Contains(b.backends, localBackend) {
		contenders = append(contenders, contender{name: localBackend, run: func() (sample, error) {
			return f.ingest(ctx, b, folder, []string{"RUNNEL_STORE=store"})
		}})
	}
	if slices.Contains(b.backends, clusterBackend) {
		d, err := b.startDaemon(ctx, folder)
		if err != nil {
			return nil, err
		}
		contenders = append(contenders, contender{name: clusterBackend, run: func() (sample, error) { return f.ingest(d.alive, b, folder, d.settings) }})
		defer func() {
			if life := d.stop(); results != nil {
				cluster := &results[len(results)-1]
				cluster.cpu, cluster.peakBytes = cluster.cpu+life.cpu/time.Duration(b.runs+1), life.peakBytes
			}
		}()
	}
	t := trial{workload: w, folder: folder, runs: b.runs, cold: b.cold, settle: syncDisks}
	results, err = t.run(contenders)
	for _, each := range results {
		each.figures["messages_per_second"] = float64(f.messages) / each.wall.Seconds()
	}
	return results, err
}

// startKafka returns the broker's host and port.
func (b *bench) startKafka(ctx context.Context) (string, error) {
	say("starting Kafka; test/services down stops it")
	exports, err := b.bringUp(ctx, "kafka")
	if err != nil {
		return "", err
	}
	broker, err := exportedURL(exports, "RUNNEL_TEST_KAFKA")
	if err != nil {
		return "", err
	}
	return broker.Host, nil
}

// fill sends vehicles' readings, with the client's default compression.
func (f feed) fill(ctx context.Context, client *kgo.Client) error {
	random, at := rand.New(rand.NewPCG(1, 2)), time.Date(2026, time.October, 1, 0, 0, 0, 0, time.UTC)
	sent := kgo.AbortingFirstErrPromise(client)
	for id := range f.messages {
		at = at.Add(time.Duration(random.IntN(20)) * time.Millisecond)
		value := fmt.Appendf(nil, `{"id":%d,"at":%q,"latitude":%.6f,"longitude":%.6f,"speed":%.1f,"fuel":%.2f,"state":%q}`,
			id, at.Format("2006-01-02T15:04:05.000Z"), 45+10*random.Float64(), 20*random.Float64(), 130*random.Float64(), 80*random.Float64(),
			[]string{"driving", "idling", "parked"}[random.IntN(3)])
		client.Produce(ctx, &kgo.Record{Key: fmt.Appendf(nil, "vehicle-%05d", random.IntN(10_000)), Value: value}, sent.Promise())
	}
	return errors.Join(client.Flush(ctx), sent.Err())
}

// discard reads the topic in this process, so it has no start-up to pay for.
func (f feed) discard(ctx context.Context) (sample, error) {
	start := time.Now()
	client, err := kgo.NewClient(kgo.SeedBrokers(f.broker), kgo.ConsumeTopics(f.topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	if err != nil {
		return sample{}, err
	}
	defer client.Close()
	for read := int64(0); read < f.messages; {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return sample{}, err
		}
		read += int64(fetches.NumRecords())
	}
	return sample{wall: time.Since(start)}, nil
}

// ingest runs the script into a dataset of its own, checks that it took every message, and drops it.
func (f feed) ingest(ctx context.Context, b *bench, folder string, settings []string) (sample, error) {
	runnel := func(arguments ...string) (sample, error) {
		command := b.command(ctx, folder, append([]string{b.runnel}, arguments...)...)
		command.Env = append(command.Env, settings...)
		return execute(command)
	}
	name := fmt.Sprint("bench_", time.Now().UnixNano())
	s, err := runnel("run", "script.yaml", "--json", "--keyspace", name, "--set", "broker=kafka://"+f.broker, "--set", "topic="+f.topic, "--set", "dataset="+name)
	if err != nil {
		return s, err
	}
	var status runs.Status
	if err := json.Unmarshal([]byte(s.printed), &status); err != nil {
		return s, err
	}
	for _, each := range status.Nodes {
		if each.Counts.Written != f.messages {
			return s, fmt.Errorf("node %q wrote %d rows for %d messages", each.Name, each.Counts.Written, f.messages)
		}
	}
	_, datasetErr := runnel("dataset", "drop", name)
	_, keyspaceErr := runnel("drop", "--keyspace", name)
	return s, errors.Join(datasetErr, keyspaceErr)
}
