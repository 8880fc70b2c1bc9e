package main

import "context"

// driver measures a workload that is not one run of a script. It gets a
// prepared folder, checks its own results, and returns one for each contender.
type driver func(ctx context.Context, b *bench, w workload, folder string) ([]result, error)

// drivers returns them by the name that a bench.yaml gives.
func drivers() map[string]driver {
	return map[string]driver{
		"delay":   measureDelay,
		"inspect": measureInspection,
		"nodes":   measureNodes,
		"traffic": measureTraffic,
		"query":   measureQueries,
		"stream":  measureStream,
	}
}
