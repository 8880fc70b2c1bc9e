package input

import (
	"fmt"
	"math"
	"os"
	"path/filepath"

	"gonum.org/v1/gonum/floats"
)

// writeSubscribers writes rows to learn from, and a fiftieth as many to test on. They have ten
// correlated numbers in eight overlapping groups, two categories, and two noisy targets.
func (c Cache) writeSubscribers(folder string, rows int) error {
	const seed, numbers, groups = 43, 10, 8
	random := seeded(seed)
	normals := func() (values []float64) {
		for range numbers {
			values = append(values, random.NormFloat64())
		}
		return values
	}
	weights, x, centres := normals(), normals(), [][]float64{}
	for range groups {
		centres = append(centres, normals())
	}
	subscriber := func(line []byte, row int) []byte {
		centre, common, plan, region := centres[random.IntN(groups)], random.NormFloat64(), random.IntN(4), skewed(random, 12)
		line = fmt.Appendf(line, "%d", row)
		for i := range x {
			x[i] = 1.5*centre[i] + 0.6*common + random.NormFloat64()
			line = fmt.Appendf(line, ",%.6f", x[i])
		}
		signal := floats.Dot(weights, x)/4 + 0.2*math.Abs(x[0]*x[1]) + 0.5*float64(plan) - 0.4*float64(region%3)
		spend, left := 100+10*signal+5*random.NormFloat64(), random.Float64() < 1/(1+math.Exp(1-signal))
		return fmt.Appendf(line, ",plan_%d,region_%d,%.4f,%t", plan, region, spend, left)
	}
	const header = "id,x0,x1,x2,x3,x4,x5,x6,x7,x8,x9,plan,region,spend,churned"
	for _, file := range []struct {
		name string
		rows int
	}{{"subscribers", rows}, {"held_out", rows/50 + 1}} {
		text := filepath.Join(folder, file.name+".csv")
		if err := writeRows(text, header, file.rows, subscriber); err != nil {
			return err
		}
		if err := c.DuckDB(folder, fmt.Sprintf("COPY (FROM '%[1]s.csv') TO '%[1]s.parquet'", file.name)); err != nil {
			return err
		}
		if err := os.Remove(text); err != nil {
			return err
		}
	}
	return nil
}
