package pattern

import "github.com/runnel-etl/runnel/pkg/column"

// Sifter applies a Sieve, for one goroutine.
type Sifter struct {
	sieve    *Sieve
	scanners []scanner
	hits     [][]hit
	// stamp numbers the rows. Marking features and needs with it saves clearing them for each row.
	stamp          uint64
	seen, examined []uint64
	// ends holds where each literal last ended.
	ends       []uint32
	present    []uint32
	candidates [][]int32
}

// NewSifter returns a sifter.
func (s *Sieve) NewSifter() *Sifter {
	f := &Sifter{
		sieve: s, scanners: make([]scanner, len(s.searches)), hits: make([][]hit, len(s.searches)),
		seen: make([]uint64, len(s.features)), ends: make([]uint32, len(s.features)),
		examined: make([]uint64, len(s.tests)), candidates: make([][]int32, len(s.tests)),
	}
	for i, search := range s.searches {
		f.scanners[i].dictionary = search.dictionary
	}
	return f
}

// Sift returns, for each need, the rows that meet it and perhaps a few more, in
// order. The result is lent until the next call.
func (f *Sifter) Sift(batch *column.Batch) [][]int32 {
	for i := range f.candidates {
		f.candidates[i] = f.candidates[i][:0]
	}
	if batch.Rows == 0 {
		return f.candidates
	}
	// A column is read as one text. A literal that spans two rows costs a spare candidate.
	for i, search := range f.sieve.searches {
		f.hits[i] = f.scanners[i].scan(batch.Columns[search.column].Bytes)
	}
	for row := range batch.Rows {
		f.stamp++
		f.present = f.present[:0]
		for i, search := range f.sieve.searches {
			f.hits[i] = f.note(search, f.hits[i], batch.Columns[search.column], row)
		}
		f.examine(int32(row))
	}
	return f.candidates
}

// note marks the features of the hits before a row's end, and returns the other hits.
func (f *Sifter) note(s search, hits []hit, texts *column.Vector, row int) []hit {
	for end := texts.Offsets[row+1]; len(hits) > 0 && hits[0].at < end; hits = hits[1:] {
		after := hits[0].at + 1
		for literal := hits[0].literal; literal != 0; literal = s.dictionary.shorter[literal] {
			found := &f.sieve.features[s.base+literal]
			for i := range found.pairs {
				if p := &found.pairs[i]; f.seen[p.first] == f.stamp && p.spans(texts.Bytes, f.ends[p.first], after-found.length) {
					f.mark(p.feature)
				}
			}
			f.mark(s.base + literal)
			f.ends[s.base+literal] = after
		}
	}
	return hits
}

// spans reports whether the text from start to end could be the pair's gap. It reads only the last bytes of a long one.
func (p *pair) spans(text []byte, start, end uint32) bool {
	for at := end; at > start && end-at < maxLiteral; at-- {
		if !p.gap.has(text[at-1]) {
			return false
		}
	}
	return true
}

func (f *Sifter) mark(feature uint32) {
	if f.seen[feature] != f.stamp {
		f.seen[feature], f.present = f.stamp, append(f.present, feature)
	}
}

func (f *Sifter) examine(row int32) {
	for _, feature := range f.present {
		for _, need := range f.sieve.features[feature].triggered {
			if f.examined[need] != f.stamp && f.sieve.tests[need].passes(f.seen, f.stamp) {
				f.candidates[need] = append(f.candidates[need], row)
			}
			f.examined[need] = f.stamp
		}
	}
}
