package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMedian(t *testing.T) {
	assert.EqualValues(t, 7, median([]time.Duration{7}))
	assert.EqualValues(t, 4, median([]time.Duration{90, 1, 4}))
	assert.EqualValues(t, 5, median([]time.Duration{90, 6, 1, 4}))
}

func TestDigestLines(t *testing.T) {
	const original = "h\na\nb\nb\n"
	for name, c := range map[string]struct {
		text                 string
		sameRows, sameSorted bool
	}{
		"header in CRLF":   {"h\r\na\nb\nb\n", true, true},
		"another order":    {"h\nb\na\nb\n", true, false},
		"header last":      {"a\nb\nb\nh\r\n", true, false},
		"row in CRLF too":  {"h\r\na\r\nb\nb\n", false, false},
		"another header":   {"H\na\nb\nb\n", false, false},
		"other repeats":    {"h\na\na\nb\n", false, false},
		"a pair swapped":   {"h\na\nc\nc\n", false, false},
		"a row lost":       {"h\na\nb\n", false, false},
		"no final newline": {"h\na\nb\nb", false, false},
	} {
		for sorted, same := range map[bool]bool{false: c.sameRows, true: c.sameSorted} {
			want, err := digestLines(strings.NewReader(original), sorted)
			require.NoError(t, err)
			got, err := digestLines(strings.NewReader(c.text), sorted)
			require.NoError(t, err)
			assert.Equal(t, same, want == got, "%s, sorted %t", name, sorted)
		}
	}
}

// fakeTrial runs contenders that write the given texts in turn. The nth run of all takes n seconds.
func fakeTrial(t *testing.T, peerRuns int, texts ...string) (order []string, results []result, err error) {
	tr := trial{workload: workload{Outputs: []output{{File: "x.csv"}}}, folder: t.TempDir(), runs: 2}
	tr.settle = func() {}
	tr.digest = func(path string, sorted bool) (digest, error) {
		return new(bench).digestFile(t.Context(), path, sorted)
	}
	fake := func(name string) contender {
		return contender{name: name, peer: name == "peer", runs: map[string]int{"peer": peerRuns}[name], writes: true, run: func() (sample, error) {
			text := texts[min(len(order), len(texts)-1)]
			order = append(order, name)
			s := sample{wall: time.Duration(len(order)) * time.Second}
			if text == "" {
				return s, nil
			}
			return s, os.WriteFile(filepath.Join(tr.folder, "out", "x.csv"), []byte(text), 0o644)
		}}
	}
	results, err = tr.run([]contender{fake("peer"), fake("local")})
	return order, results, err
}

func TestTrial(t *testing.T) {
	const good = "h\n1\n"
	t.Run("takes turns and leaves out the warm-up", func(t *testing.T) {
		order, results, err := fakeTrial(t, 0, good)
		require.NoError(t, err)
		assert.Equal(t, []string{"peer", "local", "peer", "local", "peer", "local"}, order)
		assert.Equal(t, []time.Duration{4 * time.Second, 5 * time.Second}, []time.Duration{results[0].wall, results[1].wall})
	})
	t.Run("spares slow peers", func(t *testing.T) {
		order, _, err := fakeTrial(t, 1, good)
		require.NoError(t, err)
		assert.Equal(t, []string{"local", "peer", "local", "local"}, order)
	})
	t.Run("fails on a late mismatch", func(t *testing.T) {
		_, _, err := fakeTrial(t, 0, good, good, good, "h\n2\n")
		assert.ErrorContains(t, err, "differs")
	})
	t.Run("does not count the run before's output", func(t *testing.T) {
		_, _, err := fakeTrial(t, 0, good, good, "")
		assert.ErrorIs(t, err, os.ErrNotExist)
	})
	t.Run("fails when all agree on nothing", func(t *testing.T) {
		_, _, err := fakeTrial(t, 0, "h\n")
		assert.ErrorContains(t, err, "no rows")
	})
}

