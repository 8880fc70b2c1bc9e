package csv

import (
	"bytes"
	"math/bits"

	"github.com/runnel-etl/runnel/pkg/format/cell"
)

// spareSpans is how many spans listing may overwrite past those that it is asked for.
const spareSpans = 64 + 16

// listPlain does split's work for up to that many cells at once, as far as no quote comes. It looks at
// the text up to about stop, and returns how many spans it has. takePlain tells if they make records.
func (s *scanner) listPlain(cells, stop int) int {
	const worthListing = 256
	end := min(stop, s.whole)
	if end <= s.position || cells < worthListing {
		return 0
	}
	// The first line settles it for a file that quotes everything.
	if s.text[nextBit(s.quotedStops, s.position)] == '"' {
		return 0
	}
	if quote := bytes.IndexByte(s.text[s.position:end], '"'); quote >= 0 {
		end = s.position + quote
	}
	first := s.position >> 6
	stops, spans := s.plainStops[first:(end+63)>>6], s.spans[:cells+spareSpans]
	spans[0].Start = uint32(s.position)
	return min(listStops(spans, stops, stops[0]>>(s.position&63)<<(s.position&63), first<<6, cells), cells)
}

// takePlain consumes the record at the position if these listed spans are exactly its cells.
func (s *scanner) takePlain(spans []cell.Span) bool {
	last := &spans[len(spans)-1]
	end := int(last.End)
	if int(spans[0].Start) != s.position || nextBit(s.quotedStops, s.position) != end || s.text[end] != '\n' {
		return false
	}
	if last.End > last.Start && s.text[end-1] == '\r' {
		last.End--
	}
	s.position = end + 1
	s.line++
	return true
}

// listStopsPortably ends a span at each set bit and starts the next after it, until it has enough. The first
// bit stands for the position base, and ahead for the first word. Spans must have spareSpans more than enough.
func listStopsPortably(spans []cell.Span, stops []uint64, ahead uint64, base, enough int) (count int) {
	for word := 1; ; word++ {
		for ; ahead != 0; ahead &= ahead - 1 {
			end := uint32(base + bits.TrailingZeros64(ahead))
			spans[count].End, spans[count+1].Start = end, end+1
			count++
		}
		if word == len(stops) || count >= enough {
			return count
		}
		ahead, base = stops[word], base+64
	}
}
