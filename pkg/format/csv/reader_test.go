package csv

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/test/testenv"
)

func parserOf(t column.Type, format, defaultValue string) *cell.Parser {
	parser, err := cell.NewParser(t, format, defaultValue)
	if err != nil {
		panic(err)
	}
	return parser
}

var stringParser, intParser = parserOf(column.String, "", ""), parserOf(column.Int, "%d", "")

// byIndex reads the first fields of a file as strings.
func byIndex(separator byte, fields int) Layout {
	layout := Layout{Separator: separator}
	for field := range fields {
		layout.Columns = append(layout.Columns, Column{Name: fmt.Sprint("c", field), Index: field, Parser: stringParser})
	}
	return layout
}

func byHeader(headers ...string) Layout {
	layout := Layout{Separator: ',', ByHeader: true}
	for _, header := range headers {
		layout.Columns = append(layout.Columns, Column{Name: header, Header: header, Parser: stringParser})
	}
	return layout
}

// outcome is a row, or a fault in its place.
type outcome struct {
	line  int64
	cells []string
	fault *Error
}

// drain reads to the end or to a final fault, adding firstLine to each line.
func drain(t testing.TB, r *Reader, firstLine int64) (outcomes []outcome) {
	for {
		batch, err := r.Next()
		if errors.Is(err, io.EOF) {
			return outcomes
		}
		if fault, ok := errors.AsType[*Error](err); ok {
			if outcomes = append(outcomes, outcome{line: firstLine + fault.Line, fault: fault}); fault.Final {
				return outcomes
			}
			continue
		}
		if err != nil || batch.Rows == 0 || batch.Rows > column.BatchRows {
			t.Fatalf("got %v, %v", batch, err)
		}
		for row := range batch.Rows {
			cells := make([]string, len(batch.Columns))
			for i, v := range batch.Columns {
				if v.Len() != batch.Rows {
					t.Fatalf("column %d has %d rows of %d", i, v.Len(), batch.Rows)
				}
				cells[i] = fmt.Sprint(v.Value(row))
			}
			outcomes = append(outcomes, outcome{line: firstLine + r.Line(row), cells: cells})
		}
	}
}

func openWhole(t testing.TB, content string, layout Layout) (*Reader, Head) {
	t.Helper()
	file := strings.NewReader(content)
	head, err := ReadHead(file, file.Size(), layout)
	require.NoError(t, err)
	r := NewReader(file, file.Size(), layout, head, Span{End: file.Size()})
	t.Cleanup(r.Close)
	return r, head
}

func readAll(t testing.TB, content string, layout Layout) []outcome {
	t.Helper()
	r, head := openWhole(t, content, layout)
	return drain(t, r, head.Lines)
}

// summarize gives each outcome as "line:cell|cell" or "line!message".
func summarize(outcomes []outcome) []string {
	var lines []string
	for _, o := range outcomes {
		if o.fault != nil {
			lines = append(lines, fmt.Sprintf("%d!%v", o.line, o.fault))
		} else {
			lines = append(lines, fmt.Sprintf("%d:%s", o.line, strings.Join(o.cells, "|")))
		}
	}
	return lines
}

func withRecords(layout Layout, header, firstData int) Layout {
	layout.HeaderRecord, layout.FirstDataRecord = header, firstData
	return layout
}

func TestRead(t *testing.T) {
	for _, c := range []struct {
		name, content string
		layout        Layout
		want          []string
	}{
		{"by header, in any order", "a,b,c\n1,2,3\n", byHeader("c", "a", "c"), []string{"1:3|1|3"}},
		{"byte order mark", "\ufeff\"a\",b\r\n1,2", byHeader("a"), []string{"1:1"}},
		{"byte order mark by index", "\ufeff1,2", byIndex(',', 1), []string{"0:1"}},
		{"escaped header", "\"a\"\"\r\nb\"\n1\n", byHeader("a\"\nb"), []string{"2:1"}},
		{"unwanted header twice", "a,b,b\n1,2,3\n", byHeader("a"), []string{"1:1"}},
		{"header only", "a,b", byHeader("a"), nil},
		{"empty by index", "", byIndex(',', 2), nil},
		{"only empty lines", "\n\r\n\r", byIndex(',', 2), nil},
		{"records, not lines, are counted", "\nx\n\na\n-\n\n1\n", withRecords(byHeader("a"), 1, 3), []string{"6:1"}},
		{"data before the header", "1\n2\n\na\n3\n", withRecords(byHeader("a"), 2, 1), []string{"1:2", "4:3"}},
		{"header record ignored by index", "a\nb\nc\n", withRecords(byIndex(',', 1), 2, 1), []string{"1:b", "2:c"}},
		{"data starts past the end", "a\nb\n", withRecords(byIndex(',', 1), 0, 5), nil},
		{"no trimming or comments", "# a ; b \n", byIndex(';', 2), []string{"0:# a | b "}},
		{"stray quotes", "5\" disk\t\"a \"b\" c\"\n", byIndex('\t', 2), []string{`0:5" disk|a "b" c`}},
		{"bad bytes in an unread column", "a,\xff\n", byIndex(',', 1), []string{"0:a"}},
		{"wrong field count", "1,2\n3\n4,5\n", byIndex(',', 1),
			[]string{"0:1", "1!wrong number of fields: this record has 1 and the first has 2", "2:4"}},
		{"open quote", "1,2\n\"a\nb\",\"c\n3,4\n", byIndex(',', 1), []string{"0:1", "2!" + ErrOpenQuote.Error()}},
		{"not UTF-8", "a,b\n\"x\ny\",caf\xe9\n", byHeader("b"),
			[]string{`2!column "b" (field 2): value "caf\xe9": ` + cell.ErrNotUTF8.Error()}},
	} {
		t.Run(c.name, func(t *testing.T) {
			assert.Equal(t, c.want, summarize(readAll(t, c.content, c.layout)))
			for cut := range len(c.content) + 1 {
				assert.Equal(t, c.want, summarize(readSplit(t, c.content, c.layout, readSizes{1, 4}, cut)), "cut at %d", cut)
			}
		})
	}
}

