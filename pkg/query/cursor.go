package query

import (
	"bytes"
	"cmp"
	"slices"
	"sort"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/table"
)

// readAhead is how many chunks of each kind are asked for beside one that the cache lacks:
// those that follow it, and those of the other parts.
const readAhead = 8

// seeker finds the rows of an interval in an index, whose parts are each sorted.
type seeker struct {
	x      *execution
	source *source
	keys   interval
	// encoder gives the key of a cached row. Keys are not cached, which would cost more memory than most rows.
	encoder *column.KeyEncoder
	cursors []cursor
	merging []*cursor
}

// cursor is a place in one part.
type cursor struct {
	part int
	// chunks starts with the current one, whose rows in the interval go from row up to end.
	chunks   table.Chunks
	block    *block
	row, end int
	// key is that of row, while parts are merged.
	key []byte
}

// scan visits the rows of s.keys in the index's order. Equal keys come in the
// order of their parts, so that compaction changes no reply.
func (s *seeker) scan(parts []table.Chunks, visit func(rows *block, start, end int) error) error {
	if err := s.open(parts); err != nil {
		return err
	}
	for len(s.merging) > 0 {
		first, others := s.merging[0], s.merging[1:]
		end := first.end
		if len(others) > 0 {
			end = s.search(first.block, first.row+1, first.end, func(key []byte) bool { return compareAt(key, first.part, others[0]) > 0 })
		}
		if err := visit(first.block, first.row, end); err != nil {
			return err
		}
		first.row, s.merging = end, slices.Delete(s.merging, 0, 1)
		if err := s.requeue(first); err != nil {
			return err
		}
	}
	return nil
}

func compareAt(key []byte, part int, other *cursor) int {
	return cmp.Or(bytes.Compare(key, other.key), part-other.part)
}

func (s *seeker) open(parts []table.Chunks) error {
	s.cursors, s.merging = s.cursors[:0], s.merging[:0]
	for i := range parts {
		if chunks := dataset.Between(parts[i], s.keys.start, s.keys.end); len(chunks) > 0 && s.keys.reaches(chunks[0].FirstKey) {
			s.cursors = slices.Grow(s.cursors, 1)[:len(s.cursors)+1]
			c := &s.cursors[len(s.cursors)-1]
			*c = cursor{part: i, chunks: chunks, key: c.key}
		}
	}
	for i := range s.cursors {
		c := &s.cursors[i]
		if err := s.enter(c, s.cursors[i+1:]); err != nil {
			return err
		}
		if err := s.requeue(c); err != nil {
			return err
		}
	}
	return nil
}

// enter finds the interval's rows in a cursor's first chunk.
func (s *seeker) enter(c *cursor, unopened []cursor) (err error) {
	if c.block = s.x.cache.peek(s.source, &c.chunks[0]); c.block == nil {
		s.prefetch(c, unopened)
		if c.block, err = s.x.fetch(s.source, &c.chunks[0]); err != nil {
			return err
		}
	}
	c.row = sort.Search(c.block.Rows, func(row int) bool { return bytes.Compare(s.encoder.EncodeRow(c.block.Batch, row), s.keys.start) >= 0 })
	if c.end = s.search(c.block, c.row, c.block.Rows, func(key []byte) bool { return !s.keys.reaches(key) }); c.row == c.end {
		return s.x.spend(1) // A search that finds nothing is work too.
	}
	return nil
}

func (s *seeker) prefetch(c *cursor, unopened []cursor) {
	for i := 1; i < min(len(c.chunks), readAhead) && s.keys.reaches(c.chunks[i].FirstKey); i++ {
		s.x.cache.prefetch(s.source, &c.chunks[i])
	}
	for _, other := range unopened[:min(len(unopened), readAhead)] {
		s.x.cache.prefetch(s.source, &other.chunks[0])
	}
}

// requeue puts a cursor among those being merged, unless it has no more rows.
func (s *seeker) requeue(c *cursor) error {
	for c.row == c.end {
		if c.chunks = c.chunks[1:]; c.end < c.block.Rows || len(c.chunks) == 0 || !s.keys.reaches(c.chunks[0].FirstKey) {
			c.chunks, c.block = nil, nil
			return nil
		}
		if err := s.enter(c, nil); err != nil {
			return err
		}
	}
	place := 0
	if len(s.cursors) > 1 {
		c.key = append(c.key[:0], s.encoder.EncodeRow(c.block.Batch, c.row)...)
		place = sort.Search(len(s.merging), func(i int) bool { return compareAt(c.key, c.part, s.merging[i]) < 0 })
	}
	s.merging = slices.Insert(s.merging, place, c)
	return nil
}

// search returns the first row, from start up to end, whose key is past some point.
// It looks near start first, since most runs of rows are short.
func (s *seeker) search(rows *block, start, end int, past func(key []byte) bool) int {
	for step := 1; start+step <= end; step *= 2 {
		if past(s.encoder.EncodeRow(rows.Batch, start+step-1)) {
			end = start + step - 1
			break
		}
		start += step
	}
	return start + sort.Search(end-start, func(i int) bool { return past(s.encoder.EncodeRow(rows.Batch, start+i)) })
}

// release lets go of the chunks that an interrupted scan was reading, which an idle execution must not keep from eviction.
func (s *seeker) release() {
	for i := range s.cursors {
		s.cursors[i].chunks, s.cursors[i].block = nil, nil
	}
}
