package cell

import (
	"math/bits"
	"slices"
	"strconv"
	"unicode/utf8"
	"unsafe"

	"github.com/runnel-etl/runnel/pkg/column"
	vectorutf8 "github.com/segmentio/asm/utf8"
)

// Span is where a cell lies in a text: from Start up to End.
type Span struct{ Start, End uint32 }

// Cells is one column of a block of records. Row i is Spans[i*Stride] of Text.
type Cells struct {
	Text   []byte
	Spans  []Span
	Stride int
	Rows   int
	// QuotedEmpty makes an empty span that ends at a quote the empty string, where it would be null.
	QuotedEmpty bool

	strides []int32
}

// places returns where each row's span starts, with Spans seen as a list of bounds.
func (c *Cells) places() []int32 {
	if len(c.strides) < c.Rows || c.Rows > 1 && int(c.strides[1]) != 2*c.Stride {
		c.strides = column.Resize(c.strides, c.Rows)
		for row := range c.strides {
			c.strides[row] = int32(2 * c.Stride * row)
		}
	}
	return c.strides[:c.Rows]
}

func (c *Cells) at(row int) []byte {
	span := c.Spans[row*c.Stride]
	return c.Text[span.Start:span.End]
}

// keepsEmpty reports whether a cell is the empty string in a column that also has nulls.
func (p *Parser) keepsEmpty(cells *Cells, row int) bool {
	span := cells.Spans[row*cells.Stride]
	return cells.QuotedEmpty && p.valueType.Kind == column.KindString && !p.substitutes && span.Start == span.End && cells.Text[span.End] == '"'
}

// AppendCells is Append for many cells, and several times faster. It stops at
// the first bad one, and returns how many it added and how many of those were defaulted.
func (p *Parser) AppendCells(v *column.Vector, cells *Cells) (rows, defaulted int, err error) {
	for ; rows < cells.Rows; rows++ {
		added, substituted := p.appendUsual(v, cells, rows)
		if rows, defaulted = rows+added, defaulted+substituted; rows == cells.Rows {
			break
		}
		if p.keepsEmpty(cells, rows) {
			v.AppendText(nil)
			continue
		}
		wasBlank, err := p.Append(v, cells.at(rows))
		if err != nil {
			return rows, defaulted, err
		}
		if wasBlank {
			defaulted++
		}
	}
	return rows, defaulted, nil
}

// appendUsual adds cells from first on, for as long as a fast path takes them.
func (p *Parser) appendUsual(v *column.Vector, cells *Cells, first int) (added, defaulted int) {
	var empty int
	if p.valueType.Kind != column.KindString {
		added, empty = p.appendWords(v, cells, first)
	} else if first == 0 {
		added, empty = p.appendStrings(v, cells)
	}
	if p.substitutes {
		return added, empty
	}
	if empty > 0 && p.valueType.Nullable {
		p.markNulls(v, cells, first, added)
	}
	return added, 0
}

// markNulls makes nulls of the empty ones among the cells last added. Those are hard to predict, so it lists them with no branch.
func (p *Parser) markNulls(v *column.Vector, cells *Cells, first, added int) {
	shift := v.Len() - added - first
	for end := first + added; first < end; first += 64 {
		var empty uint64
		for i := range min(64, end-first) {
			span := cells.Spans[(first+i)*cells.Stride]
			empty |= (uint64(span.End-span.Start) - 1) >> 63 << (i & 63)
		}
		for ; empty != 0; empty &= empty - 1 {
			if row := first + bits.TrailingZeros64(empty); !p.keepsEmpty(cells, row) {
				v.Nulls.Add(row + shift)
			}
		}
	}
}

// appendStrings adds all the cells or, if any is not UTF-8 or takes a default, none.
func (p *Parser) appendStrings(v *column.Vector, cells *Cells) (added, empty int) {
	rows := v.Len()
	v.AppendStretches(cells.Text, unsafe.Slice((*uint32)(unsafe.Pointer(unsafe.SliceData(cells.Spans))), 2*len(cells.Spans)), cells.places())
	offsets := v.Offsets[rows:]
	if p.substitutes || p.valueType.Nullable {
		empty = countEmpty(offsets)
	}
	if empty > 0 && len(p.blank.Bytes) > 0 || !AllValid(v.Bytes, offsets) {
		v.Offsets, v.Bytes = v.Offsets[:rows+1], v.Bytes[:offsets[0]]
		return 0, 0
	}
	return cells.Rows, empty
}

func countEmpty(offsets []uint32) (empty int) {
	for i, end := range offsets[1:] {
		empty += int((uint64(end-offsets[i]) - 1) >> 63)
	}
	return empty
}

// AllValid reports whether each of the strings that lie end to end in text is UTF-8.
func AllValid(text []byte, offsets []uint32) bool {
	// A string that starts amid a character might complete its neighbour's last.
	return vectorutf8.Valid(text[offsets[0]:]) && !slices.ContainsFunc(offsets, func(start uint32) bool {
		return int(start) < len(text) && !utf8.RuneStart(text[start])
	})
}

// AppendShort is append, made faster for short texts by copying a fixed number
// of bytes. It may read text's spare capacity and overwrite into's.
func AppendShort(into, text []byte) []byte {
	const stride = 32
	length := len(into)
	if len(text) > stride || cap(text) < stride || cap(into)-length < stride {
		return append(into, text...)
	}
	chunk := [stride]byte(text[:stride])
	*(*[stride]byte)(into[length : length+stride]) = chunk
	return into[:length+len(text)]
}

// appendWords is appendUsual for the types that a vector keeps in Ints.
func (p *Parser) appendWords(v *column.Vector, cells *Cells, first int) (added, empty int) {
	kind, fixed := p.valueType.Kind, p.time.fixed
	if p.time.iso && first < cells.Rows {
		fixed = isoLayoutFor(view(cells.at(first)))
	}
	if kind == column.KindDatetime && (fixed == nil || v.Wide() || p.blank.Wide()) {
		return 0, 0
	}
	v.Ints = slices.Grow(v.Ints, cells.Rows-first)
	room := v.Ints[len(v.Ints):][:cells.Rows-first]
	// After a cell that the kernel leaves, it waits for the more cells, the less it has read.
	for ok, resume, wait := true, 0, 1; added < len(room); added++ {
		if added == resume {
			read := p.readRun(room[added:], cells, first+added, fixed)
			if added += read; added == len(room) {
				break
			}
			if wait *= 2; read > 0 {
				wait = 1
			}
			resume = added + wait
		}
		switch text := cells.at(first + added); {
		case len(text) == 0 && p.refusal != nil:
			ok = false
		case len(text) == 0:
			room[added] = p.blank.Ints[0]
			empty++
		case kind == column.KindDatetime:
			room[added], ok = fixed.parse(text)
		case kind == column.KindBool:
			room[added], ok = readBool(text)
		default:
			room[added], ok = p.readNumber(text)
		}
		if !ok {
			break
		}
	}
	v.Ints = v.Ints[:len(v.Ints)+added]
	return added, empty
}

func readBool(text []byte) (word int64, ok bool) {
	value, err := strconv.ParseBool(view(text))
	if value {
		word = 1
	}
	return word, err == nil
}