func TestHeadErrors(t *testing.T) {
	for _, c := range []struct {
		content string
		layout  Layout
		want    string
	}{
		{"", byHeader("a"), "the file is empty"},
		{"a\n", withRecords(byHeader("a"), 3, 4), "ends after record 0"},
		{"id,Total\n", byHeader("total"), `no header "total" among "id", "Total"`},
		{"id,amount\n", byHeader("amonut"), `did you mean "amount"`},
		{"a;b\n1;2\n", byHeader("a"), `separator seems to be ";"`},
		{"a\tb\n", byIndex(',', 2), `numbered 0 to 0; the separator seems to be "\t"`},
		{"caf\xe9\n", byHeader("café"), "not valid UTF-8"},
		{"a,b,a\n", byHeader("a"), "both field 1 and field 3"},
		{"title\na,b\n", withRecords(byHeader("a"), 1, 2), "this record has 2 and the first has 1"},
		{"\xff\xfea\x00\n\x00", byIndex(',', 1), "UTF-16"},
		{"a\x00,\x00b\x00\n\x00", byIndex(',', 1), "UTF-16"},
		{"\x1f\x8b\x08", byIndex(',', 1), "gzip"},
		{"PK\x03\x04", byHeader("a"), "Excel"},
		{"a,b\r1,2\r", byHeader("a"), "carriage return alone"},
		{"\"a\",\"b\"\r\"1\",\"2\"\r", byIndex(',', 1), "carriage return alone"},
		{"a,b\r1,\"x\ny\"\r2,z", byHeader("a"), "carriage return alone"},
		{strings.Repeat("1,2\r", 1<<16), byIndex(',', 1), "carriage return alone"},
		{"a,\"b\n1,2\n", byHeader("a"), "never closed"},
		{"a,\"b\n" + strings.Repeat("1,2\n", 100) + "3,4\"\n", byHeader("a"), "the file has no data"},
		{strings.Repeat(",", MaxFields), byIndex(',', 1), "limit of 16384 fields"},
		{"a", byIndex('"', 1), "separator"},
	} {
		_, err := ReadHead(strings.NewReader(c.content), int64(len(c.content)), c.layout)
		assert.ErrorContains(t, err, c.want, "%.40q", c.content)
	}
}

func TestHeadSurvivesJSON(t *testing.T) {
	_, head := openWhole(t, "\n1,2\nb,a\n", withRecords(byHeader("a"), 1, 0))
	encoded, err := json.Marshal(head)
	require.NoError(t, err)
	var decoded Head
	require.NoError(t, json.Unmarshal(encoded, &decoded))
	assert.Equal(t, Head{DataStart: 1, Lines: 1, Fields: 2, Positions: []int{1}, LateHeader: 5}, decoded)
}

func TestBadCellsComeInFileOrder(t *testing.T) {
	layout := Layout{Separator: ',', Columns: []Column{
		{Name: "text", Index: 3, Parser: parserOf(column.Type{Kind: column.KindString, Nullable: true}, "", "")},
		{Name: "time", Index: 4, Parser: parserOf(column.Datetime, time.RFC3339, "")},
		{Name: "late", Index: 2, Parser: intParser},
		{Name: "early", Index: 0, Parser: intParser},
		{Name: "middle", Index: 1, Parser: parserOf(column.Int, "", "7")},
	}}
	var content strings.Builder
	var want []string
	defaulted := 0
	for row := range 3 * column.BatchRows {
		switch row % 1001 {
		case 1000:
			content.WriteString("x,y,z,,2020-01-01T00:00:00+01:00\r\n")
			want = append(want, fmt.Sprintf(`%d!column "early" (field 1): value "x": not a valid int in the format "%%d"`, row))
		case 0:
			content.WriteString("1,,z,,\n")
			want = append(want, fmt.Sprintf(`%d!column "late" (field 3): value "z": not a valid int in the format "%%d"`, row))
		default:
			text := []string{"", "a"}[row%2]
			fmt.Fprintf(&content, "%d,,2,%s,2020-01-01T00:00:00Z\n", row, text)
			want = append(want, fmt.Sprintf("%d:%s|2020-01-01 00:00:00 +0000 UTC|2|%d|7", row, []string{"<nil>", "a"}[row%2], row))
			defaulted++
		}
	}
	r, _ := openWhole(t, content.String(), layout)
	outcomes := drain(t, r, 0)
	assert.Equal(t, want, summarize(outcomes))
	assert.Equal(t, "x,y,z,,2020-01-01T00:00:00+01:00", outcomes[1000].fault.Record)
	assert.EqualValues(t, defaulted, r.Defaulted())
}

