package kafka_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes"
	"github.com/runnel-etl/runnel/pkg/script"
)

func TestCSVWithDetails(t *testing.T) {
	s := newSite(t, 2)
	at := time.Date(2100, 1, 2, 3, 4, 5, 6e6, time.UTC)
	s.Delete()
	s.Create(2, "message.timestamp.after.max.ms=9223372036854775807")
	s.SendRecords(
		&kgo.Record{Partition: 1, Key: []byte("k"), Value: []byte("1234567890123456.78;\"a;b\"\n"), Timestamp: at},
		&kgo.Record{Partition: 1, Value: []byte(";"), Timestamp: at},
		&kgo.Record{Partition: 1, Key: []byte{0xff}, Value: []byte("1;a"), Timestamp: at},
	)
	s.script("", "format: csv, csv: {separator: ';'}, columns: {total: {type: decimal2, default: '7'}, note: 'string?'}, "+
		"key: k, time: at, partition: p, offset: o, rejects: {max: 1}")
	s.collect()
	assert.Equal(t, `{"total":1234567890123456.78,"note":"a;b","k":"k","at":"2100-01-02T03:04:05.006Z","p":1,"o":0}
{"total":7.00,"note":null,"k":null,"at":"2100-01-02T03:04:05.006Z","p":1,"o":1}
`, s.Run("show", "new", "--keyspace", "job", "--format", "ndjson"))
	assert.Equal(t, s.Name+",1,2,,,1;a,the message's key is not UTF-8 text", s.show("new.rejects"))
}

func TestCompressedMessages(t *testing.T) {
	s := newSite(t, 1)
	filler := strings.Repeat(" ", 500)
	for n, codec := range []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()} {
		require.NoError(t, s.Producer(kgo.ProducerBatchCompression(codec)).ProduceSync(t.Context(), kgo.StringRecord(numbered(n)[0]+filler)).FirstErr())
	}
	s.script("", "columns: {n: int, nn: 'int?'}")
	assert.Contains(t, s.prints(0), "no message has a key for: nn")
	assert.Equal(t, "0,;1,;2,;3,;4,", s.show("new"))
}

func TestBadMessages(t *testing.T) {
	s := newSite(t, 1)
	s.Send(0, `{"n":1}`, `{"n":"x"}`, "", `{"n":2}`)
	s.SendRecords(&kgo.Record{})
	assert.Contains(t, s.prints(1), `partition 0, offset 1: column "n": value "x"`)
	s.script("", numberColumn+", rejects: {max: 2}")
	assert.Contains(t, s.prints(1), "at least 3 rows are bad, and rejects.max is 2")
	s.script("", numberColumn+", rejects: {share: 0.5}")
	assert.Contains(t, s.prints(1), "3 of 5 rows are bad, and rejects.share is 0.5")

	s.script("", numberColumn+", rejects: {max: 3}")
	assert.Equal(t, "1;2", s.collect(), "failed runs have not moved the cursor")
	assert.Regexp(t, `^\S+,0,1,n,x,"{""n"":""x""}",.*;\S+,0,2,,,(""|),the message is empty;\S+,0,4,,,(""|),"the message is a tombstone`, s.show("new.rejects"))

	s.SendRecords(&kgo.Record{}, kgo.StringRecord(`{"n":3}`))
	s.script("skip_tombstones: true", numberColumn)
	s.collect()
	assert.Equal(t, "1;2;3", s.dataset())
}

func TestMistakes(t *testing.T) {
	const topic, columns = "kafka: {url: 'kafka://h', topic: t}, ", ", columns: {n: int}"
	for reader, want := range map[string]string{
		"kafka: {url: 'http://h', topic: t}" + columns:                                                    "must start with kafka://",
		"kafka: {url: 'kafka://h,i', topic: t}" + columns:                                                 "give a list of URLs",
		"kafka: {url: 'kafka://h/t', topic: t}" + columns:                                                 `name the topic with "topic"`,
		"kafka: {url: 'kafka://u:hush@h', topic: t}" + columns:                                            `needs the URL option "sasl"`,
		"kafka: {url: 'kafka://h?sasl=plain', topic: t}" + columns:                                        "a login is",
		"kafka: {url: 'kafka://h?ssl=true', topic: t}" + columns:                                          `unknown URL option "ssl"`,
		"kafka: {url: 'kafka://h?ca_file=x', topic: t}" + columns:                                         "add tls=true",
		"kafka: {url: ['kafka://h?tls=true', 'kafka://i'], topic: t}" + columns:                           "differ only in their hosts",
		"kafka: {url: 'kafka://h', topic: 'a b'}" + columns:                                               "a topic's name",
		"kafka: {url: 'kafka://h', topic: t, start: newest}" + columns:                                    `"start" must be earliest, latest`,
		"kafka: {url: 'kafka://h', topic: t, starts: latest}" + columns:                                   `did you mean "start"`,
		"kafka: {url: 'kafka://h', topic: t, skip_tombstones: true}, deleted: gone, columns: {n: 'int?'}": "choose one",
		topic + "key: k":                                          `"columns" is missing`,
		topic + "columns: {}":                                     "at least one column",
		topic + "key: n" + columns:                                `there is already a column "n"`,
		topic + "deleted: gone" + columns:                         `a tombstone has no value for column "n"`,
		topic + "csv: {separator: ';'}" + columns:                 "JSON has no separator",
		topic + "columns: {n: {type: int, default: x}}":           `default value "x"`,
		topic + "format: csv, columns: {n: {type: int, from: m}}": "has no header",
	} {
		source := &script.Source{URL: "job.yaml", Text: "nodes: {new: {r: {" + reader + "}}}"}
		program, diagnostics := node.Compile(source, node.Options{Registry: nodes.Builtin()})
		if assert.Nil(t, program, reader) {
			assert.Len(t, diagnostics, 1, reader)
			assert.ErrorContains(t, diagnostics, want, reader)
		}
	}
}