func TestCheck(t *testing.T) {
	results := []result{
		{name: "peer", peer: true, runs: 1, wall: 3 * time.Second, figures: figuresOf("rmse=2")},
		{name: "local", runs: 1, wall: 2 * time.Second, peakBytes: 100 << 20, figures: figuresOf("x\nrmse=1.5\n")},
	}
	for goal, want := range map[target]string{
		{Of: "local", Peer: "peer", SpeedAtLeast: 1.5}:            "",
		{Of: "local", Peer: "peer", SpeedAtLeast: 1.6}:            "MISSED (1.50x)",
		{Of: "local", Peer: "peer", TimeAtMost: 0.7}:              "",
		{Of: "local", Peer: "peer", TimeAtMost: 0.6}:              "MISSED (0.67x)",
		{Of: "local", SecondsUnder: 2.1}:                          "",
		{Of: "local", SecondsUnder: 2}:                            "MISSED (2.000 s)",
		{Of: "local", MebibytesUnder: 101}:                        "",
		{Of: "local", MebibytesUnder: 100}:                        "MISSED (100 MiB)",
		{Of: "local", Figure: "rmse", AtMost: 1.5}:                "",
		{Of: "local", Figure: "rmse", Peer: "peer", AtLeast: 0.8}: "MISSED (0.75)",
		{Of: "local", Figure: "f1", AtMost: 1}:                    "not measured",
		{Of: "cluster", SecondsUnder: 9}:                          "not measured",
		{Of: "local", Peer: "absent", TimeAtMost: 9}:              "not measured",
	} {
		r := report{workload: workload{Targets: []target{goal}}, results: results}
		assert.NoError(t, r.failure(false))
		if want == "" {
			assert.NoError(t, r.failure(true))
		} else {
			assert.ErrorContains(t, r.failure(true), want)
		}
	}
	assert.NoError(t, report{err: errSkipped}.failure(false))
	assert.ErrorIs(t, report{err: errSkipped}.failure(true), errSkipped)
	assert.ErrorContains(t, report{err: errors.New("differs")}.failure(false), "differs")
}

func TestRefusedArguments(t *testing.T) {
	for arguments, want := range map[string]string{
		"--check ordres":      `unknown workload "ordres"`,
		"--check --scale 0.1": "--check needs --scale 1",
		"--backends cloud":    "--backends takes",
		"--runs 0":            "above 0",
	} {
		command := newCommand()
		command.SilenceErrors = true
		command.SetArgs(strings.Fields(arguments))
		assert.ErrorContains(t, command.ExecuteContext(t.Context()), want)
	}
}

func TestTargetsNameContenders(t *testing.T) {
	workloads, err := loadWorkloads(".", nil)
	require.NoError(t, err)
	require.NotEmpty(t, workloads)
	b := bench{options: options{peers: []string{allPeers}, backends: []string{localBackend}}}
	for _, w := range workloads {
		if w.Driver != "" {
			assert.Contains(t, drivers(), w.Driver)
			continue
		}
		var results []result
		for _, c := range b.contenders(t.Context(), w, "", &daemon{}) {
			results = append(results, summarize(c, []sample{{wall: time.Second}}))
		}
		for _, goal := range w.Targets {
			goal.Figure = ""
			assert.NotEmpty(t, goal.judge(results).figure, "%s: %+v", w.Name, goal)
		}
	}
}

func TestClusterSettings(t *testing.T) {
	settings, err := clusterSettings("export RUNNEL_STORE='cassandra://u:p@127.0.0.1:1/runnel'\nexport RUNNEL_QUEUE='amqp://127.0.0.1:2/'\n")
	require.NoError(t, err)
	assert.Equal(t, []string{
		"RUNNEL_STORE=cassandra://u:p@127.0.0.1:1/runnel_bench", "RUNNEL_QUEUE=amqp://127.0.0.1:2/?queue=runnel_bench",
	}, settings)
	_, err = clusterSettings("")
	assert.ErrorContains(t, err, "RUNNEL_STORE")
}
