package main

import (
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestGoalsOfTheSuite(t *testing.T) {
	timed := func(seconds map[string]float64) report {
		r := report{workload: workload{Groups: []string{"suite", "text"}}}
		for name, wall := range seconds {
			r.results = append(r.results, result{name: name, runs: 1, wall: time.Duration(wall * float64(time.Second))})
		}
		return r
	}
	with := func(tables, polars float64) report {
		return timed(map[string]float64{
			"local": 1, "cluster": 1, "duckdb-tables": tables, "duckdb-query": 9, "polars": polars, "spark-tables": 9, "spark-query": 9,
		})
	}
	assert.NoError(t, printSummary(io.Discard, []report{with(1.1, 0.5), with(4, 1.5)}))
	assert.ErrorContains(t, printSummary(io.Discard, []report{with(0.9, 1), with(9, 1)}), "least 0.90x")
	assert.ErrorContains(t, printSummary(io.Discard, []report{with(3, 0.7)}), "MISSED (0.70x")
	assert.ErrorContains(t, printSummary(io.Discard, []report{timed(map[string]float64{"local": 1, "duckdb-tables": 3})}), "not measured")
}
