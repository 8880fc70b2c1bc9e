package csv

import (
	standard "encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// readSplit reads a file in spans as the engine does: each guesses its start, and is read again if that does not chain.
func readSplit(t testing.TB, content string, layout Layout, sizes readSizes, cuts ...int) (outcomes []outcome) {
	file := strings.NewReader(content)
	head, err := readHead(file, file.Size(), layout, sizes)
	if fault, ok := errors.AsType[*Error](err); ok {
		return []outcome{{line: fault.Line, fault: fault}}
	}
	require.NoError(t, err)
	span, next, line := Span{}, head.DataStart, head.Lines
	for _, cut := range append(cuts, len(content)) {
		span = Span{Start: span.End, End: int64(cut)}
		r := newReader(file, file.Size(), layout, head, span, sizes)
		if r.Start() != next {
			drain(t, r, 0)
			r.Close()
			r = newReader(file, file.Size(), layout, head, Span{Start: next, End: span.End, Exact: true}, sizes)
		}
		outcomes = append(outcomes, drain(t, r, line)...)
		r.Close()
		if last := len(outcomes) - 1; last >= 0 && outcomes[last].fault != nil && outcomes[last].fault.Final {
			return outcomes
		}
		next, line = r.End(), line+r.Lines()
	}
	if next != file.Size() || line != int64(strings.Count(content, "\n")) {
		t.Fatalf("%q cut at %v ends at byte %d, line %d", content, cuts, next, line)
	}
	return outcomes
}

// readStandard gives what encoding/csv makes of a file, and the number of fields in its first record.
func readStandard(content string, separator byte) (outcomes []outcome, fields int) {
	// An open quote swallows this last record, which is how it shows.
	const marker = "\x01end"
	r := standard.NewReader(strings.NewReader(content + "\n" + marker))
	r.Comma, r.LazyQuotes, r.FieldsPerRecord = rune(separator), true, -1
	for {
		record, err := r.Read()
		if errors.Is(err, io.EOF) || slices.Equal(record, []string{marker}) {
			return outcomes, fields
		}
		line, _ := r.FieldPos(0)
		o := outcome{cells: record}
		if fields == 0 {
			fields = len(record)
		}
		if strings.HasSuffix(record[len(record)-1], marker) {
			line, _ = r.FieldPos(len(record) - 1)
			o = outcome{fault: &Error{Cause: ErrOpenQuote}}
		} else if len(record) != fields {
			o = outcome{fault: &Error{Cause: ErrFieldCount}}
		}
		o.line = int64(line - 1)
		outcomes = append(outcomes, o)
	}
}

func checkAgreement(t testing.TB, content string, separator byte, sizes readSizes, cuts ...int) {
	want, fields := readStandard(content, separator)
	got := readSplit(t, content, byIndex(separator, fields), sizes, cuts...)
	if len(got) == 1 && len(want) == 1 && got[0].fault != nil && errors.Is(got[0].fault, errLoneReturns) {
		return // One record with a lone carriage return is refused on purpose.
	}
	if !slices.EqualFunc(got, want, func(got, want outcome) bool {
		return got.line == want.line && slices.Equal(got.cells, want.cells) &&
			(want.fault == nil || errors.Is(got.fault, want.fault.Cause))
	}) {
		t.Fatalf("%q cut at %v, sizes %v:\n got %+v\n     %q\nwant %+v", content, cuts, sizes, got, summarize(got), want)
	}
}

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

func nastyText(random *rand.Rand, pieces int) string {
	var text strings.Builder
	for range random.IntN(pieces + 1) {
		text.WriteString(pick(random, "a", "bc", "é", " ", ",", ",", "\t", `"`, `"`, `""`, "\n", "\r\n", "\r", "0123456789012345678"))
	}
	return text.String()
}

// nastyFile is mostly well formed, with the odd cell that is not.
func nastyFile(random *rand.Rand, separator byte, records int) string {
	var file strings.Builder
	fields := 1 + random.IntN(4)
	for range records {
		for field := range fields {
			if field > 0 {
				file.WriteByte(separator)
			}
			switch choice := random.IntN(20); {
			case choice == 0:
				file.WriteString(nastyText(random, 4))
			case choice < 10:
				file.WriteString(`"` + strings.ReplaceAll(nastyText(random, 6), `"`, `""`) + `"`)
			default:
				file.WriteString(pick(random, "", "x", `5"`, "plain text"))
			}
		}
		file.WriteString(pick(random, "\n", "\n", "\r\n", "\n\n", "\r\n\r\n\n"))
	}
	return file.String()[:file.Len()-random.IntN(2)]
}

func TestAgreesWithStandardAtEverySplit(t *testing.T) {
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 0))
		separator := ",\t"[seed%2]
		content := nastyFile(random, separator, 1+random.IntN(8))
		if seed%3 == 0 {
			content = nastyText(random, 50)
		}
		for cut := range len(content) + 1 {
			small := 1 + random.IntN(9)
			checkAgreement(t, content, separator, usualReadSizes, cut)
			checkAgreement(t, content, separator, readSizes{small, small + random.IntN(80)}, cut, min(cut+random.IntN(9), len(content)))
		}
	}
}

