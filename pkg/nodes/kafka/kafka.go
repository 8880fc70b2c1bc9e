// Package kafka holds the node kind that loads a topic's new messages.
//
// It joins no consumer group and commits nothing to Kafka. Its place in the topic
// is a cursor, which the engine advances in the decision that appends to a dataset.
//
//  1. A batch is a range of one partition's offsets, below the last stable offset,
//     so every attempt at it sees the same committed messages.
//  2. Each such message is one row, or one reject, or is filtered as the script asks.
//  3. The cursor never jumps. Messages lost to retention, truncation or a
//     recreated topic fail the node, until the script accepts that very loss.
package kafka

import (
	"cmp"
	"regexp"
	"time"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/format/csv"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/intake"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Kind is the node kind that loads the messages of a topic that no earlier run has appended to a dataset.
var Kind = node.Define("kafka_table", "Loads the new messages of a Kafka topic, as JSON or CSV.", newSource)

type settings struct {
	Reader readerSettings           `key:"r" required:"true"`
	Writer node.TableWriterSettings `key:"w" required:"true"`
}

type readerSettings struct {
	Kafka   topicSettings              `key:"kafka" required:"true"`
	Columns script.Map[columnSettings] `key:"columns" required:"true" doc:"The columns to read from a message's value. For CSV, all its fields in order."`
	Format  string                     `key:"format" choices:"json,csv,tsv" default:"json" doc:"The format of a value, which holds one record."`
	CSV     struct {
		Separator script.Text `key:"separator" doc:"The character between fields; by default a comma."`
	} `key:"csv"`
	Rejects   *intake.BudgetSettings `key:"rejects" doc:"How many bad messages of a run may go to TABLE.rejects; by default the first fails the run."`
	Cursor    script.Text            `key:"cursor" doc:"The name under which the place in the topic is kept; by default SCRIPT.NODE."`
	Key       script.Text            `key:"key" doc:"A name for a column that holds each message's key, as text."`
	Time      script.Text            `key:"time" doc:"A name for a column that holds each message's timestamp."`
	Partition script.Text            `key:"partition" doc:"A name for a column that holds each message's partition."`
	Offset    script.Text            `key:"offset" doc:"A name for a column that holds each message's offset."`
	Deleted   script.Text            `key:"deleted" doc:"A name for a column that is true for a tombstone, which is then a row of nulls."`
}

type topicSettings struct {
	URLs           []script.Text `key:"url" required:"true" single:"true" min:"1" doc:"kafka://USER:PASSWORD@HOST:PORT of a broker, or a list of several. The password is not stored with a run."`
	Topic          script.Text   `key:"topic" required:"true" doc:"The topic to read."`
	Start          script.Text   `key:"start" doc:"Where the very first run starts: earliest, which is the default, latest, or a time such as 2026-10-01T00:00:00Z."`
	MaxMessages    int64         `key:"max_messages" min:"1" doc:"About the most messages for one run; by default all that are there."`
	SkipTombstones bool          `key:"skip_tombstones" doc:"Passes over messages that have no value, which are otherwise bad."`
	AcceptLoss     script.Text   `key:"accept_loss" doc:"The code from an error about lost messages, to go on without them. It accepts no later loss."`
}

type columnSettings struct {
	Type    script.Text `key:"type" holds:"type" required:"true" short:"true" doc:"The column's type. With a final ?, a missing value is null."`
	From    script.Text `key:"from" doc:"The column's path in a JSON value, such as gps.speed; by default its own name."`
	Format  script.Text `key:"format" doc:"A Go time layout, or a pattern such as $%f for a number."`
	Default script.Text `key:"default" doc:"What a missing value stands for."`
}

// detail is something about a message, apart from its value, that can be a column.
type detail int

const (
	keyDetail detail = iota
	timeDetail
	partitionDetail
	offsetDetail
	deletedDetail
)

var detailTypes = [...]column.Type{column.String.OrNull(), column.Datetime, column.Int, column.Int, column.Bool}

var rejectsSchema = intake.RejectsSchema("topic", "partition", "offset")

type source struct {
	urls  []string
	topic string
	// start is a time in milliseconds, earliest or latest.
	start int64
	// limit bounds the offsets of one run, unless it is 0. In a preview it makes a sample.
	limit           int64
	sampled         bool
	skipsTombstones bool
	acceptedLoss    string

	columns []intake.Column
	// separator is 0 for JSON.
	separator byte
	// details are the columns that follow the value's.
	details []detail
	budget  *intake.Budget
	writer  *node.TableWriter
}

var topicName = regexp.MustCompile(`^[\w.-]{1,249}$`)

func newSource(builder *node.Builder, settings *settings) node.Node {
	reader, topic := &settings.Reader, &settings.Reader.Kafka
	n := &source{
		topic: topic.Topic.Value, start: startOf(builder, topic.Start), limit: topic.MaxMessages,
		skipsTombstones: topic.SkipTombstones, acceptedLoss: topic.AcceptLoss.Value,
		separator: separatorOf(builder, reader), budget: intake.NewBudget(builder, reader.Rejects, rejectsSchema),
	}
	if bytes := builder.SampleBytes(); bytes > 0 {
		n.limit, n.sampled = max(bytes/guessedMessageBytes, 1), true
	}
	builder.Incremental("kafka topic "+n.topic, reader.Cursor)
	n.declareBrokers(builder, topic.URLs)
	if topic.Topic.Present() && !topicName.MatchString(n.topic) {
		builder.Errorf(topic.Topic.Span, "a topic's name is 1 to 249 letters, digits, dots, hyphens and underscores")
	}
	if n.skipsTombstones && reader.Deleted.Present() {
		builder.Errorf(reader.Deleted.Span, `"deleted" keeps tombstones, and "skip_tombstones" drops them; choose one`)
	}
	schema := n.declareDetails(builder, reader, n.declareColumns(builder, reader))
	n.writer = builder.TableWriter(&settings.Writer, expression.Input{Alias: "r", Schema: schema})
	return n
}

func (n *source) declareBrokers(builder *node.Builder, urls []script.Text) {
	for _, url := range urls {
		if _, err := parseBrokers(append(n.urls, url.Value)); err != nil {
			builder.Errorf(url.Span, "%v", err).Hint = "for example: kafka://broker.example.com:9092"
			return
		}
		n.urls = append(n.urls, builder.Database(url, scheme))
	}
}

func startOf(builder *node.Builder, text script.Text) int64 {
	switch text.Value {
	case "", "earliest":
		return earliest
	case "latest":
		return latest
	}
	at, err := time.Parse(time.RFC3339, text.Value)
	if err != nil {
		builder.Errorf(text.Span, `"start" must be earliest, latest, or a time with its zone, such as 2026-10-01T00:00:00Z`)
	}
	return max(at.UnixMilli(), 0)
}

func separatorOf(builder *node.Builder, reader *readerSettings) byte {
	separators, stated := map[string]byte{"csv": ',', "tsv": '\t'}, reader.CSV.Separator
	switch {
	case !stated.Present():
	case separators[reader.Format] == 0:
		builder.Errorf(stated.Span, `JSON has no separator; set "format" to csv if the messages are CSV`)
	case len(stated.Value) != 1 || csv.CheckSeparator(stated.Value[0]) != nil:
		builder.Errorf(stated.Span, "the separator must be one ASCII character, other than a quote or a line break")
	default:
		return stated.Value[0]
	}
	return separators[reader.Format]
}

func (n *source) declareColumns(builder *node.Builder, reader *readerSettings) (schema column.Schema) {
	for _, entry := range reader.Columns {
		declared, name := entry.Value, entry.Name.Value
		c := intake.Column{
			Field: column.Field{Name: name, Type: builder.Type(declared.Type)},
			From:  cmp.Or(declared.From.Value, name), Format: declared.Format.Value, Default: declared.Default.Value,
		}
		if n.columns, schema = append(n.columns, c), append(schema, c.Field); !c.Type.Valid() {
			continue
		}
		switch _, err := cell.NewExactParser(c.Type, c.Format, c.Default); {
		case err != nil:
			builder.Errorf(entry.Name.Span, "column %q: %v", name, err)
		case declared.From.Present() && n.separator != 0:
			builder.Errorf(declared.From.Span, "a CSV message has no header, so its columns are its fields in order")
		case reader.Deleted.Present() && !c.Type.Nullable && c.Default == "":
			builder.Errorf(entry.Name.Span, "a tombstone has no value for column %q", name).Hint = "end its type with ?, or give it a default"
		}
	}
	if len(schema) == 0 && !builder.Failed() {
		builder.Errorf(builder.Node.Span, `"columns" needs at least one column`)
	}
	return schema
}

// declareDetails returns what the node's expressions see, or nil if the columns are unknown.
func (n *source) declareDetails(builder *node.Builder, reader *readerSettings, schema column.Schema) column.Schema {
	for each, name := range [len(detailTypes)]script.Text{reader.Key, reader.Time, reader.Partition, reader.Offset, reader.Deleted} {
		if name.Value == "" || schema == nil {
			continue
		}
		if schema.Index(name.Value) >= 0 {
			builder.Errorf(name.Span, "there is already a column %q", name.Value)
		}
		n.details, schema = append(n.details, detail(each)), append(schema, column.Field{Name: name.Value, Type: detailTypes[each]})
	}
	return schema
}
