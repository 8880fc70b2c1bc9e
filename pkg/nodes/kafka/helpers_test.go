package kafka_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/runnel-etl/runnel/pkg/backend"
	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// site is a project, and a topic of its own.
type site struct {
	*harness.Project
	*harness.Topic
	t *testing.T
}

func newSite(t *testing.T, partitions int32, settings ...string) *site {
	t.Parallel()
	s := &site{Project: harness.Local(t), Topic: harness.NewTopic(t, partitions, settings...), t: t}
	s.script("", numberColumn)
	return s
}

const numberColumn = "columns: {n: int}"

// script saves a job whose node new, with more keys for r.kafka and for r, is appended to the dataset all.
func (s *site) script(topicKeys, readerKeys string) {
	s.scriptAt(fmt.Sprintf("%q", s.URL), topicKeys, readerKeys)
}

func (s *site) scriptAt(url, topicKeys, readerKeys string) {
	s.Write("job.yaml", fmt.Sprintf("nodes:\n  new: {r: {kafka: {url: %s, topic: %s, %s}, %s}}\n  keep: {r: new, w: {dataset: all}}\n", url, s.Name, topicKeys, readerKeys))
}

// show returns the rows of a table of the last run, between semicolons.
func (s *site) show(table string) string {
	return rowsOf(s.Run("show", table, "--keyspace", "job", "--format", "csv", "--limit", "0"))
}

func rowsOf(csv string) string {
	_, rows, _ := strings.Cut(csv, "\n")
	return strings.ReplaceAll(strings.TrimSpace(rows), "\n", ";")
}

// collect runs the job, and returns the rows that were new.
func (s *site) collect(args ...string) string {
	s.t.Helper()
	s.Run(append([]string{"run", "job.yaml"}, args...)...)
	return s.show("new")
}

// dataset returns all that has been appended.
func (s *site) dataset() string {
	return rowsOf(s.Run("dataset", "rows", "all", "--format", "csv", "--limit", "0"))
}

// cursor returns the position that the dataset keeps.
func (s *site) cursor() json.RawMessage {
	records, err := backend.OpenStore(s.t.Context(), s.Path(".runnel"), false)
	require.NoError(s.t, err)
	defer func() { _ = records.Close() }()
	latest, err := dataset.New(records).Latest(s.t.Context(), "all")
	require.NoError(s.t, err)
	return latest.Cursors[0].Position
}

// prints runs the job, and returns all that it printed.
func (s *site) prints(code int) string {
	s.t.Helper()
	result := s.Exits(code, "run", "job.yaml")
	return result.Stdout + result.Stderr
}

func numbered(numbers ...int) (values []string) {
	for _, n := range numbers {
		values = append(values, fmt.Sprintf(`{"n":%d}`, n))
	}
	return values
}

// begin sends messages to partition 0 in a transaction, and returns what ends that.
func (s *site) begin(name string, values ...string) (end func(kgo.TransactionEndTry)) {
	producer := s.Producer(kgo.TransactionalID(s.Name + name))
	require.NoError(s.t, producer.BeginTransaction())
	for _, value := range values {
		require.NoError(s.t, producer.ProduceSync(s.t.Context(), kgo.StringRecord(value)).FirstErr())
	}
	return func(how kgo.TransactionEndTry) { require.NoError(s.t, producer.EndTransaction(s.t.Context(), how)) }
}

// awaitStable waits for the markers of ended transactions, which reach a partition a moment later.
func (s *site) awaitStable(offset int64) {
	harness.Await(s.t, "the last stable offset", func() bool {
		ends, err := s.Admin.ListCommittedOffsets(s.t.Context(), s.Name)
		return err == nil && ends[s.Name][0].Offset == offset
	})
}
