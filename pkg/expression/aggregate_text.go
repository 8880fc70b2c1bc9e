package expression

import (
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
)

// maxJoinedBytes is the longest result of string_agg.
const maxJoinedBytes = 256 << 20

var errJoinedTooLong = fmt.Errorf("the text of one group would pass %d MiB", maxJoinedBytes>>20)

// groupTexts keeps a text for each group in one buffer. A text that outgrows its
// room moves to the end and takes twice as much, so time and waste stay linear.
type groupTexts struct {
	buffer  []byte
	rooms   []room
	machine machine
}

// room is a place in the buffer. Its size is 0 until the group has a value.
type room struct {
	start        int
	length, size uint32
}

func (g *groupTexts) resize(kept, total int) {
	g.rooms = resized(g.rooms, kept, total)
	if kept == 0 {
		g.buffer = g.buffer[:0]
	}
}

func (g *groupTexts) empty(group int32) bool { return g.rooms[group].size == 0 }

func (g *groupTexts) text(group int32) []byte {
	r := g.rooms[group]
	return g.buffer[r.start : r.start+int(r.length)]
}

func (g *groupTexts) extend(group int32, more string) {
	r := &g.rooms[group]
	length := r.length + uint32(len(more))
	if length > r.size || r.size == 0 {
		start, size := len(g.buffer), max(length, 2*r.size, 1)
		g.buffer = slices.Grow(g.buffer, int(size))[:start+int(size)]
		copy(g.buffer[start:], g.text(group))
		r.start, r.size = start, size
	}
	copy(g.buffer[r.start+int(r.length):], more)
	r.length = length
}

func (g *groupTexts) result(group int32, out *column.Vector) error {
	if g.empty(group) {
		return errNoResult
	}
	return appendString(out, viewOf(g.text(group)))
}

func (g *groupTexts) partialTypes() []column.Type { return []column.Type{column.String.OrNull()} }

func (g *groupTexts) export(groups []int32, into []*column.Vector) *failure {
	for i, group := range groups {
		if g.empty(group) {
			into[0].AppendNull()
		} else if err := g.result(group, into[0]); err != nil {
			return failAt(i, err)
		}
	}
	return nil
}

// chosenTexts is the state of min, max, first and last on strings.
type chosenTexts struct {
	groupTexts
	replaces func(value, old []byte) bool
}

func (e *chosenTexts) merge(groups []int32, partials []*column.Vector) *failure {
	return mergeResults(e, &e.machine, groups, partials[0])
}

func (e *chosenTexts) add(groups []int32, values operand) *failure {
	for i, group := range groups {
		if e.empty(group) || e.replaces(values.text(i), e.text(group)) {
			e.rooms[group].length = 0
			e.extend(group, values.view(i))
		}
	}
	return nil
}

// joinedTexts is the state of string_agg.
type joinedTexts struct {
	groupTexts
	separator string
}

func newJoinedTexts(a *Aggregate) state { return &joinedTexts{separator: a.separator} }

func (j *joinedTexts) merge(groups []int32, partials []*column.Vector) *failure {
	return mergeResults(j, &j.machine, groups, partials[0])
}

func (j *joinedTexts) add(groups []int32, values operand) *failure {
	for i, group := range groups {
		separator, value := j.separator, values.view(i)
		if j.empty(group) {
			separator = ""
		}
		if len(j.text(group))+len(separator)+len(value) > maxJoinedBytes {
			return failAt(i, errJoinedTooLong)
		}
		if separator != "" {
			j.extend(group, separator)
		}
		j.extend(group, value)
	}
	return nil
}
