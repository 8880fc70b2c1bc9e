package endtoend

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/runnel-etl/runnel/pkg/query"
	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Round N appends an event for each key, and replaces every key's rate by N.
const roundScript = `
params: {round: 1, edition: 1}
nodes:
  keys: {r: {urls: [keys.csv], columns: {k: int}}, w: {add: {round: "{round}"}}}
  events: {r: keys, w: {dataset: {name: events, again: true, indexes: {by_k: k}}}}
  rates: {r: keys, w: {dataset: {name: rates, mode: replace, indexes: {by_k: k}}}}
queries:
  window:
    desc: Fifty keys' events.
    params: {first: {type: int}}
    r: {dataset: events, from: params.first, before: params.first + 50}
    l: {dataset: rates, on: k}
    p: {group_by: []}
    w: {fields: {n: count(), newest: max(r.round), low: min(l.round), high: max(l.round), edition: "{edition}"}}
`

const roundKeys = 40_000

func withRounds(p *harness.Project) {
	var keys strings.Builder
	for key := range roundKeys {
		fmt.Fprintln(&keys, key)
	}
	p.Write("keys.csv", "k\n"+keys.String())
	p.Write("round.yaml", roundScript)
}

func TestQueryCommands(t *testing.T) {
	p := harness.Local(t)
	withRounds(p)
	assert.Contains(t, p.Run("validate", "round.yaml"), "3 nodes, 1 query")
	p.Write("wrong.yaml", strings.Replace(roundScript, "max(l.round)", "max(l.ronud)", 1))
	assert.Contains(t, p.Exits(2, "validate", "wrong.yaml").Stderr, `wrong.yaml:14:81: query "window": unknown field "l.ronud"`)
	assert.Equal(t, "[]\n", p.Run("query", "list", "--json"))

	p.Run("run", "round.yaml")
	assert.Equal(t, "/q/window serves code 1 on events=1, rates=1 (current).\n", p.Run("publish", "round.yaml"))
	call := func(more ...string) string {
		return strings.Fields(p.Run(append([]string{"query", "call", "window", "first=7", "--format", "csv"}, more...)...))[1]
	}
	assert.Equal(t, "50,1,1,1,1", call())
	assert.Contains(t, p.Run("query", "call", "window", "first=7"), "newest")
	assert.Contains(t, p.Exits(2, "query", "call", "window", "frist=7").Stderr, `did you mean "first"?`)

	p.Run("run", "round.yaml", "--set", "round=2")
	p.Run("publish", "round.yaml", "--set", "edition=2")
	assert.Equal(t, "100,2,2,2,2", call())
	assert.Contains(t, p.Run("query", "rollback", "window", "--data", "events=1,rates=1", "--comment", "bad rates"), "rolled back")
	p.Run("gc", "--keep", "1", "--grace", "0s")
	assert.Equal(t, "50,1,1,1,2", call())
	assert.Equal(t, "100,2,2,2,2", call("--latest"))
	p.Run("query", "rollback", "window", "--code")
	assert.Equal(t, "50,1,1,1,1", call())
	assert.Contains(t, p.Run("query", "show", "window"), "bad rates")
	p.Run("query", "resume", "window")
	assert.Regexp(t, `window +1 +events=2, rates=2 +current`, p.Run("query", "list"))
	assert.Contains(t, p.Run("audit"), "rollback query")
	assert.Contains(t, p.Run("query", "unpublish", "window"), "no longer served")
	assert.Contains(t, p.Exits(1, "query", "call", "window").Stderr, "no query")
}

// Two servers, whose caches hold a fraction of the data, answer while runs append and replace,
// parts are compacted, gc deletes at once, and code and data are switched back and forth.
func TestQueriesUnderLoad(t *testing.T) {
	harness.OnBothBackEnds(t, func(t *testing.T, p *harness.Project) {
		withRounds(p)
		p.Run("run", "round.yaml")
		p.Run("publish", "round.yaml")
		secret := strings.TrimSpace(p.Run("token", "create", "app", "--query", "window"))
		// roundAt tells, for a version of events, how many rounds it has. It is set before that version exists.
		var roundAt sync.Map
		roundAt.Store(1, 1)

		ctx, stop := context.WithCancel(t.Context())
		var callers sync.WaitGroup
		var replies atomic.Int64
		seen := make([]atomic.Value, 2)
		for i := range seen {
			s := serve(t, p, "--listen", "127.0.0.1:0", "--query-cache", "1MiB")
			for range 2 {
				callers.Go(func() {
					for ctx.Err() == nil && !t.Failed() {
						seen[i].Store(checkWindow(t, s.url, secret, &roundAt))
						replies.Add(1)
					}
				})
			}
		}
		defer callers.Wait()
		defer stop()
		served := func(code, round int) {
			want := fmt.Sprint(code, round, round)
			harness.Await(t, "both servers to serve "+want, func() bool { return t.Failed() || seen[0].Load() == want && seen[1].Load() == want })
		}

		for round, version := 2, 2; round <= 4; round, version = round+1, version+2 {
			roundAt.Store(version, round)
			roundAt.Store(version+1, round)
			p.Run("run", "round.yaml", "--set", fmt.Sprint("round=", round))
			p.Run("publish", "round.yaml", "--set", fmt.Sprint("edition=", round))
			p.Run("query", "rollback", "window", "--data", fmt.Sprintf("events=%d,rates=%d", version-1, round-1))
			p.Run("dataset", "compact", "events", "--full")
			p.Run("gc", "--keep", "1", "--grace", "0s")
			served(round, round-1)
			p.Run("query", "resume", "window")
			p.Run("gc", "--keep", "1", "--grace", "0s")
			served(round, round)
		}
		t.Logf("%d replies", replies.Load())
	})
}

// checkWindow holds one reply to the versions that it names, and returns its code and the rounds of its two datasets.
func checkWindow(t *testing.T, url, secret string, roundAt *sync.Map) string {
	request, err := http.NewRequest(http.MethodGet, url+"/q/window?first="+strconv.Itoa(rand.IntN(roundKeys-50)), nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+secret)
	response, err := http.DefaultClient.Do(request)
	if !assert.NoError(t, err) {
		return ""
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(response.Body)
	var reply struct {
		query.Versions
		Rows []map[string]int
	}
	if !assert.Equal(t, http.StatusOK, response.StatusCode, string(body)) || !assert.NoError(t, json.Unmarshal(body, &reply)) {
		return ""
	}
	known, _ := roundAt.Load(reply.Data["events"])
	round, _ := known.(int)
	rate := reply.Data["rates"]
	assert.Equal(t, round, rate, "one run's two datasets are served together")
	assert.Equal(t, []map[string]int{{"n": 50 * round, "newest": round, "low": rate, "high": rate, "edition": reply.Code}}, reply.Rows, string(body))
	return fmt.Sprint(reply.Code, round, rate)
}
