package pattern

import (
	"maps"
	"math"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
)

// Sieve finds, for each of many needs, the rows that meet it. Goroutines can share it.
//
// It reads each column once, for all its literals. Needs often share literals,
// so each is examined only in rows that have one of its least shared: its triggers.
type Sieve struct {
	searches []search
	tests    []test
	// triggered holds the needs to examine for each literal.
	triggered [][]int32
}

// search is the dictionary of one column. Its literals are numbered from base in the sieve.
type search struct {
	column     int
	dictionary *dictionary
	base       uint32
}

// test is a Need with its literals numbered.
type test struct {
	literal uint32
	any     bool
	parts   []test
}

// NewSieve returns a sieve. Nil needs are left out of its results.
func NewSieve(needs []*Need) *Sieve {
	s := &Sieve{tests: make([]test, len(needs))}
	literals, leaves := map[int][]string{}, map[int][]*test{}
	var convert func(*Need, *test)
	convert = func(n *Need, t *test) {
		if n.literal != "" {
			literals[n.column], leaves[n.column] = append(literals[n.column], n.literal), append(leaves[n.column], t)
			return
		}
		t.any, t.parts = n.any, make([]test, len(n.parts))
		for i, part := range n.parts {
			convert(part, &t.parts[i])
		}
	}
	for i, need := range needs {
		if need != nil {
			convert(need, &s.tests[i])
		}
	}
	var costs []float64
	for _, position := range slices.Sorted(maps.Keys(literals)) {
		d, numbers := newDictionary(literals[position])
		base := uint32(len(costs))
		s.searches, costs = append(s.searches, search{position, d, base}), append(costs, make([]float64, len(d.shorter))...)
		for i, leaf := range leaves[position] {
			leaf.literal = base + numbers[i]
			// A literal is a worse trigger the more needs share it, and the shorter it is.
			costs[leaf.literal] += 1 + math.Pow(8, 5-float64(len(literals[position][i])))
		}
	}
	s.triggered = make([][]int32, len(costs))
	for i, need := range needs {
		if need != nil {
			triggers, _ := s.tests[i].triggers(costs)
			for _, trigger := range triggers {
				s.triggered[trigger] = append(s.triggered[trigger], int32(i))
			}
		}
	}
	return s
}

// triggers returns the cheapest literals of which a row must have one to pass.
func (t *test) triggers(costs []float64) (literals []uint32, cost float64) {
	if t.parts == nil {
		return []uint32{t.literal}, costs[t.literal]
	}
	for i := range t.parts {
		switch more, price := t.parts[i].triggers(costs); {
		case t.any:
			literals, cost = append(literals, more...), cost+price
		case i == 0 || price < cost:
			literals, cost = more, price
		}
	}
	return literals, cost
}

func (t *test) passes(seen []uint64, stamp uint64) bool {
	if t.parts == nil {
		return seen[t.literal] == stamp
	}
	for i := range t.parts {
		if t.parts[i].passes(seen, stamp) == t.any {
			return t.any
		}
	}
	return !t.any
}

// Sifter applies a Sieve, for one goroutine.
type Sifter struct {
	sieve    *Sieve
	scanners []scanner
	hits     [][]hit
	// stamp numbers the rows. Marking literals and needs with it saves clearing them for each row.
	stamp          uint64
	seen, examined []uint64
	present        []uint32
	candidates     [][]int32
}

// NewSifter returns a sifter.
func (s *Sieve) NewSifter() *Sifter {
	f := &Sifter{
		sieve: s, scanners: make([]scanner, len(s.searches)), hits: make([][]hit, len(s.searches)),
		seen: make([]uint64, len(s.triggered)), examined: make([]uint64, len(s.tests)), candidates: make([][]int32, len(s.tests)),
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
			f.hits[i] = f.note(search, f.hits[i], batch.Columns[search.column].Offsets[row+1])
		}
		f.examine(int32(row))
	}
	return f.candidates
}

// note marks the literals of the hits before end, and returns the other hits.
func (f *Sifter) note(s search, hits []hit, end uint32) []hit {
	for ; len(hits) > 0 && hits[0].at < end; hits = hits[1:] {
		for literal := hits[0].literal; literal != 0 && f.seen[s.base+literal] != f.stamp; literal = s.dictionary.shorter[literal] {
			f.seen[s.base+literal] = f.stamp
			f.present = append(f.present, s.base+literal)
		}
	}
	return hits
}

func (f *Sifter) examine(row int32) {
	for _, literal := range f.present {
		for _, need := range f.sieve.triggered[literal] {
			if f.examined[need] != f.stamp && f.sieve.tests[need].passes(f.seen, f.stamp) {
				f.candidates[need] = append(f.candidates[need], row)
			}
			f.examined[need] = f.stamp
		}
	}
}
