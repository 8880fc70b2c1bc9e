package kafka_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/runnel-etl/runnel/internal/examples"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/test/harness"
)

func TestExample(t *testing.T) {
	s := newSite(t, 1)
	kind, _ := examples.Attach(nodes.Builtin()).Kind("kafka_table")
	s.Write("job.yaml", kind.Examples[0].Script)
	s.Send(0, `{"vehicle":"v1","gps":{"speed":52.5}}`, `{"vehicle":"v2","gps":{"speed":0}}`)
	s.Run("run", "job.yaml", "--set", "broker="+s.URL, "--set", "topic="+s.Name)
	assert.Equal(t, rowsOf(kind.Examples[0].Tables["readings"]), s.show("readings"))
}

func TestEachRunReadsWhatIsNew(t *testing.T) {
	s := newSite(t, 2)
	assert.Empty(t, s.collect())
	s.Send(1, numbered(3)...)
	s.Send(0, numbered(1, 2)...)
	assert.Equal(t, "1;2;3", s.collect())
	assert.Empty(t, s.collect())

	_, err := s.Admin.UpdatePartitions(t.Context(), 3, s.Name)
	require.NoError(t, err)
	s.Await(3)
	s.Send(2, numbered(5)...)
	s.Send(0, numbered(4)...)
	assert.Equal(t, "4;5", s.collect())
	assert.Equal(t, "1;2;3;4;5", s.dataset())
}

func TestOnlyCommittedMessagesAreRead(t *testing.T) {
	s := newSite(t, 1)
	s.begin("a", numbered(-1, -2)...)(kgo.TryAbort)
	s.awaitStable(3)
	assert.Empty(t, s.collect(), "a range of nothing but aborted messages and a marker")

	s.Send(0, numbered(1)...)
	endLost, endKept := s.begin("b", numbered(-3, -4)...), s.begin("c", numbered(2, 3)...)
	s.Send(0, numbered(4)...)
	assert.Equal(t, "1", s.collect(), "an open transaction holds back all after it")
	endKept(kgo.TryCommit)
	endLost(kgo.TryAbort)
	s.awaitStable(11)
	assert.Equal(t, "2;3;4", s.collect())
	s.script("max_messages: 5", numberColumn+", cursor: again")
	assert.Equal(t, []string{"1", "2;3;4"}, []string{s.collect(), s.collect()}, "the second run starts inside an aborted transaction")
}

func TestCompactedTopic(t *testing.T) {
	s := newSite(t, 1, "cleanup.policy=compact", "segment.ms=1", "min.cleanable.dirty.ratio=0")
	at := time.Now().Add(-time.Hour)
	for n, key := range []string{"a", "b", "a", "a", "c", "b", "d"} {
		record := &kgo.Record{Key: []byte(key), Value: []byte(numbered(n)[0]), Timestamp: at.Add(time.Duration(n) * time.Second)}
		if n == 5 {
			record.Value = nil
		}
		s.SendRecords(record)
	}
	harness.Await(t, "compaction", func() bool {
		first, err := s.Admin.ListOffsetsAfterMilli(t.Context(), 0, s.Name)
		return err == nil && first[s.Name][0].Offset == 3
	})
	s.script("max_messages: 2", "columns: {n: 'int?'}, key: k, offset: o, deleted: gone")
	assert.Empty(t, s.collect(), "a range that was compacted away")
	s.script("", "columns: {n: 'int?'}, key: k, offset: o, deleted: gone")
	assert.Equal(t, "3,a,3,false;4,c,4,false;,b,5,true;6,d,6,false", s.collect())
}

func TestFirstStart(t *testing.T) {
	s := newSite(t, 2)
	at := time.Now().Add(-time.Hour).Truncate(time.Second)
	for n := range 3 {
		s.SendRecords(&kgo.Record{Value: []byte(numbered(n)[0]), Timestamp: at.Add(time.Duration(n) * time.Minute)})
	}
	s.Expire(0, 1)
	assert.Equal(t, "1;2", s.collect(), "what expired before the first run is no loss")
	s.script("start: "+at.Add(2*time.Minute).Format(time.RFC3339), numberColumn+", cursor: timed")
	assert.Equal(t, "2", s.collect())
	s.script("start: latest", numberColumn+", cursor: late")
	assert.Empty(t, s.collect())
	s.Send(1, numbered(3)...)
	assert.Equal(t, "3", s.collect())
}

var lossCode = regexp.MustCompile(`accept_loss: loss-\w+`)

func TestLossesFailUntilEachIsAccepted(t *testing.T) {
	s := newSite(t, 1)
	s.Send(0, numbered(0)...)
	s.collect()
	s.Send(0, numbered(1, 2, 3)...)
	s.Expire(0, 3)
	printed := s.prints(1)
	require.Contains(t, printed, "offsets 1 to 2 of partition 0 were deleted before they were read")
	s.script(lossCode.FindString(printed), numberColumn)
	assert.Contains(t, s.prints(0), "loss accepted: offsets 1 to 2")

	s.Delete()
	s.Create(1)
	s.Send(0, numbered(4, 5, 6, 7, 8)...)
	printed = s.prints(1)
	require.Contains(t, printed, "deleted and created again")
	s.script(lossCode.FindString(printed), numberColumn)
	s.collect()
	assert.Equal(t, "0;3;4;5;6;7;8", s.dataset())
}

func TestReRunCorrectsTheSameOffsets(t *testing.T) {
	s := newSite(t, 1)
	s.Send(0, `{"n":1,"m":10}`, `{"n":2,"m":20}`)
	s.collect()
	s.Send(0, `{"n":3,"m":30}`)
	s.script("", "columns: {n: {type: int, from: m}}")
	s.Run("rerun", "1", "--keyspace", "job", "--script", "job.yaml")
	assert.Equal(t, "10;20", s.dataset())
	assert.Equal(t, "30", s.collect())
}

func TestBatchesAreBoundedInBytes(t *testing.T) {
	s := newSite(t, 1)
	const messages, padding = 100, 100_000
	var want []string
	for n := range messages {
		s.Send(0, fmt.Sprintf(`{"n":%d,"padding":"%s"}`, n, strings.Repeat("x", padding)))
		want = append(want, fmt.Sprint(n))
	}
	assert.Equal(t, strings.Join(want, ";"), s.collect("--batch-bytes", "1048576"))
	// One batch was planned. It stopped at 2 MiB, and the rest was cut by the size that it had seen.
	assert.Greater(t, harness.JSON[run.Status](s.Project, "status", "--keyspace", "job").Nodes[0].Batches, messages*padding>>20)
}

func TestHasNew(t *testing.T) {
	s := newSite(t, 1)
	program, diagnostics := node.Compile(&script.Source{URL: "job.yaml", Text: s.Read("job.yaml")}, node.Options{Registry: nodes.Builtin()})
	require.NotNil(t, program, diagnostics)
	files := location.New(location.Options{})
	var cursor json.RawMessage
	hasNew := func() bool {
		found, err := program.Node("new").HasNew(t.Context(), node.Poll{Cursor: cursor, Files: files})
		require.NoError(t, err)
		return found
	}
	assert.True(t, hasNew(), "the first run fixes where the topic starts")
	s.Send(0, numbered(1)...)
	s.collect()
	cursor = s.cursor()
	assert.False(t, hasNew())
	end := s.begin("a", numbered(2)...)
	assert.False(t, hasNew())
	end(kgo.TryCommit)
	s.awaitStable(3)
	assert.True(t, hasNew())
	s.Expire(0, 3)
	assert.True(t, hasNew(), "a run must report the loss")
}
