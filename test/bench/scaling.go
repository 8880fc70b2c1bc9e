package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	tinyRows        = 10_000
	tinySeconds     = 0.1
	largeScale      = 10
	mostGrowth      = 12
	mostMebibytes   = 1024
	leastCoreFactor = 1.7
	checkingPeer    = "duckdb-query"
)

// scaling is a workload's local results at three sizes.
type scaling struct{ tiny, usual, oneCore, large result }

// studyScaling times each workload on tiny inputs, on one core and at ten times the size.
// Large inputs are made in the work folder, and removed once no workload is left that shares them.
func (b *bench) studyScaling(ctx context.Context, workloads []workload, out io.Writer) error {
	family := func(w workload) string { return strings.Join(w.Inputs[:min(len(w.Inputs), 1)], "") }
	slices.SortStableFunc(workloads, func(a, b workload) int { return strings.Compare(family(a), family(b)) })
	largeInputs := filepath.Join(b.work, "large-inputs")
	fmt.Fprintln(out)
	printHeader(out, "Workload", "Tiny, ms", "Usual, s", "Two cores against one", "10x, s", "Growth", "Growth of CPU time", "10x, MiB")
	var failures []error
	var coreFactors, growths []float64
	for i, w := range workloads {
		if i == 0 || family(w) != family(workloads[i-1]) {
			if err := empty(largeInputs, "."); err != nil {
				return err
			}
		}
		s, err := b.measureScaling(ctx, w, largeInputs)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", w.Name, err))
			continue
		}
		cores, growth := s.oneCore.wall.Seconds()/s.usual.wall.Seconds(), s.large.wall.Seconds()/s.usual.wall.Seconds()
		coreFactors, growths = append(coreFactors, cores), append(growths, growth)
		memory := mebibytes(s.large.peakBytes)
		printRow(out, "`"+w.Name+"`", figure(s.tiny.wall.Seconds()*1000, 0), figure(s.usual.wall.Seconds(), 2), times(cores),
			figure(s.large.wall.Seconds(), 1), times(growth), times(s.large.cpu.Seconds()/s.usual.cpu.Seconds()), figure(memory, 0))
		if b.check && (s.tiny.wall.Seconds() >= tinySeconds || cores < leastCoreFactor || growth == 0 || growth > mostGrowth || memory >= mostMebibytes) {
			failures = append(failures, fmt.Errorf("%s missed a scaling target", w.Name))
		}
	}
	printRow(out, "Geometric mean", "", "", times(geometricMean(coreFactors)), "", times(geometricMean(growths)), "", "")
	return errors.Join(failures...)
}

func (b *bench) measureScaling(ctx context.Context, w workload, largeInputs string) (s scaling, err error) {
	tiny, usual, large := *b, *b, *b
	tiny.inputs.MostRows, usual.oneCore = tinyRows, true
	large.inputs.Folder, large.inputs.Scale, large.runs = largeInputs, b.scale*largeScale, b.largeRuns
	large.cold, w.PeerRuns = true, 1 // A peer only checks the outputs.
	var results [3][]result
	for i, size := range []*bench{&tiny, &usual, &large} {
		if size.runs == 0 {
			continue
		}
		if size.backends, size.peers = []string{localBackend}, nil; b.timesPeer(checkingPeer) {
			size.peers = []string{checkingPeer}
		}
		if results[i], err = size.measure(ctx, w); err != nil {
			return s, err
		}
		folder := filepath.Join(b.work, w.Name)
		if size == &usual {
			large.touched = mostMebibytes<<20 + largeScale*(folderBytes(folder, "store")+folderBytes(folder, "out"))
		}
		if err := os.RemoveAll(folder); err != nil {
			return s, err
		}
	}
	return scaling{find(results[0], localBackend), find(results[1], localBackend), find(results[1], oneCore), find(results[2], localBackend)}, nil
}

// folderBytes adds up the files that can be found in a folder.
func folderBytes(path ...string) (bytes int64) {
	_ = filepath.Walk(filepath.Join(path...), func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			bytes += info.Size()
		}
		return nil
	})
	return bytes
}
