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
	// figures holds the medians of whatever else was measured.
	figures map[string]float64
}

// measure runs one workload in a folder of its own.
func (b *bench) measure(ctx context.Context, w workload) ([]result, error) {
	folder := filepath.Join(b.work, w.Name)
	if err := b.prepare(w, folder); err != nil {
		return nil, err
	}
	if w.Driver != "" {
		return drivers()[w.Driver](ctx, b, w, folder)
	}
	return b.measureScript(ctx, w, folder)
}

// measureScript times the workload's script and its peers in a prepared folder.
func (b *bench) measureScript(ctx context.Context, w workload, folder string) ([]result, error) {
	if len(b.peers) > 0 && (w.DuckDB != nil || w.Python != nil) {
		if err := b.installPeers(); err != nil {
			return nil, err
		}
	}
	if err := b.setUp(ctx, &w, folder); err != nil {
		return nil, err
	}
	t := trial{workload: w, folder: folder, runs: b.runs, cold: b.cold, touched: b.touched, settle: syncDisks}
	t.collect = func() (sample, error) { return b.runPython(ctx, folder, w.Collect) }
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
	cold   bool
	// touched is how much free memory to use before each run; see touchMemory.
	touched int64
	// settle comes before each run, untimed.
	settle func()
	// collect runs Collect.
	collect func() (sample, error)
	digest  func(path string, sorted bool) (digest, error)

	reference string
	expected  []digest
}

func (t *trial) run(contenders []contender) ([]result, error) {
	samples := make([][]sample, len(contenders))
	for round := range t.runs + 1 { // Round 0 warms up.
		for i, c := range contenders {
			if round == 0 && (t.cold || c.runs > 0) || c.runs > 0 && round > c.runs {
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
	if err := cacheInputs(t.folder); err != nil {
		return sample{}, err
	}
	t.settle()
	if err := touchMemory(t.touched); err != nil {
		return sample{}, err
	}
	s, err := c.run()
	if err != nil {
		return s, err
	}
	if seconds, found := figuresOf(s.printed)[ownSeconds]; found {
		s.wall, s.cpu = time.Duration(seconds*float64(time.Second)), 0
	}
	if !c.writes {
		return s, nil
	}
	if t.Collect != nil {
		collected, err := t.collect()
		if err != nil {
			return s, err
		}
		s.printed += "\n" + collected.printed
	}
	return s, t.compare(c.name, "out")
}

func summarize(c contender, samples []sample) result {
	r := result{name: c.name, peer: c.peer, runs: len(samples)}
	var walls, cpus []time.Duration
	figures := map[string][]float64{}
	for _, s := range samples {
		walls, cpus = append(walls, s.wall), append(cpus, s.cpu)
		r.peakBytes = max(r.peakBytes, s.peakBytes)
		for name, value := range figuresOf(s.printed) {
			figures[name] = append(figures[name], value)
		}
	}
	delete(figures, ownSeconds)
	r.figures = map[string]float64{}
	for name, values := range figures {
		r.figures[name] = median(values)
	}
	r.wall, r.fastest, r.slowest, r.cpu = median(walls), slices.Min(walls), slices.Max(walls), median(cpus)
	return r
}

func median[T time.Duration | float64](values []T) T {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
