package table

import "slices"

// Pieces cuts slices that have the same range of keys into narrower ranges, in order, so that each
// holds about PieceRows of that many rows. It stops short where much would be read twice, and so
// may return the slices as they are. A row is in exactly one piece, whatever the layout.
func (s Sizing) Pieces(inputs []Slice, rows int64) [][]Slice {
	pieces := [][]Slice{inputs}
	if s.PieceRows == 0 || len(inputs) == 0 || slices.ContainsFunc(inputs, func(input Slice) bool {
		return len(input.Key) == 0 || input.Range != inputs[0].Range || input.Skip != 0 || input.Drop != 0
	}) {
		return pieces
	}
	once, chunks := readBytes(pieces), 0
	for _, input := range inputs {
		chunks += len(input.Chunks)
	}
	for range min(BitsFor(rows, s.PieceRows), maxRangeBits-inputs[0].Range.Bits) {
		var halves [][]Slice
		for _, piece := range pieces {
			halves = append(halves, half(piece, 0), half(piece, 1))
		}
		// A crowded key has fine ranges, but gives no reason to visit many empty ones.
		if !readsLittleTwice(readBytes(halves), once) || len(halves) > chunks {
			break
		}
		pieces = halves
	}
	return pieces
}

// half returns the lower or upper half of each slice's range.
func half(inputs []Slice, index int) []Slice {
	halves := make([]Slice, len(inputs))
	for i, input := range inputs {
		halves[i] = Slice{Range: input.Range.child(1, index), Key: input.Key}
		for _, chunk := range input.Chunks {
			first, count := chunk.Range.overlapping(halves[i].Range.Bits)
			if prefix := int(halves[i].Range.Prefix); first <= prefix && prefix < first+count {
				halves[i].Chunks = append(halves[i].Chunks, chunk)
			}
		}
	}
	return halves
}

func readBytes(pieces [][]Slice) (bytes int64) {
	for _, piece := range pieces {
		for _, input := range piece {
			bytes += input.Chunks.Bytes()
		}
	}
	return bytes
}
