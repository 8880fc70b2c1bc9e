package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
)

// site is a store, and a keyspace in it, on which a workload runs commands and a server.
type site struct {
	*bench
	// queue is empty for the in-process one.
	folder, store, queue, name string
}

func (s site) runnelCommand(ctx context.Context, arguments ...string) *exec.Cmd {
	command := s.command(ctx, s.folder, append([]string{s.runnel}, arguments...)...)
	command.Env = append(command.Env, "RUNNEL_STORE="+s.store, "RUNNEL_QUEUE="+s.queue, "RUNNEL_KEYSPACE="+s.name)
	return command
}

// do runs commands until one fails.
func (s site) do(ctx context.Context, lines ...[]string) error {
	for _, line := range lines {
		if _, err := execute(s.runnelCommand(ctx, line...)); err != nil {
			return err
		}
	}
	return nil
}

// doAll runs every command, as cleaning up must.
func (s site) doAll(ctx context.Context, lines ...[]string) (err error) {
	for _, line := range lines {
		err = errors.Join(err, s.do(ctx, line))
	}
	return err
}

// newToken makes a token with the site's name.
func (s site) newToken(ctx context.Context, role string) (string, error) {
	created, err := execute(s.runnelCommand(ctx, "token", "create", s.name, "--role", role))
	return strings.TrimSpace(created.printed), err
}

// serve starts a "runnel serve", and waits until it listens.
func (s site) serve(ctx context.Context, flags ...string) (server *exec.Cmd, address string, err error) {
	server = s.runnelCommand(ctx, append([]string{"serve", "--listen", "127.0.0.1:0", "--no-first-token"}, flags...)...)
	output, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return nil, "", err
	}
	if _, err := fmt.Fscanf(output, "Serving at http://%s", &address); err != nil {
		kill(server)
		return nil, "", fmt.Errorf("read the server's address: %w", err)
	}
	return server, address, nil
}

func kill(process *exec.Cmd) { _ = errors.Join(process.Process.Kill(), process.Wait()) }
