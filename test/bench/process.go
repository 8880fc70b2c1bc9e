package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"time"
)

// sample is the cost of one process, with the children that it waited for.
type sample struct {
	wall, cpu time.Duration
	// peakBytes is the most that any one of them held in memory. On Linux it is
	// never below this program's own peak, so this program streams everything.
	peakBytes int64
	printed   string
}

// ownSeconds is the figure with which a peer leaves its start-up out of its time.
const ownSeconds = "seconds"

var figureLine = regexp.MustCompile(`(?m)^(\w+)=(\S+)$`)

// figuresOf returns the values of the printed lines that have the form name=number.
func figuresOf(printed string) map[string]float64 {
	figures := map[string]float64{}
	for _, line := range figureLine.FindAllStringSubmatch(printed, -1) {
		if value, err := strconv.ParseFloat(line[2], 64); err == nil {
			figures[line[1]] = value
		}
	}
	return figures
}

// execute runs a command to its end. An error includes the command's last words.
func execute(command *exec.Cmd) (sample, error) {
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	command.WaitDelay = 5 * time.Second
	start := time.Now()
	if err := command.Run(); err != nil {
		return sample{}, fmt.Errorf("%s: %w\n%s%s", command, err, tail(stdout.Bytes()), tail(stderr.Bytes()))
	}
	s := usage(command.ProcessState)
	s.wall, s.printed = time.Since(start), stdout.String()
	return s, nil
}

func usage(state *os.ProcessState) sample {
	return sample{cpu: state.UserTime() + state.SystemTime(), peakBytes: peakBytes(state)}
}

func tail(text []byte) []byte { return text[max(0, len(text)-2000):] }
