package json

import (
	"bytes"
	standard "encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
)

func columnsOf(t testing.TB, kind column.Type, paths ...string) (columns []Column) {
	parser, err := cell.NewExactParser(kind.OrNull(), "", "")
	require.NoError(t, err)
	for _, path := range paths {
		columns = append(columns, Column{Name: path, Path: path, Parser: parser})
	}
	return columns
}

// outcome is a record's values or its fault.
type outcome struct {
	line   int64
	values []any
	fault  *Error
}

// read reads a text in spans of that many bytes, checking that they chain.
func read(t testing.TB, text string, spanBytes int, columns []Column) (outcomes []outcome) {
	file, err := Open(strings.NewReader(text), int64(len(text)), nil)
	if fault, is := errors.AsType[*Error](err); is {
		return []outcome{{fault: fault}}
	}
	require.NoError(t, err)
	var lines, end int64
	for start := 0; start == 0 || start < len(text) && !file.Sequential(); start += spanBytes {
		span := Span{Start: int64(start), End: int64(start + spanBytes)}
		if file.Sequential() {
			span = file.Whole()
		}
		r := file.NewReader(columns, span)
		require.Equal(t, end, r.Start())
		for batch, err := r.Next(); !errors.Is(err, io.EOF); batch, err = r.Next() {
			if fault, is := errors.AsType[*Error](err); is {
				if outcomes = append(outcomes, outcome{line: lines + fault.Line, fault: fault}); fault.Final {
					return outcomes
				}
				fault.Line = 0
				continue
			}
			require.NoError(t, errors.Join(err, batch.Check()))
			for row := range batch.Rows {
				found := outcome{line: lines + r.Line(row)}
				for _, v := range batch.Columns {
					found.values = append(found.values, v.Value(row))
				}
				outcomes = append(outcomes, found)
			}
		}
		lines, end = lines+r.Lines(), r.End()
		r.Close()
	}
	return outcomes
}

const whole = 1 << 30

// agree compares the reading of lines with jsontext's verdict on each, and encoding/json's values.
func agree(t testing.TB, lines []string, spanBytes int) (good int) {
	keys := []string{"a", "b", "é"}
	outcomes := read(t, "{}\n"+strings.Join(lines, "\n"), spanBytes, columnsOf(t, column.String, keys...))[1:]
	for number, line := range lines {
		if line = strings.Trim(line, padding); line == "" {
			continue
		}
		got := outcomes[0]
		outcomes = outcomes[1:]
		require.EqualValues(t, number+1, got.line)
		if got.fault != nil && errors.Is(got.fault, ErrTooDeep) {
			continue
		}
		require.Equal(t, line[0] == '{' && jsontext.Value(line).IsValid(), got.fault == nil, "%q: %v", line, got.fault)
		if got.fault != nil {
			continue
		}
		good++
		record := decode(t, line).(map[string]any)
		for i, key := range keys {
			switch want := record[key].(type) {
			case nil, string:
				require.Equal(t, want, got.values[i], line)
			default:
				require.Equal(t, want, decode(t, got.values[i].(string)), line)
			}
		}
	}
	require.Empty(t, outcomes)
	return good
}

func decode(t testing.TB, text string) (value any) {
	decoder := standard.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&value))
	return value
}

func randomValue(random *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var parts []string
	switch kind := random.IntN(6); {
	case depth == 0 || kind == 0 && depth < 4:
		keys := []string{pick(`"a"`, `"\u0061"`), `"b"`, pick(`"é"`, `"\u00E9"`), `"ab"`, `""`}
		random.Shuffle(random.IntN(len(keys)), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
		for _, key := range keys[:random.IntN(len(keys)+1)] {
			parts = append(parts, key+pick(":", ":", ": ", "\t:  ")+randomValue(random, depth+1))
		}
		return "{" + strings.Join(parts, pick(",", " , ")) + pick("}", " }")
	case kind == 1 && depth < 4:
		for range random.IntN(4) {
			parts = append(parts, randomValue(random, depth+1))
		}
		return "[" + strings.Join(parts, pick(",", ", ")) + "]"
	case kind < 4:
		for range random.IntN(6) {
			parts = append(parts, pick("x", " ", "!#[]", "plain text of some length", "€", "\x7f", `\"`, `\\`, `\/`, `\n`, `\u0000`, `\ud83d\uDE00`, "\ufffd"))
		}
		return `"` + strings.Join(parts, "") + `"`
	}
	return pick("null", "true", "false", "0", "-0", "12", "-1.50", "1e3", "2.5E-7", "123456789012345678901234567890")
}

func TestAgreesWithOtherParsers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	lines := make([]string, 5000)
	for i := range lines {
		line := []byte(randomValue(random, 0))
		switch at := random.IntN(len(line)); random.IntN(6) {
		case 0:
			const noise = "\"\\{}[],:ab01-+.eEud \x00\x1f\xff\xc3"
			line[at] = noise[random.IntN(len(noise))]
		case 1:
			line = append(line[:at], line[at+1:]...)
		}
		lines[i] = string(line)
	}
	assert.InDelta(t, 3750, agree(t, lines, whole), 500)
	for _, spanBytes := range []int{1, 7, 1000} {
		agree(t, lines[:300], spanBytes)
	}
}

