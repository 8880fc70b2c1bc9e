package main

import (
	"fmt"
	"slices"
)

// target bounds one figure of a contender. It sets one of the limits.
type target struct {
	Of, Peer string
	// SpeedAtLeast and TimeAtMost are ratios of median wall times, against Peer.
	SpeedAtLeast   float64 `yaml:"speed_at_least"`
	TimeAtMost     float64 `yaml:"time_at_most"`
	SecondsUnder   float64 `yaml:"seconds_under"`
	MebibytesUnder float64 `yaml:"mebibytes_under"`
	// AtLeast and AtMost bound the named figure or, with a Peer, its ratio to the peer's.
	Figure  string
	AtLeast float64 `yaml:"at_least"`
	AtMost  float64 `yaml:"at_most"`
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
	case t.Figure != "":
		v = t.judgeFigure(own, peer)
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

func (t target) judgeFigure(own, peer result) (v verdict) {
	value, measured := own.figures[t.Figure]
	unit := ""
	if t.Peer != "" {
		theirs, found := peer.figures[t.Figure]
		value, measured, unit = value/theirs, measured && found, "x that of "+t.Peer
	}
	v.goal, v.met = fmt.Sprintf("%s at most %g%s", t.Figure, t.AtMost, unit), value <= t.AtMost
	if t.AtLeast != 0 {
		v.goal, v.met = fmt.Sprintf("%s at least %g%s", t.Figure, t.AtLeast, unit), value >= t.AtLeast
	}
	if !measured {
		return verdict{goal: v.goal}
	}
	v.figure = fmt.Sprintf("%.5g", value)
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
