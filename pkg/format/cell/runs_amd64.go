package cell

import (
	"golang.org/x/sys/cpu"

	"github.com/runnel-etl/runnel/pkg/column"
)

var hasKernels = cpu.X86.HasAVX2 && cpu.X86.HasBMI1

// readRun reads cells from first on for as long as they are numbers or times of the commonest
// shapes, and returns how many. It gives what readNumber or fixed.parse would, which judge all others.
func (p *Parser) readRun(into []int64, cells *Cells, first int, fixed *fixedLayout) int {
	if !hasKernels || len(into) == 0 || len(cells.Text) < timeWindow {
		return 0
	}
	spans := cells.Spans[first*cells.Stride : (first+len(into)-1)*cells.Stride+1]
	switch kind := p.valueType.Kind; {
	case kind == column.KindDatetime && fixed.window != nil:
		return readTimesAVX2(into, cells.Text, &spans[0], cells.Stride, fixed.window)
	case kind == column.KindDatetime || kind == column.KindBool || p.number.decorated:
		return 0
	default:
		return readNumbersAVX2(into, cells.Text, &spans[0], cells.Stride, p.mark, p.valueType.Scale, kind == column.KindFloat, numberWindows)
	}
}

// numberTables serves a kernel that holds a number's last 16 characters. A mark's position is 16 if there is none.
type numberTables struct {
	// keep, from a length on, masks that many last bytes.
	keep [32]byte
	// closing moves the digits before a mark over it.
	closing [17][16]byte
	// places counts the digits after a mark. For a mark that ends the text it is more than any type allows.
	places [17]uint8
	powers [column.MaxDigits + 1]int64
}

var numberWindows = func() *numberTables {
	t := &numberTables{powers: column.PowersOfTen}
	for at := range 16 {
		t.keep[16+at], t.places[at], t.closing[16][at] = 0xff, uint8(15-at), byte(at)
		for mark := range 16 {
			if t.closing[mark][at] = byte(at); at <= mark {
				t.closing[mark][at]-- // Before the first byte, this selects a zero.
			}
		}
	}
	t.places[15] = 0xff
	return t
}()

// daysIntoYear holds, at 32*month+day, the days since 1 March plus one. It has 0 for what not every year has.
var daysIntoYear = func() (days [13 * 32]uint16) { //nolint:unused // The assembly reads it.
	for month, length := range monthLengths {
		for day := range int(length) {
			days[32*(month+1)+day+1] = uint16(daysSinceMarch[month]) + uint16(day) + 1
		}
	}
	return days
}()

//go:noescape
func readNumbersAVX2(into []int64, text []byte, spans *Span, stride int, mark, scale uint8, float bool, tables *numberTables) int

//go:noescape
func readTimesAVX2(into []int64, text []byte, spans *Span, stride int, window *layoutWindow) int
