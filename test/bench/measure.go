package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"
)

// result sums up a contender's timed runs.
type result struct {
	name string
	peer bool
	runs int
	// wall and cpu are medians; peakBytes is the highest of any run.
	wall, fastest, slowest, cpu time.Duration
	peakBytes                   int64
}

// measure runs one workload in a folder of its own.
func (b *bench) measure(ctx context.Context, w workload) ([]result, error) {
	folder := filepath.Join(b.work, w.Name)
	if err := b.prepare(w, folder); err != nil {
		return nil, err
	}
	if b.peers && (w.DuckDB != nil || w.Python != nil) {
		if err := b.installPeers(); err != nil {
			return nil, err
		}
	}
	if err := b.setUp(ctx, &w, folder); err != nil {
		return nil, err
	}
	t := trial{workload: w, folder: folder, runs: b.runs, settle: syncDisks}
	t.collect = func() error { return b.runPython(ctx, folder, w.Collect) }
	t.digest = func(path string, sorted bool) (digest, error) { return b.digestFile(ctx, path, sorted) }
	if w.Corpus != "" {
		if err := t.compare("the baseline", "expected"); err != nil {
			return nil, err
		}
	}
	if !slices.Contains(b.backends, clusterBackend) {
		return t.run(b.contenders(ctx, w, folder, nil))
	}
	d, err := b.startDaemon(ctx, folder)
	if err != nil {
		return nil, err
	}
	results, err := t.run(b.contenders(ctx, w, folder, d))
	life := d.stop()
	if err != nil {
		return nil, err
	}
	cluster := &results[len(results)-1]
	cluster.cpu += life.cpu / time.Duration(b.runs+1)
	cluster.peakBytes = life.peakBytes
	return results, nil
}

// trial runs contenders in turn, and holds every run to the first outputs that it saw.
type trial struct {
	workload
	folder string
	runs   int
	// settle comes before each run, untimed.
	settle func()
	// collect runs Collect.
	collect func() error
	digest  func(path string, sorted bool) (digest, error)

	reference string
	expected  []digest
}

func (t *trial) run(contenders []contender) ([]result, error) {
	samples := make([][]sample, len(contenders))
	for round := range t.runs + 1 { // Round 0 warms up.
		for i, c := range contenders {
			if c.peer && t.PeerRuns > 0 && (round == 0 || round > t.PeerRuns) {
				continue
			}
			s, err := t.once(c)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
			say("%s: round %d of %d: %s took %.2f s", t.Name, round, t.runs, c.name, s.wall.Seconds())
			if round > 0 {
				samples[i] = append(samples[i], s)
			}
		}
	}
	results := make([]result, len(contenders))
	for i, c := range contenders {
		results[i] = summarize(c, samples[i])
	}
	return results, nil
}

func (t *trial) once(c contender) (sample, error) {
	if err := empty(t.folder, "out", "store"); err != nil {
		return sample{}, err
	}
	t.settle()
	s, err := c.run()
	if err == nil && t.Collect != nil {
		err = t.collect()
	}
	if err != nil || !c.writes {
		return s, err
	}
	return s, t.compare(c.name, "out")
}

func summarize(c contender, samples []sample) result {
	r := result{name: c.name, peer: c.peer, runs: len(samples)}
	var walls, cpus []time.Duration
	for _, s := range samples {
		walls, cpus = append(walls, s.wall), append(cpus, s.cpu)
		r.peakBytes = max(r.peakBytes, s.peakBytes)
	}
	r.wall, r.fastest, r.slowest, r.cpu = median(walls), slices.Min(walls), slices.Max(walls), median(cpus)
	return r
}

func median(values []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
