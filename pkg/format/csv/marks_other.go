//go:build !amd64

package csv

import "github.com/runnel-etl/runnel/pkg/format/cell"

func mark(text []byte, separator byte, plainStops, quotedStops []uint64) {
	markPortably(text, separator, plainStops, quotedStops)
}

func listStops(spans []cell.Span, stops []uint64, ahead uint64, base, enough int) int {
	return listStopsPortably(spans, stops, ahead, base, enough)
}
