package endtoend

import (
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/test/harness"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
)

// journey is what one vehicle's messages come to, worked out without Runnel.
type journey struct {
	// hard has a line for each hard acceleration, oldest first.
	hard   []string
	metres map[int64]decimal.Decimal
}

// readJourneys takes the first messages of a topic, and counts those that are plausible.
func readJourneys(t *testing.T, topic *harness.Topic, messages int) (journeys map[string]*journey, plausible int) {
	journeys = map[string]*journey{}
	for client := topic.Producer(kgo.ConsumeTopics(topic.Name)); messages > 0; {
		fetches := client.PollFetches(t.Context())
		require.NoError(t, fetches.Err())
		for _, record := range fetches.Records() {
			messages--
			var report struct {
				At      time.Time
				Seconds decimal.Decimal
				Speed   struct{ From, To decimal.Decimal }
			}
			err := json.Unmarshal(record.Value, &report)
			from, to := report.Speed.From, report.Speed.To
			if err != nil || to.IsNegative() || to.IntPart() > 250 {
				continue
			}
			name := strings.ToUpper(strings.TrimSpace(string(record.Key)))
			if plausible++; journeys[name] == nil {
				journeys[name] = &journey{metres: map[int64]decimal.Decimal{}}
			}
			j, kmh, kmhPerMetreASecond := journeys[name], decimal.Avg(from, to), decimal.New(36, -1)
			band := kmh.IntPart() / 30 * 30
			j.metres[band] = j.metres[band].Add(kmh.Mul(report.Seconds).DivRound(kmhPerMetreASecond, 2))
			if gain := to.Sub(from).DivRound(kmhPerMetreASecond.Mul(report.Seconds), 2); gain.IntPart() >= 3 {
				j.hard = append(j.hard, fmt.Sprintf("%s,%s,%s", report.At.Format("2006-01-02T15:04:05.000Z"), kmh.StringFixed(2), gain.StringFixed(2)))
			}
		}
	}
	return journeys, plausible
}

func TestTelemetryExample(t *testing.T) {
	const vehicles, reportsInTenMinutes = 3, 300
	harness.OnBothBackEnds(t, func(t *testing.T, p *harness.Project) {
		topic, folder := harness.NewTopic(t, 4), filepath.Join(harness.Root(), "examples", "telemetry")
		p.Copy(folder, ".")
		require.Contains(t, p.Run("validate", "queries.yaml"), "valid")
		p.Run("run", "clean.yaml")
		p.Run("publish", "queries.yaml")
		p.Run("schedule", "add", "collect", "collect.yaml", "--every", "1s", "--set", "broker="+topic.URL, "--set", "topic="+topic.Name)
		p.Run("schedule", "add", "clean", "clean.yaml", "--every", "1s")
		server := serve(t, p, "--listen", "127.0.0.1:0")

		// The later rounds find parts to compact.
		var journeys map[string]*journey
		var plausible int
		for round := 1; round <= 3; round++ {
			said, err := exec.Command("go", "run", "-C", folder, "./simulate", "-broker", topic.URL, "-topic", topic.Name,
				"-vehicles", fmt.Sprint(vehicles), "-live=false").CombinedOutput()
			require.NoError(t, err, string(said))
			journeys, plausible = readJourneys(t, topic, round*vehicles*reportsInTenMinutes)
			harness.Await(t, "the clean readings", func() bool {
				return len(lines(p.Run("dataset", "rows", "readings", "--format", "csv", "--limit", "0"))) == 1+plausible
			})
		}
		require.Less(t, plausible, 3*vehicles*reportsInTenMinutes)
		require.Contains(t, p.Run("dataset", "versions", "readings"), "compact")
		collected := harness.JSON[run.Collection](p, "gc", "--keyspace", "clean", "--dataset", "readings", "--keep", "1", "--grace", "0s")
		require.Len(t, collected.Datasets, 1)
		require.Positive(t, collected.Datasets[0].Parts)

		require.Len(t, journeys, vehicles)
		for name, j := range journeys {
			ask := func(query string) []string {
				return strings.Fields(server.call(200, "GET", "/q/"+query+"&format=csv&vehicle="+name, ""))[1:]
			}
			var bands []string
			for _, band := range slices.Sorted(maps.Keys(j.metres)) {
				bands = append(bands, fmt.Sprintf("%d,%s", band, j.metres[band].StringFixed(2)))
			}
			harness.Await(t, "the distances of "+name, func() bool { return slices.Equal(bands, ask("distance_by_speed?since=")) })
			require.NotEmpty(t, j.hard)
			require.ElementsMatch(t, j.hard, ask("hard_accelerations?top=1000"))
			require.Equal(t, slices.Max(j.hard)[:len(time.DateTime)], ask("hard_accelerations?top=1")[0][:len(time.DateTime)])
		}
	})
}
