package pattern

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// Sieve finds, for each of many needs, the rows that meet it. Goroutines can share it.
//
// It reads each column once, and notes each row's features: its literals, and
// its pairs of linked literals. Needs often share features, so each is examined
// only in rows that have one of its least shared: its triggers.
type Sieve struct {
	searches []search
	tests    []test
	features []feature
}

// search is the dictionary of one column. Its literals are the features from base on.
type search struct {
	column     int
	dictionary *dictionary
	base       uint32
}

// feature says what to do on finding a literal or a pair.
type feature struct {
	// triggered holds the needs to examine.
	triggered []int32
	// pairs holds the pairs that end with this literal, whose length is given.
	pairs  []pair
	length uint32
	// cost ranks it as a trigger: worse the more needs share it, and the shorter it is.
	cost float64
}

// pair is found where its first literal precedes the one that holds it, with only bytes of gap between.
type pair struct {
	first, feature uint32
	gap            byteSet
}

// maxPairs is the most pairs that are checked each time a literal is found.
const maxPairs = 256

// test is a Need with its features numbered.
type test struct {
	feature uint32
	any     bool
	parts   []test
}

// leaf is a need with no parts, and the test to be made of it.
type leaf struct {
	*Need
	test *test
}

// NewSieve returns a sieve. Nil needs are left out of its results.
func NewSieve(needs []*Need) *Sieve {
	s := &Sieve{tests: make([]test, len(needs))}
	leaves := map[int][]leaf{}
	for i, need := range needs {
		if need != nil {
			s.tests[i].shape(need, leaves)
		}
	}
	for _, position := range slices.Sorted(maps.Keys(leaves)) {
		s.addColumn(position, leaves[position])
	}
	for i, need := range needs {
		if need != nil {
			triggers, _ := s.tests[i].triggers(s.features)
			for _, trigger := range triggers {
				s.features[trigger].triggered = append(s.features[trigger].triggered, int32(i))
			}
		}
	}
	return s
}

// shape gives a test the parts of a need, and collects its leaves by column.
func (t *test) shape(n *Need, leaves map[int][]leaf) {
	if n.literal != "" {
		leaves[n.column] = append(leaves[n.column], leaf{n, t})
		return
	}
	t.any, t.parts = n.any, make([]test, len(n.parts))
	for i, part := range n.parts {
		t.parts[i].shape(part, leaves)
	}
}

func (s *Sieve) addColumn(position int, leaves []leaf) {
	// Each leaf has two literals: its own, and the one it comes after or else its own again.
	var literals []string
	endings := map[string]int{}
	for _, l := range leaves {
		literals = append(literals, l.literal, cmp.Or(l.after, l.literal))
		endings[l.literal]++
	}
	d, numbers := newDictionary(literals)
	base := uint32(len(s.features))
	s.searches, s.features = append(s.searches, search{position, d, base}), append(s.features, make([]feature, len(d.shorter))...)
	for i, l := range leaves {
		own, first := base+numbers[2*i], base+numbers[2*i+1]
		switch {
		case l.after == "":
			*l.test = s.use(own, l.literal)
		case d.cut || endings[l.literal] > maxPairs:
			l.test.parts = []test{s.use(first, l.after), s.use(own, l.literal)}
		default:
			*l.test = s.use(s.pairOf(first, l.gap, own), l.after+l.literal)
			s.features[own].length = uint32(len(l.literal))
		}
	}
}

func (s *Sieve) use(feature uint32, text string) test {
	s.features[feature].cost += 1 + math.Pow(8, 5-float64(len(text)))
	return test{feature: feature}
}

func (s *Sieve) pairOf(first uint32, gap byteSet, second uint32) uint32 {
	for _, p := range s.features[second].pairs {
		if p.first == first && p.gap == gap {
			return p.feature
		}
	}
	added := pair{first: first, feature: uint32(len(s.features)), gap: gap}
	s.features[second].pairs = append(s.features[second].pairs, added)
	s.features = append(s.features, feature{})
	return added.feature
}

// triggers returns the cheapest features of which a row must have one to pass.
func (t *test) triggers(features []feature) (chosen []uint32, cost float64) {
	if t.parts == nil {
		return []uint32{t.feature}, features[t.feature].cost
	}
	for i := range t.parts {
		switch more, price := t.parts[i].triggers(features); {
		case t.any:
			chosen, cost = append(chosen, more...), cost+price
		case i == 0 || price < cost:
			chosen, cost = more, price
		}
	}
	return chosen, cost
}

func (t *test) passes(seen []uint64, stamp uint64) bool {
	if t.parts == nil {
		return seen[t.feature] == stamp
	}
	for i := range t.parts {
		if t.parts[i].passes(seen, stamp) == t.any {
			return t.any
		}
	}
	return !t.any
}
