package recommend

import (
	"cmp"
	"math"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
)

// pair is a user's number above an item's, so that pairs sort by user.
type pair uint64

func pairOf(user, item int32) pair { return pair(user)<<32 | pair(item) }

func (p pair) user() int { return int(p >> 32) }

func (p pair) item() int32 { return int32(p) }

// choice is an item on a user's list.
type choice struct {
	score float64
	// hash is that of the item's id. It settles a tie the same way under any batching.
	hash uint64
	// item is a number in the current window if fresh, and otherwise a row of lists.names.
	item  int32
	fresh bool
}

func (c choice) beats(other choice) bool {
	return c.score > other.score || c.score == other.score && c.hash < other.hash
}

// lists holds the best items so far of each wanted user, the best first.
type lists struct {
	users  *factorTable
	wanted column.Bitmap
	top    int
	best   [][]choice
	names  *column.Vector
}

// catalogue is a window's items, the longest factors first. A dot product is at
// most the product of two lengths, so a search can stop where those get too short.
type catalogue struct {
	matrix
	items   []int32
	lengths []float64
	hashes  []uint64
	// ratedBy has, by item, one more than the last user seen to have rated it.
	ratedBy []int
}

func lengthOf(factors []float64) float64 { return math.Sqrt(figures.Dot(factors, factors)) }

func newCatalogue(window *factorTable) *catalogue {
	count := window.known.Len()
	c := &catalogue{items: make([]int32, count), hashes: window.hashes, ratedBy: make([]int, count)}
	lengths := make([]float64, count)
	for item := range lengths {
		c.items[item], lengths[item] = int32(item), lengthOf(window.of(item))
	}
	slices.SortFunc(c.items, func(a, b int32) int { return cmp.Compare(lengths[b], lengths[a]) })
	c.matrix = matrix{rank: window.rank, values: make([]float64, 0, len(window.values))}
	for _, item := range c.items {
		c.values, c.lengths = append(c.values, window.of(int(item))...), append(c.lengths, lengths[item])
	}
	return c
}

// consider tries a window's items for each user, but for the rated pairs. It calls pause now and then.
func (l *lists) consider(window *factorTable, rated []pair, pause func() error) error {
	const usersPerPause = 64
	c := newCatalogue(window)
	for user := range l.best {
		for ; len(rated) > 0 && rated[0].user() == user; rated = rated[1:] {
			c.ratedBy[rated[0].item()] = user + 1
		}
		if l.wanted.Has(user) {
			l.search(c, user)
		}
		if user%usersPerPause == 0 {
			if err := pause(); err != nil {
				return err
			}
		}
	}
	l.keepNames(window.ids)
	return nil
}

func (l *lists) search(c *catalogue, user int) {
	// slack covers the rounding of the lengths and of a dot product.
	const slack = 1 + 1e-9
	factors, best, least := l.users.of(user), l.best[user], math.Inf(-1)
	if len(best) == l.top {
		least = best[l.top-1].score
	}
	reach := lengthOf(factors) * slack
	for place := 0; place < len(c.items) && reach*c.lengths[place] >= least; place++ {
		score := figures.Dot(factors, c.of(place))
		if item := c.items[place]; score >= least && c.ratedBy[item] != user+1 {
			if best = insert(best, choice{score: score, hash: c.hashes[item], item: item, fresh: true}, l.top); len(best) == l.top {
				least = best[l.top-1].score
			}
		}
	}
	l.best[user] = best
}

// insert puts a choice in its place, in a list of at most top.
func insert(best []choice, next choice, top int) []choice {
	place := len(best)
	for place > 0 && next.beats(best[place-1]) {
		place--
	}
	if place == top {
		return best
	}
	return slices.Insert(best[:min(len(best), top-1)], place, next)
}

// keepNames copies the ids of the listed items, so that the window can go.
func (l *lists) keepNames(window *column.Vector) {
	names := column.NewVector(l.names.Type)
	for _, best := range l.best {
		for i, chosen := range best {
			source := l.names
			if chosen.fresh {
				source = window
			}
			best[i].item, best[i].fresh = int32(names.Len()), false
			names.AppendRow(source, int(chosen.item))
		}
	}
	l.names = names
}