func TestErrorsAreClipped(t *testing.T) {
	layout := Layout{Separator: ',', Columns: []Column{{Name: "n", Parser: intParser}}}
	fault := readAll(t, "x"+strings.Repeat("é", 1<<16), layout)[0].fault
	assert.Equal(t, "x"+strings.Repeat("é", shownValueBytes/2-1)+"…", fault.Value)
	assert.InDelta(t, keptRecordBytes, len(fault.Record), 4)
}

func TestBatchesOfLongRowsStaySmall(t *testing.T) {
	r, _ := openWhole(t, strings.Repeat(strings.Repeat("x", 9999)+"\n", 300), byIndex(',', 1))
	batch, err := r.Next()
	require.NoError(t, err)
	assert.InDelta(t, batchBytes, batch.Size(), 2*blockBytes)
}

// endlessFile is its start and then one byte for ever. It counts what is read of it.
type endlessFile struct {
	start       string
	filler      byte
	read, calls int
}

func (f *endlessFile) ReadAt(into []byte, offset int64) (int, error) {
	rest := into[copy(into, f.start[min(offset, int64(len(f.start))):]):]
	for filled := copy(rest, []byte{f.filler}); filled < len(rest); {
		filled += copy(rest[filled:], rest[:filled])
	}
	f.read += len(into)
	f.calls++
	return len(into), nil
}

func TestLongRecordIsRefusedAtTheLimit(t *testing.T) {
	const size = 1 << 40
	for start, span := range map[string]Span{"a\n": {End: size}, "a\n\"\n": {End: size}, "a\nb": {Start: 9, End: 10}} {
		file, layout := &endlessFile{start: start, filler: 'x'}, byIndex(',', 1)
		r := NewReader(file, size, layout, Head{Fields: 1, Positions: []int{0}}, span)
		outcomes := drain(t, r, 0)
		require.ErrorIs(t, outcomes[len(outcomes)-1].fault, ErrRecordTooLong)
		assert.Less(t, file.read, MaxRecordBytes+2<<20)
		assert.Less(t, file.calls, 100)
		r.Close()
	}
}

func TestReadsLittlePastTheSpan(t *testing.T) {
	file := &endlessFile{start: strings.Repeat("12345,6\n", 1<<20)}
	r := NewReader(file, 8<<20, byIndex(',', 0), Head{Fields: 2}, Span{Start: 1001, End: 3 << 20})
	defer r.Close()
	drain(t, r, 0)
	assert.Equal(t, []int64{1008, 3 << 20, 3<<17 - 126}, []int64{r.Start(), r.End(), r.Lines()})
	assert.LessOrEqual(t, file.calls, 4)
	assert.LessOrEqual(t, file.read, 3<<20+usualReadSizes.small)
}

type failingFile struct{ err error }

func (f failingFile) ReadAt([]byte, int64) (int, error) { return 0, f.err }

func TestInputErrorsPassThrough(t *testing.T) {
	layout, head := byIndex(',', 1), Head{Fields: 1, Positions: []int{0}}
	for cause, want := range map[error]error{os.ErrPermission: os.ErrPermission, io.EOF: io.ErrUnexpectedEOF} {
		_, err := ReadHead(failingFile{cause}, 100, layout)
		require.ErrorIs(t, err, want)
		for _, start := range []int64{0, 50} {
			r := NewReader(failingFile{cause}, 100, layout, head, Span{Start: start, End: 100})
			_, err = r.Next()
			require.ErrorIs(t, err, want)
			require.NotErrorIs(t, err, io.EOF)
			assert.Equal(t, start, r.Start())
			r.Close()
		}
	}
}

func TestCorpus(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(testenv.Corpus(t), "csv", "*.csv"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			content, err := os.ReadFile(path)
			require.NoError(t, err)
			answer, err := os.ReadFile(strings.TrimSuffix(path, "csv") + "json")
			require.NoError(t, err)
			var want []map[string]string
			require.NoError(t, json.Unmarshal(answer, &want))
			for header := range want[0] {
				outcomes := readAll(t, string(content), byHeader(header))
				require.Len(t, outcomes, len(want))
				for row, o := range outcomes {
					// Like encoding/csv, the reader turns CRLF inside quotes into LF.
					assert.Equal(t, []string{strings.ReplaceAll(want[row][header], "\r\n", "\n")}, o.cells)
				}
			}
		})
	}
}
