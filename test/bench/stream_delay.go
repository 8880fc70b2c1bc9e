package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	daemons "github.com/runnel-etl/runnel/daemon"
	"github.com/runnel-etl/runnel/pkg/backend"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/nodes"
	runs "github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"
)

const (
	earlierRuns = 10_000
	// Messages are sent so far apart that they fall all over the schedule's second.
	probes, probeInterval = 100, 110 * time.Millisecond
	newestQuery           = "bench_newest"
)

// measureDelay times messages from Kafka to a published query, on each back end.
func measureDelay(ctx context.Context, b *bench, _ workload, folder string) (results []result, err error) {
	broker, err := b.startKafka(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range b.backends {
		s := delaySite{site{bench: b, folder: folder, store: filepath.Join(folder, "store")}, broker}
		if name == clusterBackend {
			settings, err := b.startServices()
			if err != nil {
				return nil, err
			}
			// A store of its own keeps a schedule that an interrupted trial leaves out of other workloads.
			own := strings.NewReplacer(clusterName, clusterName+"_delay", "RUNNEL_STORE=", "", "RUNNEL_QUEUE=", "")
			s.store, s.queue = own.Replace(settings[0]), own.Replace(settings[1])
		}
		figures := map[string]float64{}
		for i, state := range []string{"empty", "crowded"} {
			s.name = fmt.Sprint("bench_", state, time.Now().UnixNano())
			delays, err := s.measure(ctx, i*int(earlierRuns*b.scale))
			if err != nil {
				return nil, fmt.Errorf("%s, %s: %w", name, state, err)
			}
			figures[state+"_median_seconds"], figures[state+"_worst_seconds"] = median(delays), slices.Max(delays)
			say("stream-delay: %s, %s: median %.2f s, worst %.2f s", name, state, median(delays), slices.Max(delays))
		}
		results = append(results, result{name: name, runs: 1, figures: figures})
	}
	return results, nil
}

// delaySite has a topic, a dataset and a schedule of its own name.
type delaySite struct {
	site
	broker string
}

// measure returns the delay of each message, in seconds.
func (s delaySite) measure(ctx context.Context, earlier int) (delays []float64, err error) {
	client, err := kgo.NewClient(kgo.SeedBrokers(s.broker), kgo.DefaultProduceTopic(s.name), kgo.ProducerLinger(0))
	if err != nil {
		return nil, err
	}
	defer client.Close()
	if _, err := kadm.NewClient(client).CreateTopic(ctx, streamPartitions, 1, nil, s.name); err != nil {
		return nil, err
	}
	defer func() { _, _ = kadm.NewClient(client).DeleteTopic(context.WithoutCancel(ctx), s.name) }()
	// After a failure, cleaning up would only complain of what was never made.
	defer func() { err = cmp.Or(err, s.cleanUp(context.WithoutCancel(ctx))) }()
	if err := errors.Join(s.crowd(ctx, earlier), sendProbe(ctx, client, 0)); err != nil {
		return nil, err
	}
	follow := []string{"follow.yaml", "--set", "broker=kafka://" + s.broker, "--set", "name=" + s.name}
	err = s.do(ctx,
		slices.Concat([]string{"run", "--queue="}, follow, []string{"--start", "readings"}),
		[]string{"dataset", "compact", s.name, "--queue="},
		slices.Concat([]string{"publish"}, follow),
		slices.Concat([]string{"schedule", "add", s.name, "--every", "1s"}, follow))
	if err != nil {
		return nil, err
	}
	token, err := s.newToken(ctx, "query")
	if err != nil {
		return nil, err
	}
	if s.queue != "" {
		worker := s.runnelCommand(ctx, "daemon")
		if err := worker.Start(); err != nil {
			return nil, err
		}
		defer kill(worker)
	}
	server, address, err := s.serve(ctx)
	if err != nil {
		return nil, err
	}
	defer kill(server)
	return timeProbes(ctx, client, "http://"+address+"/q/"+newestQuery+"?after=0", token)
}

// cleanUp leaves the runs for a closer look if the work folder is kept.
func (s delaySite) cleanUp(ctx context.Context) error {
	lines := [][]string{{"schedule", "remove", s.name}, {"query", "unpublish", newestQuery}, {"token", "revoke", s.name}}
	if s.queue != "" && !s.keep {
		lines = append(lines, []string{"dataset", "drop", s.name}, []string{"drop", s.name}, []string{"gc", "--keyspace=", "--keep", "1", "--grace", "0s"})
	}
	return s.doAll(ctx, lines...)
}

// crowd makes real runs that each append a row. They are cheap for being done in this process, several at once.
func (s delaySite) crowd(ctx context.Context, count int) error {
	text, err := os.ReadFile(filepath.Join(s.folder, "earlier.yaml"))
	if err != nil || count == 0 {
		return err
	}
	opened, err := backend.OpenStore(ctx, s.store, true)
	if err != nil {
		return err
	}
	defer opened.Close()
	messages, err := backend.OpenQueue(ctx, "")
	if err != nil {
		return err
	}
	defer messages.Close()
	engine := runs.New(runs.Options{
		Store: store.Retrying(opened, func(error) {}), Queue: messages, Files: location.New(location.Options{}), Registry: nodes.Builtin(),
	})
	const atOnce = 8
	working, stop := context.WithCancel(ctx)
	var worker errgroup.Group
	worker.Go(func() error { return daemons.Run(working, engine, daemons.Options{Workers: atOnce}) })

	say("stream-delay: making %d earlier runs", count)
	source := &script.Source{URL: "earlier.yaml", Text: string(text), Directory: s.folder, Parameters: map[string]any{"name": s.name}}
	starters, starting := errgroup.WithContext(ctx)
	starters.SetLimit(atOnce)
	for range count {
		starters.Go(func() error { return runToEnd(starting, engine, runs.Request{Keyspace: s.name, Source: source}) })
	}
	err = starters.Wait()
	stop()
	return errors.Join(err, worker.Wait())
}

func runToEnd(ctx context.Context, engine *runs.Engine, request runs.Request) error {
	started, _, err := engine.Start(ctx, request)
	if err != nil {
		return err
	}
	status, err := engine.Wait(ctx, started.Ref)
	if err == nil && status.State != runs.Succeeded {
		err = fmt.Errorf("%s %s", started.Ref, status.State)
	}
	return err
}

func sendProbe(ctx context.Context, client *kgo.Client, id int) error {
	return client.ProduceSync(ctx, &kgo.Record{Value: fmt.Appendf(nil, `{"id":%d,"speed":50}`, id)}).FirstErr()
}

// timeProbes sends messages at a steady pace, and notes when the query first counts each.
// The first only shows that the servers are up, and is not timed.
func timeProbes(ctx context.Context, client *kgo.Client, url, token string) (delays []float64, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	var sent []time.Time
	for shown := 0; shown <= probes; time.Sleep(10 * time.Millisecond) {
		if len(sent) == 0 || shown > 0 && len(sent) <= probes && time.Since(sent[len(sent)-1]) >= probeInterval {
			sent = append(sent, time.Now())
			if err := sendProbe(ctx, client, len(sent)); err != nil {
				return nil, err
			}
		}
		count, err := countProbes(ctx, url, token)
		if err != nil {
			return nil, err
		}
		if count < shown || count > len(sent) {
			return nil, fmt.Errorf("the query counts %d messages after %d, of %d sent", count, shown, len(sent))
		}
		for ; shown < count; shown++ {
			delays = append(delays, time.Since(sent[shown]).Seconds())
		}
	}
	return delays[1:], nil
}

func countProbes(ctx context.Context, url, token string) (int, error) {
	body, err := fetch(ctx, url, token)
	if err != nil {
		return 0, err
	}
	var reply struct{ Rows []struct{ Rows int } }
	if json.Unmarshal([]byte(body), &reply) != nil || len(reply.Rows) != 1 {
		return 0, fmt.Errorf("the query answered %s", body)
	}
	return reply.Rows[0].Rows, nil
}
