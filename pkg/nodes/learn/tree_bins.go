package learn

import (
	"math"
	"slices"
	"strconv"
)

const (
	// maxBins is the most ranges into which a tree cuts a number.
	maxBins = 256
	// evenBins of them are of even width, so that a long tail is not all in the last quantile.
	evenBins = 32
	// gridCells is many times maxBins, so that few cells hold a threshold.
	gridCells = 4096
)

// thresholdsOf returns where a number may be split: between all its sampled values
// if they are few, and otherwise at quantiles and at even steps of its range.
func thresholdsOf(sampled []float64, all *moments) (thresholds []float64) {
	// The extremes let a split find a rare value that the sample lacks.
	sorted := append(slices.Clone(sampled), all.Min, all.Max)
	slices.Sort(sorted)
	few := len(slices.Compact(slices.Clone(sorted))) <= maxBins
	step := func(value float64) int { return min(int((value-all.Min)/(all.Max-all.Min)*evenBins), evenBins-1) }
	for i, passed := 1, 0; i < len(sorted); i++ {
		low, high, quantile := sorted[i-1], sorted[i], i*(maxBins-evenBins)/len(sorted)
		if low < high && (few || quantile > passed || step(low) < step(high)) {
			thresholds, passed = append(thresholds, between(low, high)), quantile
		}
	}
	return thresholds
}

// between returns a value near the middle of two, and below the higher, in as few digits as that takes.
func between(low, high float64) float64 {
	middle := float64((low + high) / 2)
	for digits := 1; digits < 17; digits++ {
		short, _ := strconv.ParseFloat(strconv.FormatFloat(middle, 'g', digits, 64), 64) // It is a number.
		if math.Abs(short-middle) <= (high-low)/20 && short < high {
			return short
		}
	}
	if middle < high {
		return middle
	}
	return low
}

// binner finds how many thresholds lie below a value, mostly by one look in an even grid.
type binner struct {
	// thresholds ends with infinity.
	thresholds     []float64
	origin, factor float64
	// before counts, for each cell, the thresholds in earlier cells.
	before [gridCells + 1]uint8
}

func newBinner(thresholds []float64) *binner {
	b := &binner{thresholds: append(slices.Clone(thresholds), math.Inf(1))}
	if last := len(thresholds) - 1; last > 0 {
		b.origin, b.factor = thresholds[0], min((gridCells-1)/(thresholds[last]-thresholds[0]), 1e200)
	}
	for _, threshold := range thresholds {
		b.before[b.cell(threshold)+1]++
	}
	for cell := range gridCells {
		b.before[cell+1] += b.before[cell]
	}
	return b
}

func (b *binner) cell(value float64) int {
	position := (value - b.origin) * b.factor
	if position < 0 {
		return 0
	}
	if position > gridCells-1 {
		return gridCells - 1
	}
	return int(position)
}

func (b *binner) find(values []float64, bins []int32) {
	for row, value := range values {
		cell := b.cell(value)
		bin := int(b.before[cell])
		// Skewed values crowd a few cells, which are searched by halves.
		for count := int(b.before[cell+1]) - bin; count > 1; count -= count / 2 {
			bin += count / 2 * indicator(b.thresholds[bin+count/2-1] < value)
		}
		bins[row] = int32(bin + indicator(b.thresholds[bin] < value))
	}
}
