//go:build unix

package analysis

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// statisticsOfRatings are nodes to follow those of the example.
const statisticsOfRatings = `
  summary: {r: predicted, p: {summary: {}}}
  correlation: {r: predicted, p: {correlation: {}}}
  gaps: {r: predicted, w: {add: {prediction: "r.stars == 3 ? null : r.prediction", liked: r.stars > 3}}}
  filled: {r: gaps, p: {fill: {prediction: mean}, partition_by: film}}
  ranking: {r: filled, p: {evaluate: {actual: liked, probability: prediction, threshold: 3.5}}}
`

func withRecommendations(p *harness.Project) *harness.Project {
	p.Copy(filepath.Join(harness.Root(), "examples", "recommendations"), ".")
	return p
}

func TestRecommendationsExample(t *testing.T) {
	p := withRecommendations(harness.Local(t))
	require.Contains(t, p.Run("run", "script.yaml", "--set", "most_error=0.1"), "skipped")
	require.NoFileExists(t, p.Path("out/picks.csv"))

	p.Run("run", "script.yaml")
	picks, ratings := strings.Fields(p.Read("out/picks.csv"))[1:], p.Read("in/ratings.csv")
	require.Len(t, picks, 200*5)
	genres, loved := []string{"comedy", "crime", "drama", "horror", "western"}, 0
	for _, pick := range picks {
		fields := strings.Split(pick, ",")
		assert.NotContains(t, ratings, fields[0]+","+fields[1])
		viewer, err := strconv.Atoi(fields[0][1:])
		require.NoError(t, err)
		if strings.HasPrefix(fields[1], genres[viewer%len(genres)]) {
			loved++
		}
	}
	assert.Greater(t, loved, 900, "picks from the genre that the generator made each viewer love")
}

func TestAnALSModelPassesAGateIntoADataset(t *testing.T) {
	p := withRecommendations(harness.Local(t))
	p.Write("script.yaml", p.Read("script.yaml")+"  keep: {r: tastes, start_policy: manual, w: {dataset: {name: tastes, mode: replace}}}\n")
	p.Exits(3, "run", "script.yaml", "--keyspace", "films")
	want := p.Run("show", "picks", "--keyspace", "films", "--limit", "0")
	p.Run("approve", "1", "keep", "--keyspace", "films")
	p.Write("later.yaml", `nodes:
  ratings: {r: {urls: [in/ratings.csv], columns: {viewer: string, film: string, stars: int}}}
  kept: {r: {dataset: tastes}}
  again: {r: ratings, p: {recommend: {model: kept, top: 5}}, w: {add: {prediction: decimal2(p.prediction)}}}
`)
	p.Run("run", "later.yaml", "--keyspace", "films")
	assert.Equal(t, want, p.Run("show", "again", "--keyspace", "films", "--limit", "0"))
}

// alsTables runs the example in small batches, calls meanwhile, and returns the tables as text.
func alsTables(p *harness.Project, meanwhile func(running *harness.Process)) map[string]string {
	withRecommendations(p).Write("script.yaml", p.Read("script.yaml")+statisticsOfRatings)
	p.Env["RUNNEL_BATCH_BYTES"] = "16384"
	running := p.Start("run", "script.yaml")
	meanwhile(running)
	running.Exits(0)
	tables := map[string]string{}
	for _, name := range []string{"halves.test", "tastes", "quality", "picks", "summary", "correlation", "filled", "ranking", "ranking.roc"} {
		tables[name] = p.Run("show", name, "--format", "csv", "--limit", "0")
	}
	return tables
}

func TestALSGivesTheSameBytesOnAClusterThatLosesADaemon(t *testing.T) {
	p := harness.Cluster(t)
	want := alsTables(harness.Local(t), func(*harness.Process) {})
	near := func() bool { return len(stagesOf(p, "tastes", "solve")) > 0 }
	got := alsTables(p, losingADaemon(t, p, near, func() bool { return inFlight(stagesOf(p, "tastes", "solve")) }))
	assert.Equal(t, want, got)
}
