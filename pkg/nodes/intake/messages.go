package intake

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/format/csv"
	"github.com/runnel-etl/runnel/pkg/format/json"
	"github.com/runnel-etl/runnel/pkg/node"
)

const (
	// MaxMessageBytes is the longest value that is read.
	MaxMessageBytes = 32 << 20
	// keptRawBytes is how much of a bad message's text is kept.
	keptRawBytes = 64 << 10
)

var (
	errEmpty   = errors.New("the message is empty")
	errTooLong = fmt.Errorf("the message is over the limit of %d MiB", MaxMessageBytes>>20)
)

// Message is a value that holds one record.
type Message struct {
	// Value is nil for a row of nulls.
	Value []byte
	// Bad, if set, rejects the message unread.
	Bad error
}

// Destination takes what becomes of messages, which it knows by their position in the list being loaded.
type Destination struct {
	// Counts and Store are as in a Loader.
	Counts *node.Counts
	Store  func(*column.Batch) error
	// Extra, unless nil, returns more columns for the messages from start up to end.
	Extra func(start, end int) []*column.Vector
	// Reject gets each bad message. Its error ends the load.
	Reject func(position int, bad *Fault) error
}

// MessageLoader makes each message exactly one row or one reject, whatever its neighbours hold. It serves one goroutine.
//
// It joins messages into lines, so that they are read as fast as a file, and by the same code.
type MessageLoader struct {
	// RefusesUnknownKeys rejects a JSON object with a key that no column reads.
	RefusesUnknownKeys bool

	to     Destination
	loader Loader
	// separator is 0 for JSON.
	separator byte
	parsers   []*cell.Parser
	nulls     column.Batch
	absent    []string

	messages []Message
	// next is the first message that is neither stored nor rejected, and text has the lines of those from there on.
	next int
	text []byte
}

// NewMessageLoader returns a loader of JSON objects or, given a separator, of CSV records that have just those columns, in order.
func NewMessageLoader(columns []Column, separator byte, to Destination) (*MessageLoader, error) {
	m := &MessageLoader{to: to, separator: separator, nulls: column.Batch{Rows: 1}}
	m.loader = Loader{Columns: columns, Counts: to.Counts, Store: to.Store, Reject: m.reject}
	for _, c := range columns {
		// Nulls are the loader's to refuse or fill. No message may change how another is read, so no spelling waits to be settled.
		parser, err := cell.NewExactParser(c.Type.OrNull(), c.Format, "")
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", c.Name, err)
		}
		m.parsers = append(m.parsers, parser.With(cell.Style{Settled: true}))
		if m.nulls.Columns = append(m.nulls.Columns, column.Of(c.Type.OrNull(), nil)); separator == 0 {
			m.absent = append(m.absent, c.Name)
		}
	}
	return m, nil
}

// Defaulted returns how many nulls have taken a default.
func (m *MessageLoader) Defaulted() int64 { return m.loader.Defaulted }

// Absent returns the columns whose paths no JSON message so far has had.
func (m *MessageLoader) Absent() []string { return m.absent }

// Load stores or rejects some messages, in order. It copies them, so they should come a megabyte or so at a time.
func (m *MessageLoader) Load(messages []Message) error {
	m.messages, m.next, m.text = messages, 0, m.text[:0]
	for i, message := range messages {
		bad := message.Bad
		if bad == nil && message.Value != nil {
			if bad = m.addLine(message.Value); bad == nil {
				continue
			}
		}
		err := m.readLines(i)
		switch {
		case err != nil:
		case bad != nil:
			err = m.skip(&Fault{Cause: bad, Reason: bad})
		default:
			err = m.add(&m.nulls)
		}
		if err != nil {
			return err
		}
	}
	return m.readLines(len(messages))
}

