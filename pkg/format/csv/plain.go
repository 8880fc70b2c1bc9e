package csv

import (
	"bytes"
	"math/bits"

	"github.com/runnel-etl/runnel/pkg/format/cell"
)

// spareSpans is how many spans listing may overwrite past those that it is asked for.
const spareSpans = 64 + 16

// listPlain does split's work for up to that many cells at once, in the text before stop and before
// any quote. It returns how many spans it has, and where that text ends. takePlain tells if they make records.
func (s *scanner) listPlain(cells, stop int) (listed, end int) {
	const worthListing = 256
	if end = min(stop, s.whole); end <= s.position || cells < worthListing {
		return 0, 0
	}
	// The first line settles it for a file that quotes everything.
	if s.text[nextBit(s.quotedStops, s.position)] == '"' {
		return 0, 0
	}
	if quote := bytes.IndexByte(s.text[s.position:end], '"'); quote >= 0 {
		end = s.position + quote
	}
	first := s.position >> 6
	stops, spans := s.plainStops[first:(end+63)>>6], s.spans[:cells+spareSpans]
	spans[0].Start = uint32(s.position)
	return min(listStops(spans, stops, stops[0]>>(s.position&63)<<(s.position&63), first<<6, cells), cells), end
}

// takePlain starts a block with up to that many records, for as long as each is one line of data with no quote.
func (r *Reader) takePlain(rows, stop int) []place {
	fields := r.head.Fields
	listed, stop := r.listPlain(rows*fields, stop)
	text, spans, at, starts := r.text, r.spans[:listed], r.here(), r.starts[:0]
	for next := fields; next <= len(spans); next += fields {
		last := &spans[next-1]
		end := int(last.End)
		if end >= stop || text[end] != '\n' {
			break
		}
		first := text[at.position]
		if first == '\n' || first == '\r' { // It may be a blank line.
			break
		}
		if text[end-1] == '\r' {
			last.End--
		}
		if r.filler.starts[first] && r.filler.holds(text[at.position:end+1]) || r.head.Spare > 0 && r.usesSpare(next) {
			break
		}
		starts, at = append(starts, at), place{end + 1, at.line + 1}
	}
	// Short lines may have added up to a record's cells.
	if bytes.Count(text[r.position:at.position], []byte{'\n'}) != len(starts) {
		return starts[:0]
	}
	r.moveTo(at)
	return starts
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
