package pattern

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// edge stands for the rune before the start of a text, or after its end.
const edge rune = -1

// An entry of the table is one of these, or where the next state's row starts.
const (
	unknown uint32 = iota
	matched
	// stopped means that no match is under way, and none can start but at the prefix.
	stopped
	startState
)

// maxAutomatonBytes is the size at which an automaton forgets its states and starts again.
const maxAutomatonBytes = 1 << 20

// automaton is a deterministic automaton whose states are made when a text first reaches them.
//
// A state is the last rune's context and the instructions that threads wait at,
// as a string of uint32s. Each has a row in the table, with an entry per column.
type automaton struct {
	*program
	// start is the state after the first skipped bytes of a text, which are known to be the prefix's.
	start   string
	skipped int

	table  []uint32
	states []string
	rows   map[string]uint32
	size   int

	visited        []bool
	pending, moved []uint32
	key            []byte
}

// passPrefix starts the automaton after the prefix, which spares it a state for each of those bytes.
func (a *automaton) passPrefix() {
	a.key = appendState(a.key[:0], edge, nil)
	for utf8.FullRune(a.prefix.text[a.skipped:]) {
		r, size := utf8.DecodeRune(a.prefix.text[a.skipped:])
		a.step(string(a.key), r)
		a.key, a.skipped = a.movedState(r), a.skipped+size
	}
	a.start = string(a.key)
	a.clear()
}

func (a *automaton) clear() {
	a.table, a.states, a.rows, a.size = append(a.table[:0], make([]uint32, startState)...), a.states[:0], map[string]uint32{}, 0
	a.add(a.start)
}

func (a *automaton) add(state string) uint32 {
	row := uint32(len(a.table))
	a.table, a.states, a.rows[state] = append(a.table, make([]uint32, a.width())...), append(a.states, state), row
	a.size += 4*a.width() + len(state) + 64
	return row
}

func appendState(key []byte, context rune, threads []uint32) []byte {
	key = binary.LittleEndian.AppendUint32(key, uint32(context))
	for _, thread := range threads {
		key = binary.LittleEndian.AppendUint32(key, thread)
	}
	return key
}

// run reads a text that starts with the prefix until it has matched or stopped, and says how many bytes that took.
func (a *automaton) run(text []byte) (outcome uint32, read int) {
	row, columns, read := startState, &a.byteColumns, a.skipped
	for row >= startState {
		for table := a.table; read < len(text); read++ {
			next := table[row+uint32(columns[text[read]])]
			if next < startState {
				break
			}
			row = next
		}
		r, size, column := edge, 0, columnEnd
		if read < len(text) {
			r, size = utf8.DecodeRune(text[read:])
			if column = int(columns[text[read]]); column == columnMultibyte {
				column = a.column(r)
			}
		}
		next := a.table[int(row)+column]
		if next == unknown {
			next = a.discover(row, column, r)
		}
		row, read = next, read+size
	}
	return row, read
}

// discover works out an entry of the table.
func (a *automaton) discover(row uint32, column int, r rune) uint32 {
	state := a.states[int(row-startState)/a.width()]
	if a.size > maxAutomatonBytes {
		a.clear()
		row = a.rowOf([]byte(state))
	}
	var next uint32
	switch {
	case a.step(state, r):
		next = matched
	case r == edge, len(a.moved) == 0 && (a.anchored || len(a.prefix.text) > 0):
		next = stopped
	default:
		a.key = a.movedState(r)
		next = a.rowOf(a.key)
	}
	a.table[int(row)+column] = next
	return next
}

// movedState returns the state that a step past r has led to, in the memory of key.
func (a *automaton) movedState(r rune) []byte {
	slices.Sort(a.moved)
	return appendState(a.key[:0], a.context(r), slices.Compact(a.moved))
}

func (a *automaton) rowOf(state []byte) uint32 {
	if row, found := a.rows[string(state)]; found {
		return row
	}
	return a.add(string(state))
}

// step moves a state's threads, and a new one, past r. It reports whether one matched before r.
func (a *automaton) step(state string, r rune) bool {
	word := func(at int) uint32 { return binary.LittleEndian.Uint32([]byte(state[at : at+4])) }
	holds := syntax.EmptyOpContext(rune(word(0)), r)
	a.visited = append(a.visited[:0], make([]bool, len(a.Inst))...)
	a.pending, a.moved = append(a.pending[:0], uint32(a.Start)), a.moved[:0]
	for at := 4; at < len(state); at += 4 {
		a.pending = append(a.pending, word(at))
	}
	for i := 0; i < len(a.pending); i++ {
		thread := a.pending[i]
		if a.visited[thread] {
			continue
		}
		a.visited[thread] = true
		switch inst := &a.Inst[thread]; inst.Op {
		case syntax.InstMatch:
			return true
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			a.pending = append(a.pending, inst.Out, inst.Arg)
		case syntax.InstNop, syntax.InstCapture:
			a.pending = append(a.pending, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holds == 0 {
				a.pending = append(a.pending, inst.Out)
			}
		default:
			if inst.MatchRune(r) {
				a.moved = append(a.moved, inst.Out)
			}
		}
	}
	return false
}
