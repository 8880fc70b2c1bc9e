package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"time"
)

// clusterName names the Cassandra keyspace and the queue that only the benchmark uses.
const clusterName = "runnel_bench"

// services starts Cassandra and RabbitMQ, and returns the environment that points Runnel at them.
func (b *bench) services(ctx context.Context) ([]string, error) {
	say("starting Cassandra and RabbitMQ; test/services down stops them")
	exports, err := b.bringUp(ctx, "cassandra", "rabbitmq")
	if err != nil {
		return nil, err
	}
	return clusterSettings(exports)
}

// bringUp starts some of the test services, and returns the lines that export their addresses.
func (b *bench) bringUp(ctx context.Context, names ...string) (string, error) {
	script := filepath.Join(b.home, "..", "services")
	if _, err := execute(exec.CommandContext(ctx, script, append([]string{"up"}, names...)...)); err != nil {
		return "", err
	}
	exports, err := execute(exec.CommandContext(ctx, script, append([]string{"env"}, names...)...))
	return exports.printed, err
}

func clusterSettings(exports string) ([]string, error) {
	store, storeErr := exportedURL(exports, "RUNNEL_STORE")
	queue, queueErr := exportedURL(exports, "RUNNEL_QUEUE")
	if err := errors.Join(storeErr, queueErr); err != nil {
		return nil, err
	}
	store.Path = "/" + clusterName
	query := queue.Query()
	query.Set("queue", clusterName)
	queue.RawQuery = query.Encode()
	return []string{"RUNNEL_STORE=" + store.String(), "RUNNEL_QUEUE=" + queue.String()}, nil
}

func exportedURL(exports, name string) (*url.URL, error) {
	found := regexp.MustCompile(`(?m)^export ` + name + `='(.*)'$`).FindStringSubmatch(exports)
	if found == nil {
		return nil, fmt.Errorf("test/services env did not print %s", name)
	}
	return url.Parse(found[1])
}

// daemon is a "runnel daemon" that serves all the cluster runs of one workload.
type daemon struct {
	settings []string
	process  *exec.Cmd
	// alive ends with the process. Runs use it, as they would wait for a dead daemon for ever.
	alive     context.Context
	terminate context.CancelFunc
}

func (b *bench) startDaemon(ctx context.Context, folder string, flags ...string) (*daemon, error) {
	settings, err := b.startServices()
	if err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(folder, "daemon.log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	wanted, terminate := context.WithCancel(ctx)
	process := b.command(wanted, folder, append([]string{b.runnel, "daemon"}, flags...)...)
	process.Env = append(process.Env, settings...)
	process.Stdout, process.Stderr = log, log
	process.Cancel = func() error { return process.Process.Signal(syscall.SIGTERM) }
	process.WaitDelay = 15 * time.Second
	if err := process.Start(); err != nil {
		terminate()
		return nil, err
	}
	alive, ended := context.WithCancelCause(context.WithoutCancel(ctx))
	go func() {
		_ = process.Wait() // ProcessState tells how it ended.
		ended(fmt.Errorf("the daemon ended (%s); see %s", process.ProcessState, log.Name()))
	}()
	return &daemon{settings, process, alive, terminate}, nil
}

// stop ends the daemon, and returns what it cost over its life.
func (d *daemon) stop() sample {
	d.terminate()
	<-d.alive.Done()
	return usage(d.process.ProcessState)
}

// runOnCluster times a run in a keyspace of its own, and then drops that keyspace.
func (b *bench) runOnCluster(d *daemon, folder string, line []string) (sample, error) {
	keyspace := fmt.Sprintf("--keyspace=bench_%d", time.Now().UnixNano())
	run := b.command(d.alive, folder, append(line, keyspace)...)
	run.Env = append(run.Env, d.settings...)
	s, runErr := execute(run)

	// A run that failed or was interrupted is dropped too.
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	drop := b.command(ctx, folder, b.runnel, "drop", keyspace)
	drop.Env = run.Env
	_, dropErr := execute(drop)
	return s, errors.Join(context.Cause(d.alive), runErr, dropErr)
}