func TestAgreesWithStandardOnLargeFiles(t *testing.T) {
	for seed := range uint64(4) {
		content := nastyFile(rand.New(rand.NewPCG(seed, 1)), ',', 30000)
		checkAgreement(t, content, ',', usualReadSizes)
		checkAgreement(t, content, ',', readSizes{100, 5000}, len(content)/3, len(content)/2)
	}
}

func TestGuessesAreRarelyWrong(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	prose := func() string {
		var text strings.Builder
		for range random.IntN(12) {
			text.WriteString(pick(random, "word ", "one, two", "\n", "\n", `""quoted""`, "\n\n"))
		}
		return text.String()
	}
	for name, record := range map[string]func() string{
		"prose in the middle": func() string { return `1,"` + prose() + `",x` },
		"prose last":          func() string { return `1,"` + prose() + `"` },
		"all quoted":          func() string { return `"` + prose() + `","","` + prose() + `"` },
		"records in a cell":   func() string { return `1,"` + strings.Repeat("a\n2,b", 1+random.IntN(50)) + `"` },
		"stray quotes":        func() string { return "1," + pick(random, `tv 55"`, `a "b" c`, "d") + "\n" },
	} {
		var content strings.Builder
		var starts []int64
		for content.Len() < 20000 {
			starts = append(starts, int64(content.Len()))
			content.WriteString(record() + "\n")
		}
		file, layout := strings.NewReader(content.String()), byIndex(',', 1)
		head, err := ReadHead(file, file.Size(), layout)
		require.NoError(t, err)
		starts = append(starts, file.Size())
		wrong := 0
		for range 1000 {
			cut := random.Int64N(file.Size())
			r := NewReader(file, file.Size(), layout, head, Span{Start: cut, End: cut + 1})
			if next, _ := slices.BinarySearch(starts, cut); r.Start() != starts[next] {
				wrong++
			}
			r.Close()
		}
		t.Logf("%s: %d wrong of 1000", name, wrong)
		assert.LessOrEqual(t, wrong, 10, name)
	}
}

func TestMarks(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	const words = 200
	text := make([]byte, 64*words)
	wantPlain, wantQuoted := make([]uint64, words), make([]uint64, words)
	for i := range text {
		text[i] = []byte{';', '"', '\n', ':', '#', 0x8a, byte(random.Uint32())}[random.IntN(7)]
		if text[i] == ';' || text[i] == '\n' {
			wantPlain[i/64] |= 1 << (i % 64)
		}
		if text[i] == '"' || text[i] == '\n' {
			wantQuoted[i/64] |= 1 << (i % 64)
		}
	}
	for i, kernel := range []func([]byte, byte, []uint64, []uint64){mark, markPortably} {
		plain, quoted := make([]uint64, words), make([]uint64, words)
		kernel(text, ';', plain, quoted)
		assert.Equal(t, [][]uint64{wantPlain, wantQuoted}, [][]uint64{plain, quoted}, fmt.Sprint("kernel ", i))
	}
}

func FuzzReader(f *testing.F) {
	f.Add("a,b\r\n\"c\"\"\r\n\",d\"\n\n,", uint16(7), uint8(3))
	f.Add("\"a\n\"b\n", uint16(2), uint8(0))
	f.Fuzz(func(t *testing.T, content string, cut uint16, size uint8) {
		if utf8.ValidString(content) && foreignFormat([]byte(content)) == nil && !strings.ContainsAny(content, "\x00\x01\ufeff") &&
			len(content) < MaxFields {
			checkAgreement(t, content, ',', readSizes{1 + int(size), 1 + 2*int(size)}, int(cut)%(len(content)+1))
		}
	})
}
