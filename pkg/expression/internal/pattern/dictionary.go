package pattern

import "slices"

// maxDictionaryEntries bounds a dictionary's table. Past it, new literals are
// cut short, which finds more candidates and loses none.
const maxDictionaryEntries = 1 << 23

// ending marks an entry of the table whose state is the end of some literal.
const ending = 1 << 31

// dictionary finds many literals in one pass: an Aho-Corasick automaton with every transition filled in.
//
// Each state has a row in the table. The row's first entry is the longest
// literal that ends there, counting from 1, and the rest are the next rows.
type dictionary struct {
	columns [256]uint8
	width   int
	table   []uint32
	// shorter holds, for each literal, the next longest that is a suffix of it, or 0.
	shorter []uint32
	// cut means that some literal was cut short.
	cut bool
}

// newDictionary also returns a number for each literal. Equal literals get the same one.
func newDictionary(literals []string) (*dictionary, []uint32) {
	const otherBytes = 1
	d := &dictionary{width: otherBytes + 1, shorter: []uint32{0}}
	for b := range d.columns {
		d.columns[b] = otherBytes
	}
	for _, text := range literals {
		for _, b := range []byte(text) {
			if d.columns[b] == otherBytes {
				d.columns[b], d.columns[upper(b)] = uint8(d.width), uint8(d.width)
				d.width++
			}
		}
	}
	d.table = make([]uint32, d.width, min(d.width*countPrefixes(literals), maxDictionaryEntries))
	numbers := make([]uint32, len(literals))
	for i, text := range literals {
		numbers[i] = d.insert(text)
	}
	d.link()
	return d, numbers
}

// countPrefixes returns how many states the literals make.
func countPrefixes(literals []string) int {
	count, previous := 1, ""
	for _, text := range slices.Sorted(slices.Values(literals)) {
		shared := 0
		for shared < min(len(text), len(previous)) && text[shared] == previous[shared] {
			shared++
		}
		count, previous = count+len(text)-shared, text
	}
	return count
}

func (d *dictionary) insert(text string) uint32 {
	var row uint32
	for _, b := range []byte(text) {
		entry := row + uint32(d.columns[b])
		if d.table[entry] == 0 {
			if len(d.table) >= maxDictionaryEntries && row != 0 {
				d.cut = true
				break
			}
			d.table[entry] = uint32(len(d.table))
			d.table = append(d.table, make([]uint32, d.width)...)
		}
		row = d.table[entry]
	}
	if d.table[row] == 0 {
		d.table[row] = uint32(len(d.shorter))
		d.shorter = append(d.shorter, 0)
	}
	return d.table[row]
}

// link fills in each state from its fallback, the state of its longest proper suffix, breadth first.
func (d *dictionary) link() {
	type visit struct{ row, fallback uint32 }
	queue := []visit{{}}
	for i := 0; i < len(queue); i++ {
		row, fallback := d.table[queue[i].row:][:d.width], d.table[queue[i].fallback:][:d.width]
		for column := 1; column < d.width; column++ {
			child, inherited := row[column], fallback[column]
			if child == 0 {
				row[column] = inherited
				continue
			}
			if inherited &^= ending; i == 0 {
				inherited = 0
			}
			if own := d.table[child]; own == 0 {
				d.table[child] = d.table[inherited]
			} else {
				d.shorter[own] = d.table[inherited]
			}
			if d.table[child] != 0 {
				row[column] |= ending
			}
			queue = append(queue, visit{child, inherited})
		}
	}
}

// hit is the place of a literal's last byte, and the longest literal that ends there.
type hit struct{ at, literal uint32 }

// lanes is how many parts of a text are read at once. Each step waits for a
// load from the table, and the processor overlaps the waits of different lanes.
const lanes = 4

// scanner holds the memory for searching with a dictionary.
type scanner struct {
	*dictionary
	found [lanes][]hit
	trace [traceSteps][lanes]uint32
}

// traceSteps is how far the lanes go before their states are examined for hits.
const traceSteps = 256

// scan returns every hit in text, in order. The result is lent until the next call.
func (s *scanner) scan(text []byte) []hit {
	length := len(text) / lanes
	var rows [lanes]uint32
	for lane := range lanes {
		// A literal may have begun in the lane before.
		for _, b := range text[max(lane*length-maxLiteral, 0) : lane*length] {
			rows[lane] = s.next(rows[lane], b)
		}
		s.found[lane] = s.found[lane][:0]
	}
	for done := 0; done < length; done += traceSteps {
		trace := s.trace[:min(traceSteps, length-done)]
		s.advance(rows, text[done:], length, trace)
		s.collect(trace, done, length)
		rows = trace[len(trace)-1]
	}
	hits, row := s.found[0], rows[lanes-1]
	for _, more := range s.found[1:] {
		hits = append(hits, more...)
	}
	for at := lanes * length; at < len(text); at++ {
		if row = s.next(row, text[at]); row >= ending {
			hits = append(hits, hit{uint32(at), s.table[row-ending]})
		}
	}
	s.found[0] = hits
	return hits
}

func (d *dictionary) next(row uint32, b byte) uint32 {
	return d.table[row&^ending+uint32(d.columns[b])]
}

// advance has no branch that depends on the text, since a wrong guess would stall every lane.
func (d *dictionary) advance(rows [lanes]uint32, text []byte, length int, trace [][lanes]uint32) {
	steps, table, columns := len(trace), d.table, &d.columns
	text0, text1, text2, text3 := text[:steps], text[length:][:steps], text[2*length:][:steps], text[3*length:][:steps]
	row0, row1, row2, row3 := rows[0], rows[1], rows[2], rows[3]
	for i := range trace {
		row0 = table[row0&^ending+uint32(columns[text0[i]])]
		row1 = table[row1&^ending+uint32(columns[text1[i]])]
		row2 = table[row2&^ending+uint32(columns[text2[i]])]
		row3 = table[row3&^ending+uint32(columns[text3[i]])]
		step := &trace[i]
		step[0], step[1], step[2], step[3] = row0, row1, row2, row3
	}
}

func (s *scanner) collect(trace [][lanes]uint32, done, length int) {
	var steps [traceSteps]uint8
	count := 0
	for i := range trace {
		step := &trace[i]
		steps[uint8(count)] = uint8(i)
		count += int((step[0] | step[1] | step[2] | step[3]) / ending)
	}
	for _, i := range steps[:count] {
		for lane, row := range &trace[i] {
			if row >= ending {
				s.found[lane] = append(s.found[lane], hit{uint32(lane*length + done + int(i)), s.table[row-ending]})
			}
		}
	}
}
