package main

import (
	"fmt"
	"slices"
)

// target bounds one figure of a contender. It sets one of the four limits.
type target struct {
	Of, Peer string
	// SpeedAtLeast and TimeAtMost are ratios of median wall times, against Peer.
	SpeedAtLeast   float64 `yaml:"speed_at_least"`
	TimeAtMost     float64 `yaml:"time_at_most"`
	SecondsUnder   float64 `yaml:"seconds_under"`
	MebibytesUnder float64 `yaml:"mebibytes_under"`
}

// verdict is how a target fared. Its figure is empty if it was not measured.
type verdict struct {
	goal, figure string
	met          bool
}

func (t target) judge(results []result) verdict {
	own, peer := find(results, t.Of), find(results, t.Peer)
	seconds, peerSeconds := own.wall.Seconds(), peer.wall.Seconds()
	var v verdict
	switch {
	case t.SpeedAtLeast > 0:
		speed := peerSeconds / seconds
		v = verdict{fmt.Sprintf("at least %gx as fast as %s", t.SpeedAtLeast, t.Peer), fmt.Sprintf("%.2fx", speed), speed >= t.SpeedAtLeast}
	case t.TimeAtMost > 0:
		ratio := seconds / peerSeconds
		v = verdict{fmt.Sprintf("at most %gx the time of %s", t.TimeAtMost, t.Peer), fmt.Sprintf("%.2fx", ratio), ratio <= t.TimeAtMost}
	case t.SecondsUnder > 0:
		v = verdict{fmt.Sprintf("under %g s", t.SecondsUnder), fmt.Sprintf("%.3f s", seconds), seconds < t.SecondsUnder}
	default:
		peak := mebibytes(own.peakBytes)
		v = verdict{fmt.Sprintf("under %g MiB", t.MebibytesUnder), fmt.Sprintf("%.0f MiB", peak), peak < t.MebibytesUnder}
	}
	v.goal = t.Of + " " + v.goal
	if own.runs == 0 || (t.Peer != "" && peer.runs == 0) {
		return verdict{goal: v.goal}
	}
	return v
}

func (v verdict) String() string {
	switch {
	case v.figure == "":
		return v.goal + ": not measured"
	case v.met:
		return fmt.Sprintf("%s: met (%s)", v.goal, v.figure)
	}
	return fmt.Sprintf("%s: MISSED (%s)", v.goal, v.figure)
}

// find returns a result without runs for a contender that took no part.
func find(results []result, name string) result {
	if i := slices.IndexFunc(results, func(r result) bool { return r.name == name }); i >= 0 {
		return results[i]
	}
	return result{}
}

func mebibytes(bytes int64) float64 { return float64(bytes) / (1 << 20) }
