package xlsx

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/nfp"

	"github.com/runnel-etl/runnel/pkg/column"
)

// Kind says what a cell holds.
type Kind uint8

// The kinds of cell.
const (
	Blank Kind = iota
	Text
	Number
	// Bool is "true" or "false".
	Bool
	// Time is a date, a date with a time, or a time of day, in ISO 8601.
	Time
	// Fault is a cell that has no value to read. Its text says why.
	Fault
)

// Cell is one cell of a row.
type Cell struct {
	// Column counts from 0.
	Column int
	Kind   Kind
	// Text is the value. That of a number is as the file spells it; see Digits.
	Text string
}

// exactDigits is how many digits survive a double, and all that Excel keeps of what is typed.
const exactDigits = 15

// Digits returns a number without the noise of binary fractions: 0.1+0.2 is 0.3,
// and 1.005 is not a hair below that. No digit within so many places is taken for noise.
func (c Cell) Digits(places int) string {
	switch exponent := strings.ContainsAny(c.Text, "eE"); {
	case !exponent && !strings.Contains(c.Text, "."):
		return c.Text
	case !exponent && len(c.Text) <= exactDigits && c.Text[0] != '.':
		return strings.TrimSuffix(strings.TrimRight(c.Text, "0"), ".")
	}
	value, err := strconv.ParseFloat(c.Text, 64)
	// A huge number may have lost its last digits, so it is not spelled out as if it had them.
	if size := math.Abs(value); err != nil || size >= 1e15 || size != 0 && size < 1e-20 {
		return c.Text
	}
	shortest := strconv.FormatFloat(value, 'f', -1, 64)
	whole, fraction, _ := strings.Cut(strings.TrimLeft(shortest, "-0"), ".")
	if len(fraction) <= places || len(whole)+places >= exactDigits {
		return shortest
	}
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'e', exactDigits-1, 64), 64)
	return strconv.FormatFloat(value, 'f', -1, 64)
}

// numberStyle is what a cell's format says about the meaning of its number.
type numberStyle struct {
	date, clock bool
	// width is set for a code with leading zeros, whose format is such as 00000.
	width int
}

func builtinStyle(id int) numberStyle {
	switch {
	case id == 22:
		return numberStyle{date: true, clock: true}
	case 18 <= id && id <= 21, id == 32, id == 33, id == 45, id == 47:
		return numberStyle{clock: true}
	case 14 <= id && id <= 17, 27 <= id && id <= 36, 50 <= id && id <= 58, 71 <= id && id <= 74, id == 81:
		return numberStyle{date: true}
	}
	return numberStyle{}
}

func customStyle(code string) (style numberStyle) {
	if strings.Trim(code, "0") == "" {
		return numberStyle{width: len(code)}
	}
	parser, month := nfp.NumberFormatParser(), false
	for _, section := range parser.Parse(code) {
		for _, token := range section.Items {
			switch letters := strings.ToLower(token.TValue); {
			case token.TType == nfp.TokenTypeElapsedDateTimes, token.TType == nfp.TokenTypeHashPlaceHolder:
				return numberStyle{} // A duration is a number of days.
			case token.TType != nfp.TokenTypeDateTimes:
			case strings.ContainsAny(letters, "yd"):
				style.date = true
			case strings.ContainsAny(letters, "hs"):
				style.clock = true
			default:
				month = month || strings.HasPrefix(letters, "mm")
			}
		}
	}
	style.date = style.date || month && !style.clock
	return style
}

func (w *Workbook) readStyles(name string) error {
	if w.parts[partKey(name)] == nil {
		return nil
	}
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Custom []format `xml:"numFmts>numFmt"`
		Cells  []format `xml:"cellXfs>xf"`
	}
	err := w.decodePart(name, &styles)
	custom := map[int]numberStyle{}
	for _, each := range styles.Custom {
		const longestCode = 1024
		custom[each.ID] = customStyle(each.Code[:min(len(each.Code), longestCode)])
	}
	for _, each := range styles.Cells {
		style, found := custom[each.ID]
		if !found {
			style = builtinStyle(each.ID)
		}
		w.styles = append(w.styles, style)
	}
	return err
}

// Serial numbers count days. These are those of 1970-01-01 in each system, and of some days in that of 1900.
const (
	unixSerial1900, unixSerial1904 = 25569, 24107
	// phantomSerial is 1900-02-29, which Excel counts though there was no such day.
	phantomSerial = 60
	endSerial     = 2958466
)

// number returns a numeric cell as its style means it.
func (w *Workbook) number(text string, style numberStyle) (Kind, string) {
	if !style.date && !style.clock {
		if len(text) < style.width && strings.Trim(text, "0123456789") == "" {
			text = strings.Repeat("0", style.width-len(text)) + text
		}
		return Number, text
	}
	serial, err := strconv.ParseFloat(text, 64)
	epoch, layout := int64(unixSerial1900), "2006-01-02T15:04:05.999"
	switch {
	case err != nil || !(0 <= serial && serial < endSerial), !w.in1904 && style.date && (serial < 1 || int(serial) == phantomSerial):
		return Fault, "it is formatted as a date, but " + text + " stands for none"
	case serial < 1 && !style.date:
		layout = "15:04:05.999"
	case w.in1904:
		epoch = unixSerial1904
	case serial < phantomSerial:
		epoch--
	}
	milliseconds := int64(math.Round(serial*float64(column.DayMilliseconds))) - epoch*column.DayMilliseconds
	if milliseconds%column.DayMilliseconds == 0 && !style.clock {
		layout = time.DateOnly
	}
	return Time, time.UnixMilli(milliseconds).UTC().Format(layout)
}

// Reference returns a cell's name, such as B7, given its column from 0 and its row from 1.
func Reference(position, row int) string { return columnLetters(position) + strconv.Itoa(row) }

func columnLetters(position int) (letters string) {
	for ; position >= 0; position = position/26 - 1 {
		letters = string(rune('A'+position%26)) + letters
	}
	return letters
}

// parseReference is the inverse of Reference. Its position is out of range if the name is.
func parseReference(name string) (position, row int) {
	for ; name != "" && 'A' <= name[0]&^' ' && name[0]&^' ' <= 'Z' && position <= MaxColumns; name = name[1:] {
		position = 26*position + int(name[0]&^' '-'A') + 1
	}
	row, _ = strconv.Atoi(name)
	return position - 1, row
}