// addLine adds a value to the text, or says why that would not add exactly one record.
func (m *MessageLoader) addLine(value []byte) error {
	switch {
	case len(value) > MaxMessageBytes:
		return errTooLong
	case m.separator != 0:
		if value = bytes.Trim(value, "\r\n"); len(value) == 0 {
			return errEmpty
		}
		if err := csv.CheckSingle(value, m.separator); err != nil {
			return err
		}
	case json.Blank(value):
		return errEmpty
	case bytes.IndexByte(value, '\n') >= 0:
		// To JSON, a carriage return is the same: a space between values, and a fault inside one.
		value = bytes.ReplaceAll(value, []byte{'\n'}, []byte{'\r'})
	}
	m.text = append(append(m.text, value...), '\n')
	return nil
}

// readLines loads the text, which holds the messages before end.
func (m *MessageLoader) readLines(end int) (err error) {
	switch {
	case len(m.text) == 0:
	case m.separator == 0:
		err = m.readJSON()
	default:
		err = m.readCSV()
	}
	if m.text = m.text[:0]; err == nil && m.next != end {
		return fmt.Errorf("%d messages gave %d records", end, m.next)
	}
	return err
}

func (m *MessageLoader) readJSON() error {
	columns := make([]json.Column, len(m.parsers))
	for i, c := range m.loader.Columns {
		columns[i] = json.Column{Name: c.Name, Path: c.From, Parser: m.parsers[i]}
	}
	file := json.Lines(m.text)
	reader := file.NewReader(columns, file.Whole())
	defer reader.Close()
	if m.RefusesUnknownKeys {
		reader.RefuseUnknownKeys()
	}
	err := m.readAll(reader.Next, func(err error) *Fault {
		if fault, is := errors.AsType[*json.Error](err); is && !fault.Final {
			return new(JSONFault(fault))
		}
		return nil
	})
	absent := reader.Absent()
	m.absent = slices.DeleteFunc(m.absent, func(name string) bool { return !slices.Contains(absent, name) })
	return err
}

func (m *MessageLoader) readCSV() error {
	layout, head := csv.Layout{Separator: m.separator}, csv.Head{Fields: len(m.parsers), QuotedEmpty: true}
	for i, c := range m.loader.Columns {
		layout.Columns, head.Positions = append(layout.Columns, csv.Column{Name: c.Name, Parser: m.parsers[i]}), append(head.Positions, i)
	}
	size := int64(len(m.text))
	reader := csv.NewReader(bytes.NewReader(m.text), size, layout, head, csv.Span{End: size, Exact: true})
	defer reader.Close()
	return m.readAll(reader.Next, func(err error) *Fault {
		fault, is := errors.AsType[*csv.Error](err)
		if !is || fault.Final {
			return nil
		}
		if errors.Is(fault, csv.ErrFieldCount) { // Its own text compares with a file's first record.
			fault.Cause = fmt.Errorf("%w: there must be one for each of the %d columns", csv.ErrFieldCount, head.Fields)
		}
		return new(CSVFault(fault))
	})
}

// readAll drains a reader. faultOf returns nil for an error that is not one record's.
func (m *MessageLoader) readAll(next func() (*column.Batch, error), faultOf func(error) *Fault) error {
	for {
		batch, err := next()
		if err == nil {
			err = m.add(batch)
		} else if errors.Is(err, io.EOF) {
			return nil
		} else if bad := faultOf(err); bad != nil {
			err = m.skip(bad)
		}
		if err != nil {
			return err
		}
	}
}

func (m *MessageLoader) add(batch *column.Batch) error {
	var extra []*column.Vector
	if m.to.Extra != nil {
		extra = m.to.Extra(m.next, m.next+batch.Rows)
	}
	err := m.loader.Add(batch, extra...)
	m.next += batch.Rows
	return err
}

func (m *MessageLoader) skip(bad *Fault) error {
	err := m.reject(0, bad)
	m.next++
	return err
}

func (m *MessageLoader) reject(row int, bad *Fault) error {
	bad.Raw = cell.Clip(m.messages[m.next+row].Value, keptRawBytes)
	return m.to.Reject(m.next+row, bad)
}
