package endtoend

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/require"
)

func TestTwoServersAppendEachKeyOnce(t *testing.T) {
	harness.OnBothBackEnds(t, func(t *testing.T, p *harness.Project) {
		first, second := serve(t, p, "--listen", "127.0.0.1:0"), serve(t, p, "--listen", "127.0.0.1:0")
		second.token = first.token
		const keys, path = 4, "/api/datasets/numbers/rows?columns=n:int"
		var senders sync.WaitGroup
		for n := range keys {
			for _, server := range []*webServer{first, second} {
				senders.Go(func() { server.call(200, "POST", path, fmt.Sprintf(`{"n":%d}`, n), "Idempotency-Key", fmt.Sprint(n)) })
			}
		}
		senders.Wait()
		first.Kill()
		require.Contains(t, second.call(200, "POST", path, `{"n":0}`, "Idempotency-Key", "0"), `"repeated":true`)
		second.call(409, "POST", path, `{"n":9}`, "Idempotency-Key", "0")
		require.ElementsMatch(t, []string{"n", "0", "1", "2", "3"}, strings.Fields(p.Run("dataset", "rows", "numbers", "--format", "csv")))
	})
}

func writeCollector(p *harness.Project, topic *harness.Topic) {
	p.Write("collect.yaml", fmt.Sprintf("nodes:\n  new: {r: {kafka: {url: %q, topic: %s}, columns: {n: int}}}\n  keep: {r: new, w: {dataset: numbers}}\n", topic.URL, topic.Name))
}

func TestKafkaThroughTheWebAPI(t *testing.T) {
	topic, p := harness.NewTopic(t, 1), harness.Local(t)
	topic.Send(0, `{"n":7}`)
	writeCollector(p, topic)
	const runs, request = "/api/keyspaces/collect/runs", `{"script": "collect.yaml"}`
	broker := strings.TrimPrefix(topic.URL, "kafka://")

	closed := serve(t, p, "--listen", "127.0.0.1:0")
	require.Contains(t, closed.call(403, "POST", runs, request), "no --allow-host "+broker)
	open := serve(t, p, "--listen", "127.0.0.1:0", "--allow-host", broker)
	open.token = closed.token
	open.call(201, "POST", runs, request)
	harness.Await(t, "the run's end", func() bool {
		return harness.JSON[run.Status](p, "status", "--keyspace", "collect").State != run.Running
	})
	require.Equal(t, "n\n7\n", p.Run("dataset", "rows", "numbers", "--format", "csv"))
}

func TestScheduleFollowsATopic(t *testing.T) {
	topic, p := harness.NewTopic(t, 1), harness.Local(t)
	writeCollector(p, topic)
	topic.Send(0, `{"n":1}`)
	p.Run("schedule", "add", "collect", "collect.yaml", "--every", "1s")
	p.Daemon()
	harness.Await(t, "a tick with nothing new", func() bool { return strings.Contains(p.Run("schedule", "show", "collect"), "nothing new") })
	topic.Send(0, `{"n":2}`)
	harness.Await(t, "the second message", func() bool { return p.Run("dataset", "rows", "numbers", "--format", "csv") == "n\n1\n2\n" })
	require.Equal(t, 2, harness.JSON[run.Status](p, "status", "--keyspace", "collect").Number)
}

func TestRejectedMessagesOutliveGC(t *testing.T) {
	harness.OnBothBackEnds(t, func(t *testing.T, p *harness.Project) {
		topic := harness.NewTopic(t, 1)
		p.Write("collect.yaml", fmt.Sprintf("nodes:\n  new: {r: {kafka: {url: %q, topic: %s}, columns: {n: int}, rejects: {max: 1}}}\n"+
			"  keep: {r: new, w: {dataset: numbers}}\n", topic.URL, topic.Name))
		for _, message := range []string{`{"n":"one"}`, `{"n":2}`, `{"n":3}`} {
			topic.Send(0, message)
			p.Run("run", "collect.yaml")
		}
		require.Regexp(t, `(?s) 2 .* deleted.* 1 .* kept +has rejected messages.*--discard-rejects`, p.Run("gc", "--keep", "0", "--grace", "0s"))
		require.Contains(t, p.Run("show", "new.rejects", "--keyspace", "collect", "--run", "1"), "one")
		require.Regexp(t, ` 1 .* deleted`, p.Run("gc", "--keep", "0", "--grace", "0s", "--discard-rejects"))
	})
}
