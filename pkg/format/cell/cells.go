package cell

import (
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/runnel-etl/runnel/pkg/column"
)

// Span is where a cell lies in a text: from Start up to End.
type Span struct{ Start, End uint32 }

// Cells is one column of a block of records. Row i is Spans[i*Stride] of Text.
type Cells struct {
	Text   []byte
	Spans  []Span
	Stride int
	Rows   int
}

func (c *Cells) at(row int) []byte {
	span := c.Spans[row*c.Stride]
	return c.Text[span.Start:span.End]
}

// AppendCells is Append for many cells, and several times faster. It stops at
// the first bad one, and returns how many it added and how many of those were defaulted.
func (p *Parser) AppendCells(v *column.Vector, cells *Cells) (rows, defaulted int, err error) {
	isString := p.valueType.Kind == column.KindString
	if isString {
		rows, defaulted = p.appendStrings(v, cells)
	}
	for ; rows < cells.Rows; rows++ {
		if !isString && !v.Wide() {
			if rows = p.appendUsual(v, cells, rows); rows == cells.Rows {
				break
			}
		}
		substituted, err := p.Append(v, cells.at(rows))
		if err != nil {
			return rows, defaulted, err
		}
		if substituted {
			defaulted++
		}
	}
	return rows, defaulted, nil
}

// appendStrings adds all the cells or, if any is not UTF-8, none.
func (p *Parser) appendStrings(v *column.Vector, cells *Cells) (rows, defaulted int) {
	fill := p.blank.Text(0)
	firstRow, firstByte := v.Len(), len(v.Bytes)
	offsets := slices.Grow(v.Offsets, cells.Rows)[:len(v.Offsets)+cells.Rows]
	added, joined := offsets[len(v.Offsets):], v.Bytes
	text, spans, stride := cells.Text, cells.Spans, cells.Stride
	for row := range added {
		span := spans[row*stride]
		switch {
		case span.Start == span.End:
			if p.substitutes {
				joined = append(joined, fill...)
				defaulted++
			}
		case !utf8.RuneStart(text[span.Start]): // It might complete its neighbour's last character.
			return 0, 0
		default:
			joined = AppendShort(joined, text[span.Start:span.End])
		}
		added[row] = uint32(len(joined))
	}
	if !utf8.Valid(joined[firstByte:]) {
		return 0, 0
	}
	v.Offsets, v.Bytes = offsets, joined
	if p.blank.Nulls.Has(0) {
		for row := firstRow; row < v.Len(); row++ {
			if offsets[row] == offsets[row+1] {
				v.Nulls.Add(row)
			}
		}
	}
	return cells.Rows, defaulted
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

// appendUsual adds cells from row on while a fast path takes them, and returns the row it stopped at.
func (p *Parser) appendUsual(v *column.Vector, cells *Cells, row int) int {
	v.Ints = slices.Grow(v.Ints, cells.Rows-row)
	room := v.Ints[len(v.Ints):][:cells.Rows-row]
	var added int
	switch p.valueType.Kind {
	case column.KindBool:
		added = fillBools(room, cells, row)
	case column.KindDatetime:
		added = p.time.fixed.fill(room, cells, row)
	default:
		added = p.fillNumbers(room, cells, row)
	}
	v.Ints = v.Ints[:len(v.Ints)+added]
	return row + added
}

func fillBools(room []int64, cells *Cells, first int) int {
	for i := range room {
		text := cells.at(first + i)
		if len(text) == 0 {
			return i
		}
		value, err := strconv.ParseBool(view(text))
		if err != nil {
			return i
		}
		room[i] = 0
		if value {
			room[i] = 1
		}
	}
	return len(room)
}

func (p *Parser) fillNumbers(room []int64, cells *Cells, first int) int {
	kind, scale, decorated := p.valueType.Kind, p.valueType.Scale, p.number.decorated
	for i := range room {
		text := cells.at(first + i)
		if decorated {
			text = p.number.strip(text)
		}
		if len(text) == 0 {
			return i
		}
		var negative int64
		if text[0] == '-' {
			negative = 1
		}
		digits, places, ok := readDigits(text[negative:])
		if !ok {
			return i
		}
		switch kind {
		case column.KindInt:
			room[i], ok = (digits^-negative)+negative, places == 0
		case column.KindFloat:
			// Both operands are exact, so the quotient is correctly rounded.
			value := float64(digits) / float64(column.PowersOfTen[places])
			room[i], ok = int64(math.Float64bits(value))|negative<<63, digits <= 1<<53
		default:
			if places != scale {
				digits, ok = column.Rescale(digits, places, scale)
			}
			room[i] = (digits ^ -negative) + negative
		}
		if !ok {
			return i
		}
	}
	return len(room)
}
