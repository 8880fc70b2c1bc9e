package csv

import (
	"golang.org/x/sys/cpu"

	"github.com/runnel-etl/runnel/pkg/format/cell"
)

// mark sets a bit for each byte of text: in plainStops if it is the separator
// or a line feed, and in quotedStops if it is a quote or a line feed.
// The text has 64 bytes for each word of the two.
func mark(text []byte, separator byte, plainStops, quotedStops []uint64) {
	if !cpu.X86.HasAVX2 || len(plainStops) == 0 {
		markPortably(text, separator, plainStops, quotedStops)
		return
	}
	markAVX2(&text[0], &plainStops[0], &quotedStops[0], len(plainStops), separator)
}

//go:noescape
func markAVX2(text *byte, plainStops, quotedStops *uint64, words int, separator byte)

func listStops(spans []cell.Span, stops []uint64, ahead uint64, base, enough int) int {
	if !cpu.X86.HasBMI1 || !cpu.X86.HasPOPCNT {
		return listStopsPortably(spans, stops, ahead, base, enough)
	}
	return listStopsBMI(spans[:enough+spareSpans], stops, ahead, base, enough)
}

//go:noescape
func listStopsBMI(spans []cell.Span, stops []uint64, ahead uint64, base, enough int) int
