package cell

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/pkg/column"
)

// checkColumn reads every other cell of a text as one column, and holds each value and refusal to the general path's.
func checkColumn(t *testing.T, p *Parser, texts []string) {
	var mixed []string
	for i, text := range texts {
		mixed = append(mixed, text, []string{"", "-", ".", "7"}[i%4])
	}
	cells := cellsOf(mixed...)
	cells.Stride = 2
	for len(texts) > 0 {
		fast, general := column.NewVector(p.Type()), column.NewVector(p.Type())
		cells.Rows = len(texts)
		rows, _, fastErr := p.AppendCells(fast, cells)
		for _, text := range texts[:rows] {
			if _, err := p.Append(general, []byte(text)); err != nil {
				t.Fatalf("%q as %s was read, but %v", text, p.Type(), err)
			}
		}
		for row := range rows {
			if fast.Nulls.Has(row) != general.Nulls.Has(row) || fast.Wide() != general.Wide() ||
				len(fast.Ints) > 0 && fast.Ints[row] != general.Ints[row] || len(fast.Ints) == 0 && fast.Describe(row) != general.Describe(row) {
				t.Fatalf("%q as %s: got %s, want %s", texts[row], p.Type(), fast.Describe(row), general.Describe(row))
			}
		}
		if fastErr == nil {
			return
		}
		if _, err := p.Append(general, []byte(texts[rows])); err == nil {
			t.Fatalf("%q as %s was refused: %v", texts[rows], p.Type(), fastErr)
		}
		texts, cells.Spans = texts[rows+1:], cells.Spans[2*(rows+1):]
	}
}

func TestColumnsOfNumbersOfEveryShape(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	var texts []string
	for length := 1; length <= 20; length++ {
		for _, digits := range []string{strings.Repeat("9", length), strings.Repeat("0", length), "1" + strings.Repeat("0", length-1), "31415926535897932384"[:length]} {
			for mark := range length + 1 {
				marked := digits[:mark] + "." + digits[mark:]
				texts = append(texts, digits, "-"+digits, marked, "-"+marked, "", randomNumber(random))
			}
		}
	}
	texts = append(texts, "-", ".", "-.", "--1", "1-", "1..2", "1,2", " 1", "1 ")
	types := []column.Type{column.Int, column.Float, nullable(column.Int)}
	for _, scale := range []uint8{0, 1, 2, 4, 9, 15, 17, 18} {
		types = append(types, column.Decimal(scale))
	}
	for _, valueType := range types {
		checkColumn(t, mustParser(t, valueType, "", ""), texts)
	}
}

func TestColumnsOfTimesOnEveryDay(t *testing.T) {
	var texts []string
	for _, year := range []int{0, 1, 99, 100, 400, 1900, 1969, 1970, 2000, 2023, 2024, 2100, 9599, 9999} {
		for month := range 14 {
			for day := range 33 {
				texts = append(texts, fmt.Sprintf("%04d-%02d-%02d %02d:%02d:%02d", year, month, day, day%25, (day*month)%61, len(texts)%61))
			}
		}
	}
	for year := range 10_000 {
		texts = append(texts, fmt.Sprintf("%04d-02-28 23:59:59", year), fmt.Sprintf("%04d-03-01 00:00:00", year))
	}
	checkColumn(t, mustParser(t, column.Datetime, plainLayout, ""), texts)
	for i, text := range texts {
		texts[i] = text[:len(time.DateOnly)]
	}
	checkColumn(t, mustParser(t, column.Datetime, time.DateOnly, ""), texts)
}

func TestColumnsOfText(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	for range 200 {
		texts := make([]string, 1+random.IntN(20))
		for i := range texts {
			texts[i] = strings.Repeat([]string{"a", "é", "xyz", ""}[random.IntN(4)], random.IntN(120))
			if random.IntN(30) == 0 {
				texts[i] = []string{texts[i] + "\xc3", "\xa9" + texts[i]}[random.IntN(2)]
			}
		}
		checkColumn(t, mustParser(t, column.String, "", ""), texts)
		checkColumn(t, mustParser(t, column.String, "", "none"), texts)
		checkColumn(t, mustParser(t, nullable(column.String), "", ""), texts)
	}
}