func TestEveryLayoutGivesTheSameRows(t *testing.T) {
	random, columns := rand.New(rand.NewPCG(3, 4)), columnsOf(t, column.String, "a", "b")
	records := make([]string, 20_000) // Several windows of them.
	for i := range records {
		records[i] = randomValue(random, 0)
	}
	records[0] = `{"a":1}`
	array := "[" + strings.Join(records, ",") + "]"
	var indented bytes.Buffer
	require.NoError(t, standard.Indent(&indented, []byte(array), "", "  "))
	values := func(text string) (rows [][]any) {
		for _, each := range read(t, text, whole, columns) {
			require.Nil(t, each.fault)
			rows = append(rows, each.values)
		}
		return rows
	}
	want := values(strings.Join(records, "\n"))
	require.Len(t, want, len(records))
	for name, text := range map[string]string{
		"array": array, "indented": "\ufeff" + indented.String(), "series": "{\n}\n" + strings.Join(records, " "), "CR": strings.Join(records, "\r"),
	} {
		got := values(text)
		if name == "series" {
			got = got[1:]
		}
		assert.True(t, assert.ObjectsAreEqual(want, got), name)
	}
}

func FuzzReader(f *testing.F) {
	f.Add(`{"a":"\ud83d\ude00","b":[1,{"a":-2.5e3}],"é":null}`+"\n"+`{"a":1,"a":2}`, uint8(9))
	f.Add("[{\"a\": {\"b\": true}},\n{}]", uint8(3))
	f.Fuzz(func(t *testing.T, text string, spanBytes uint8) {
		agree(t, strings.Split(text, "\n"), 1+int(spanBytes))
		columns := columnsOf(t, column.Int, "a", "a.b", "b")
		require.Equal(t, read(t, text, whole, columns), read(t, text, 1+int(spanBytes), columns))
		if file, err := Open(strings.NewReader(text), int64(len(text)), nil); err == nil {
			_ = new(Census).Add(file)
		}
	})
}

func TestFaults(t *testing.T) {
	var keys strings.Builder
	for i := range MaxKeys {
		fmt.Fprintf(&keys, `{"k":%d},`, i%2)
	}
	for _, c := range []struct {
		text, want string
		line       int64
		final      bool
	}{
		{text: "{}\n\n{\"x\":01}", line: 2, want: "expected a comma or }, but found '1' after `{\"x\":0`"},
		{text: `{"x":NaN}`, want: "NaN and Infinity must be in quotes"},
		{text: `{"x":1, }`, want: "remove the last comma"},
		{text: `{"x":"cut`, want: "expected a closing quote, but found the end of the line"},
		{text: `{"x":"\ud83d"}`, want: "the other half of a surrogate pair"},
		{text: "{\"x\":\"\xe9\"}", want: "not valid UTF-8"},
		{text: `{"x":[{"y":1,"\u0079":2}]}`, want: `the same key twice: "y"`},
		{text: `{}{}`, want: "one record on the line"},
		{text: `{"a":[{"b":1}]}`, want: `goes through "a", which is not an object`},
		{text: `{"a":{"b":1.5}}`, want: `column "a.b": value "1.5"`},
		{text: `{"a":{"b":9223372036854775808}}`, want: `value "9223372036854775808"`},
		{text: "[{},\n{},\n]", line: 2, final: true, want: "expected { to begin a record, but found ']'"},
		{text: "[{},\n{}\n", line: 2, final: true, want: "expected a comma or ], but found the end of the file"},
		{text: "[{},", final: true, want: "found the end of the file"},
		{text: "[{},\n{\"x\":1,\"x\":1}]", line: 1, want: "the same key twice"},
		{text: "\x1f\x8b\x08", final: true, want: "end its name with .gz"},
		{text: `{"x":` + strings.Repeat("[", 1<<20), want: "512 levels"},
		{text: `{"x":[` + keys.String() + `0]}`, want: "1048576 keys"},
		{text: "{}\n{\"x\":\"" + strings.Repeat("x", MaxRecordBytes), line: 1, final: true, want: "64 MiB"},
	} {
		outcomes := read(t, c.text, whole, columnsOf(t, column.Int, "a.b"))
		last := outcomes[len(outcomes)-1]
		if assert.NotNil(t, last.fault, c.want) {
			assert.ErrorContains(t, last.fault, c.want)
			assert.Equal(t, []any{c.line, c.final}, []any{last.line, last.fault.Final}, c.want)
		}
	}
}

func TestPathsSurviveKeysThatNeverRepeat(t *testing.T) {
	var text strings.Builder
	for i := range 2 * forgetKeys {
		fmt.Fprintf(&text, `{"a":{"k%d":0,"b":%[1]d},"c.d":1,"":2}`+"\n", i)
	}
	outcomes := read(t, text.String(), whole, columnsOf(t, column.Int, "a.b", "c.d", PathOf("c.d"), PathOf(""), "a.b"))
	require.Len(t, outcomes, 2*forgetKeys)
	last := int64(len(outcomes) - 1)
	assert.Equal(t, []any{last, int64(1), int64(1), int64(2), last}, outcomes[last].values)
}

func BenchmarkReader(b *testing.B) {
	text := strings.Repeat(`{"id":123456,"user":{"name":"0123456789abcdef0123456789abcdef"},"price":12.5,"note":"nobody reads this"}`+"\n", 100_000)
	columns := append(columnsOf(b, column.Decimal2, "id", "price"), columnsOf(b, column.String, "user.name")...)
	file, err := Open(strings.NewReader(text), int64(len(text)), nil)
	require.NoError(b, err)
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		r := file.NewReader(columns, file.Whole())
		for err = nil; err == nil; {
			_, err = r.Next()
		}
		require.ErrorIs(b, err, io.EOF)
		r.Close()
	}
}
