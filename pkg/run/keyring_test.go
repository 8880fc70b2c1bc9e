package run_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/daemon"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes"
	queuememory "github.com/runnel-etl/runnel/pkg/queue/memory"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/store/memory"
	"github.com/stretchr/testify/require"
)

// One engine starts and works on all the runs, as in serve.
func TestAPasswordServesOnlyTheScriptThatGaveIt(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		if _, password, _ := request.BasicAuth(); password != "hunter2" {
			reply.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = io.WriteString(reply, numbers(3))
	}))
	defer server.Close()
	files := location.New(location.Options{})
	defer files.Close()
	urlWith := func(password string) string {
		return strings.Replace(server.URL, "//", "//ann:"+password+"@", 1) + "/in.csv"
	}
	toys := &world{T: t, executed: map[string]int{}}
	toys.whenBatch(func(ctx context.Context, batch *toyBatch) error {
		_, err := batch.Files.Stat(ctx, urlWith("REDACTED"))
		return err
	})
	registry := nodes.Builtin().With(node.Define("toy", "", toys.newToy))
	engine := run.New(run.Options{Store: memory.New(), Queue: queuememory.New(), Files: files, Registry: registry})
	ctx, drain := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- daemon.Run(ctx, engine, daemon.Options{Workers: 1}) }()
	defer func() { drain(); require.NoError(t, <-done) }()

	giving := func(password string) run.Request {
		return request("load: {r: {urls: ['"+urlWith(password)+"'], columns: {n: int}}}", copyOf("gate", "load", 1, manual))
	}
	await := func(started run.Summary, _ any, err error) *run.Status {
		require.NoError(t, err)
		status, err := engine.Wait(ctx, started.Ref)
		require.NoError(t, err)
		return status
	}
	first := await(engine.Start(ctx, giving("hunter2")))
	require.Equal(t, run.Waiting, first.State, first.Err())
	require.ErrorContains(t, await(engine.Start(ctx, giving("REDACTED"))).Err(), `"credentials" setting`)
	require.ErrorContains(t, await(engine.Start(ctx, giving("wrong"))).Err(), "401")

	again := await(engine.Rerun(ctx, run.RerunRequest{Run: first.Ref, Redo: run.Redo{Node: "load"}}))
	require.Equal(t, run.Waiting, again.State, again.Err())
	_, _, err := engine.Rerun(ctx, run.RerunRequest{Run: again.Ref, Redo: run.Redo{Changed: true}, Script: giving("REDACTED").Source})
	require.ErrorContains(t, err, `"credentials" setting`)

	gate, err := engine.Gate(ctx, again.Ref, "gate")
	require.NoError(t, err)
	approved, err := engine.Approve(ctx, run.Decision{Run: again.Ref, Gate: "gate", Digest: gate.Digest, Actor: run.Actor{User: "bob"}})
	require.NoError(t, err)
	require.NoError(t, await(*approved.FollowUp, nil, nil).Err())
	require.Equal(t, map[string]int{"gate/0": 1}, toys.executions())
}
