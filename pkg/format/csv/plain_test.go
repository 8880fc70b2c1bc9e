package csv

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/format/cell"
)

// Records with too few and too many cells make up for each other in a count of cells, and must still show.
func TestAgreesWithStandardWhereQuotesAreRare(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 2))
		fields, rarity := 1+random.IntN(12), 3+random.IntN(200)
		var file strings.Builder
		for record := range 1 + random.IntN(1500) {
			cells := make([]string, fields)
			if record > 0 && random.IntN(rarity) == 0 {
				cells = make([]string, 1+random.IntN(2*fields))
			}
			for i := range cells {
				if cells[i] = pick(random, "", "", "1", "plain text", strings.Repeat("long", 20)); record == 0 {
					cells[i] = "first"
				} else if random.IntN(rarity*fields) == 0 {
					cells[i] = pick(random, `"a,b"`, "\"a\nb\"", `5"`, "a\rb")
				}
			}
			file.WriteString(strings.Join(cells, ",") + []string{"\n", "\r\n"}[seed%2])
			if random.IntN(rarity) == 0 {
				file.WriteString(pick(random, "\n", "\r\n"))
			}
		}
		content := file.String()
		checkAgreement(t, content, ',', usualReadSizes)
		checkAgreement(t, content, ',', readSizes{100, 3000}, len(content)/3, len(content)/2)
	}
}

func TestShortLinesDoNotAddUpToARecord(t *testing.T) {
	sound := strings.Repeat("1,22,333\n", 1000)
	for _, short := range []string{"a\nb,c\n", "a,b\nc\n", "a\n\nb\n", "a,b\r\n\r\n"} {
		checkAgreement(t, sound+short+sound, ',', usualReadSizes)
	}
}

func TestListingStopsIsTheSameOnEveryProcessor(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 9))
	for range 500 {
		stops, enough := make([]uint64, 1+random.IntN(6)), random.IntN(200)
		for i := range stops {
			stops[i] = []uint64{0, ^uint64(0), random.Uint64(), random.Uint64() & random.Uint64()}[random.IntN(4)]
		}
		const guard = 8
		want, got := make([]cell.Span, enough+spareSpans), make([]cell.Span, enough+spareSpans+guard)
		count := listStopsPortably(want, stops, stops[0]&^7, 640, enough)
		require.Equal(t, count, listStops(got, stops, stops[0]&^7, 640, enough))
		require.Equal(t, want[:count], got[:count])
		require.Equal(t, make([]cell.Span, guard), got[enough+spareSpans:])
	}
}
