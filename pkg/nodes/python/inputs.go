package python

import (
	"bytes"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/runnel-etl/runnel/internal/encoding"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/nodes/python/internal/marshal"
	"github.com/shopspring/decimal"
)

// timeText is how a datetime or a date looks to Python, in both directions.
type timeText struct {
	layout    string
	formatter *cell.Formatter
	parser    *cell.Parser
	misshapen error
}

func newTimeText(t column.Type, layout string) *timeText {
	example := time.Date(2021, time.March, 4, 5, 6, 7, 0, time.UTC).Format(layout)
	return &timeText{
		layout: layout, formatter: must(cell.NewFormatter(t, layout)), parser: must(cell.NewParser(t, layout, "")),
		misshapen: fmt.Errorf("but a %s must look like %s", t, example),
	}
}

var (
	datetimeText = newTimeText(column.Datetime, "2006-01-02T15:04:05.000-07:00")
	dateText     = newTimeText(column.Date, time.DateOnly)
)

func timeTextOf(t column.Type) *timeText {
	if t.DateOnly {
		return dateText
	}
	return datetimeText
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var errInexactDecimal = errors.New("a float cannot hold all the digits of this decimal; make it a string in an earlier node")

// encoder writes stored columns in the forms that worker.py's unpack reads.
type encoder struct{ joined []byte }

func appendForm(request []byte, form string) []byte {
	return marshal.AppendString(marshal.AppendList(request, 2), form)
}

func (e *encoder) appendColumn(request []byte, v *column.Vector) ([]byte, error) {
	if len(v.Nulls) > 0 {
		request = marshal.AppendList(appendForm(request, "nullable"), 2)
		request = marshal.AppendBytes(request, encoding.Bytes(v.Nulls))
	}
	switch v.Type.Kind {
	case column.KindInt:
		return appendWords(appendForm(request, "q"), v.Ints), nil
	case column.KindFloat:
		return appendWords(appendForm(request, "d"), v.Ints), nil
	case column.KindBool:
		request = marshal.AppendList(appendForm(request, "list"), len(v.Ints))
		for _, bit := range v.Ints {
			request = marshal.AppendBool(request, bit != 0)
		}
		return request, nil
	case column.KindDecimal:
		return appendDecimals(request, v)
	case column.KindDatetime:
		e.joined = e.joined[:0]
		formatter := timeTextOf(v.Type).formatter
		for row := range v.Len() {
			e.joined = append(formatter.Append(e.joined, v, row), 0)
		}
		return e.appendJoined(request), nil
	default:
		return e.appendStrings(request, v)
	}
}

// appendWords adds numbers in this machine's byte order, which is the worker's too.
func appendWords(request []byte, words []int64) []byte {
	return marshal.AppendBytes(request, encoding.Bytes(words))
}

// appendJoined adds texts that each end in a NUL, for Python to split in one call.
func (e *encoder) appendJoined(request []byte) []byte {
	return marshal.AppendString(appendForm(request, "joined"), unsafe.String(unsafe.SliceData(e.joined), len(e.joined)-1))
}

func (e *encoder) appendStrings(request []byte, v *column.Vector) ([]byte, error) {
	e.joined = e.joined[:0]
	for row := range v.Len() {
		e.joined = append(append(e.joined, v.Text(row)...), 0)
	}
	if bytes.Count(e.joined, []byte{0}) == v.Len() && utf8.Valid(e.joined) {
		return e.appendJoined(request), nil
	}
	request = marshal.AppendList(appendForm(request, "list"), v.Len())
	for row := range v.Len() {
		if !utf8.Valid(v.Text(row)) {
			return nil, &column.RowError{Row: row, Err: errors.New("the text is not valid UTF-8")}
		}
		request = marshal.AppendString(request, v.View(row))
	}
	return request, nil
}

// appendDecimals adds an int for each whole value, and for any other the float whose shortest text it is.
func appendDecimals(request []byte, v *column.Vector) ([]byte, error) {
	const alwaysExact = 1e15 // A float tells apart any decimals of 15 digits.
	request = marshal.AppendList(appendForm(request, "list"), len(v.Ints))
	one := column.PowersOfTen[v.Type.Scale]
	for row, units := range v.Ints {
		switch {
		case units%one == 0:
			request = marshal.AppendInt(request, units/one)
		case -alwaysExact < units && units < alwaysExact:
			request = marshal.AppendFloat(request, float64(units)/float64(one))
		default:
			nearest := v.Decimal(row).InexactFloat64()
			if !decimal.NewFromFloat(nearest).Equal(v.Decimal(row)) {
				return nil, &column.RowError{Row: row, Err: errInexactDecimal}
			}
			request = marshal.AppendFloat(request, nearest)
		}
	}
	return request, nil
}
