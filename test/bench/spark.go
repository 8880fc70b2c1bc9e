package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// spark is one session that serves all workloads, so that no job pays for starting or warming the JVM.
type spark struct {
	process  *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Scanner
	log      string
}

func (b *bench) startSpark(ctx context.Context) (*spark, error) {
	say("starting Spark")
	s := &spark{process: b.command(ctx, b.work, b.peer("spark.py")...), log: filepath.Join(b.work, "spark.log")}
	log, err := os.Create(s.log)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	s.process.Stderr = log
	requests, requestsErr := s.process.StdinPipe()
	replies, repliesErr := s.process.StdoutPipe()
	if err := errors.Join(requestsErr, repliesErr); err != nil {
		return nil, err
	}
	s.requests, s.replies = requests, bufio.NewScanner(replies)
	if err := s.process.Start(); err != nil {
		return nil, err
	}
	b.stops = append(b.stops, func() error { return errors.Join(requests.Close(), s.process.Wait()) })
	return s, nil
}

func (b *bench) runInSpark(folder, mode string, w workload) (sample, error) {
	s, err := b.sparkSession()
	if err != nil {
		return sample{}, err
	}
	request := map[string]any{"folder": folder, "keep": mode == "tables", "sources": w.sources(), "files": w.Spark}
	if err := json.NewEncoder(s.requests).Encode(request); err != nil {
		return sample{}, err
	}
	if !s.replies.Scan() || figuresOf(s.replies.Text())[ownSeconds] == 0 {
		return sample{}, fmt.Errorf("the job failed; see %s", s.log)
	}
	return sample{printed: s.replies.Text()}, nil
}
