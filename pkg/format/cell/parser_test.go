package cell

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/column"
)

const plainLayout = "2006-01-02 15:04:05"

var timeLayouts = []string{
	plainLayout, "2006-01-02", "20060102", "20060102150405", "02.01.2006 15.04.05", "01/02/2006 15:04",
	time.RFC3339, time.RFC3339Nano, naturalTimeLayout, "2006-01-02T15:04:05.000-07:00", "2006-01-02T15:04:05Z",
	"2006-01-02 15:04:05.000000", "2006-01-02 15:04:05.00", "2006-01-02 15:04:05,000", "2006-01-02 15:04:05 -0700",
	"Jan _2 2006 3:04PM", "15:04", "2006-002",
}

func nullable(t column.Type) column.Type {
	t.Nullable = true
	return t
}

func mustParser(t testing.TB, valueType column.Type, format, defaultValue string) *Parser {
	t.Helper()
	p, err := NewParser(valueType, format, defaultValue)
	require.NoError(t, err)
	return p
}

// cellsOf packs texts with nothing between them, so that reading too far shows.
func cellsOf(texts ...string) *Cells {
	cells := &Cells{Stride: 1, Rows: len(texts), Text: []byte(strings.Repeat("-9.9", 8))}
	for _, text := range texts {
		start := len(cells.Text)
		cells.Text = append(cells.Text, text...)
		cells.Spans = append(cells.Spans, Span{uint32(start), uint32(len(cells.Text))})
	}
	cells.Text = append(cells.Text, "99999999"...)
	return cells
}

// parse reads one cell through the fast paths, and checks that the general path agrees.
func parse(t testing.TB, p *Parser, text string) (*column.Vector, error) {
	fast, general := column.NewVector(p.Type()), column.NewVector(p.Type())
	_, _, fastErr := p.AppendCells(fast, cellsOf(text))
	_, err := p.Append(general, []byte(text))
	same := (err == nil) == (fastErr == nil) && fast.Len() == general.Len()
	if !same || err == nil && fast.Describe(0) != general.Describe(0) {
		t.Fatalf("%q as %s: the fast path gives %v, %v and the general one %v, %v", text, p.Type(), fast, fastErr, general, err)
	}
	return fast, err
}

func TestParse(t *testing.T) {
	for _, c := range []struct {
		valueType                 column.Type
		format, text, want, fault string
	}{
		{column.String, "", " a é ", `" a é "`, ""},
		{column.String, "", "caf\xe9", "", "not valid UTF-8"},
		{column.Bool, "", "T", "true", ""},
		{column.Bool, "", "0", "false", ""},
		{column.Bool, "", "yes", "", "not a bool"},
		{column.Int, "", "010", "10", ""},
		{column.Int, "", "-9223372036854775808", "-9223372036854775808", ""},
		{column.Int, "", "9223372036854775808", "", "out of range"},
		{column.Int, "", " 1", "", "spaces"},
		{column.Int, "", "1,234,567", "", "only with a format"},
		{column.Decimal(18), "%f", "0.123456789012345678", "0.123456789012345678", ""},
		{column.Int, "%d", "  12  ", "12", ""},
		{column.Int, "%d", "7.9", "", "no fraction"},
		{column.Int, "%d", "7.00", "7", ""},
		{column.Int, "%d", "7.000", "", "no fraction"},
		{column.Int, "%d", "1,234", "", "comma"},
		{column.Int, "%d", "-1,234,567", "-1234567", ""},
		{column.Int, "%d", "1 234", "", `format "%d"`},
		{column.Int, "%d", "1e3", "", "not a valid int"},
		{column.Int, "%d", "99999999999999999999", "", "out of range"},
		{column.Int, "%x", "10", "16", ""},
		{column.Int, "%05d", "00012", "12", ""},
		{column.Int, "%2d", "123", "", "not a valid int"},
		{column.Int, "%d kg", "12   kg", "12", ""},
		{column.Int, "", strings.Repeat("0", 5000), "", "at most 4096 bytes"},
		{column.Float, "", "-0", "-0", ""},
		{column.Float, "", "NaN", "NaN", ""},
		{column.Float, "", "1e999", "", "out of range"},
		{column.Float, "%f", "1,234.5", "1234.5", ""},
		{column.Float, "%f", "1,234", "", "comma"},
		{column.Float, "%f", "12,3O", "", "comma"},
		{column.Float, "%f", "1.234,5", "", "comma"},
		{column.Float, "%f", "0,234.5", "", "comma"},
		{column.Float, "%f", "1.5\n2", "", "not a valid float"},
		{column.Float, "$%f", "$ 1.5 ", "1.5", ""},
		{column.Float, "$%f", "1.5", "", `format "$%f"`},
		{column.Float, "%f%%", "12.5%", "12.5", ""},
		{column.Float, "%f%%", "12.5", "", "not a valid float"},
		{column.Decimal2, "", "1.005", "1.01", ""},
		{column.Decimal2, "%f", "-1.005", "-1.01", ""},
		{column.Decimal2, "%f", "1.00499999999999999999999", "1", ""},
		{column.Decimal2, "%f", "9999999999999999.99", "9999999999999999.99", ""},
		{column.Decimal2, "%f", "9999999999999999.995", "", "at most 18 digits"},
		{column.Decimal2, "", "1e99", "", "at most 18 digits"},
		{column.Decimal2, "%f", "1.5e2", "150", ""},
		{column.Decimal2, "$%f", "$1,234,567.895", "1234567.9", ""},
		{column.Decimal2, "%f", "NaN", "", "not a valid decimal2"},
		{column.Decimal2, "", "Inf", "", "not a valid decimal2"},
		{column.Decimal2, "", ".-5", "", "not a valid decimal2"},
		{column.Datetime, plainLayout, "2018-11-08 03:37:24 ", "2018-11-08T03:37:24Z", ""},
		{column.Datetime, plainLayout, "2018-11-08 03:37:24.1234", "2018-11-08T03:37:24.1234Z", ""},
		{column.Datetime, plainLayout, "1900-02-29 00:00:00", "", "day out of range"},
		{column.Datetime, plainLayout, "2018/11/08 03:37:24", "", `as "-"`},
		{column.Datetime, time.RFC3339, "2018-11-08T03:37:24-05:00", "2018-11-08T03:37:24-05:00", ""},
		{column.Datetime, "2006-01-02 MST", "2018-11-08 UTC", "2018-11-08T00:00:00Z", ""},
		{column.Datetime, "2006-01-02 MST", "2018-11-08 EST", "", `zone name "EST"`},
		{column.Datetime, "2006-01-02 MST", "2018-11-08 GMT+3", "", `zone name "GMT+3"`},
		{column.Datetime, "2006-01-02 -0700 MST", "2018-11-08 -0500 EST", "2018-11-08T00:00:00-05:00", ""},
	} {
		t.Run(fmt.Sprintf("%s %s %.30s", c.valueType, c.format, c.text), func(t *testing.T) {
			v, err := parse(t, mustParser(t, c.valueType, c.format, ""), c.text)
			if c.fault != "" {
				require.ErrorContains(t, err, c.fault)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, c.want, v.Describe(0))
		})
	}
}

func TestBlankCells(t *testing.T) {
	for _, c := range []struct {
		valueType                        column.Type
		format, defaultValue, text, want string
		defaulted                        int
	}{
		{column.String, "", "", "", `""`, 0},
		{column.String, "", " x", "", `" x"`, 1},
		{column.String, "", "x", " ", `" "`, 0},
		{nullable(column.String), "", "", "", "null", 0},
		{column.Int, "", "", " \t", "0", 1},
		{nullable(column.Int), "", "", " ", "null", 0},
		{nullable(column.Int), "", "4", "", "4", 1},
		{column.Bool, "", "true", "", "true", 1},
		{column.Decimal2, "$%f", "1.005", "", "1.01", 1},
		{column.Datetime, "02/01/2006", "", "", "0001-01-01T00:00:00Z", 1},
		{column.Datetime, "02/01/2006", "31/12/2020", " ", "2020-12-31T00:00:00Z", 1},
	} {
		v := column.NewVector(c.valueType)
		rows, defaulted, err := mustParser(t, c.valueType, c.format, c.defaultValue).AppendCells(v, cellsOf(c.text))
		require.NoError(t, err)
		assert.Equal(t, []any{1, c.defaulted, c.want}, []any{rows, defaulted, v.Describe(0)}, "%+v", c)
	}
}

func TestParserLoadErrors(t *testing.T) {
	for _, c := range []struct {
		valueType                  column.Type
		format, defaultValue, want string
	}{
		{column.String, "%s", "", "without a format"},
		{column.Bool, "%t", "", "without a format"},
		{column.Datetime, "", "", "needs a format"},
		{column.Datetime, "YYYY-MM-DD", "", "not a Go time layout"},
		{column.Datetime, "%Y-%m-%d", "", "not a Go time layout"},
		{column.Datetime, plainLayout, "2020-01-01", `default value "2020-01-01"`},
		{column.Int, "%f", "", "use %d"},
		{column.Int, "%d-%d", "", "use %d"},
		{column.Int, "%d0", "", "use %d"},
		{column.Int, "", "1.5", `default value "1.5"`},
		{column.Float, "%.2f", "", "use %f"},
		{column.Float, "$%f", "$1", `default value "$1"`},
		{column.Decimal2, "%s", "", "use %f"},
		{column.Decimal2, "money", "", "use %f"},
	} {
		_, err := NewParser(c.valueType, c.format, c.defaultValue)
		assert.ErrorContains(t, err, c.want, "%+v", c)
	}
}

func TestParseDefault(t *testing.T) {
	for _, c := range []struct {
		valueType  column.Type
		text, want string
	}{
		{column.String, " none ", `"none"`},
		{column.Int, " ", "0"},
		{nullable(column.Int), "", "null"},
		{column.Float, " 1.5", "1.5"},
		{column.Bool, "true", "true"},
		{column.Decimal2, "2.675", "2.68"},
		{column.Datetime, "", "0001-01-01T00:00:00Z"},
		{column.Datetime, "2021-03-04T05:06:07.008+01:00", "2021-03-04T05:06:07.008+01:00"},
	} {
		v, err := ParseDefault(c.valueType, c.text)
		require.NoError(t, err)
		assert.Equal(t, []any{1, c.want}, []any{v.Len(), v.Describe(0)})
	}
	_, err := ParseDefault(column.Datetime, "2021-03-04")
	assert.ErrorContains(t, err, "not a valid datetime")
}

func TestCharacterSplitBetweenCells(t *testing.T) {
	v := column.NewVector(column.String)
	rows, _, err := mustParser(t, column.String, "", "").AppendCells(v, cellsOf("ok", "\xc3", "\xa9"))
	require.ErrorIs(t, err, ErrNotUTF8)
	assert.Equal(t, []int{1, 1}, []int{rows, v.Len()})
}

func TestAllValidAgreesWithPackageUTF8(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	sound := []string{"a", "plain text", "é", "€", "\U0001f600", "\ud7ff", "\U0010ffff"}
	broken := []string{"\xc3", "\xa9", "\xe2\x82", "\xc0\x80", "\xe0\x80\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xf0\x9f\x98", "\xff"}
	for range 20_000 {
		v, want := column.NewVector(column.String), true
		for range 1 + random.IntN(12) {
			var text string
			for range random.IntN(8) {
				if random.IntN(30) == 0 {
					text += broken[random.IntN(len(broken))]
				} else {
					text += sound[random.IntN(len(sound))]
				}
			}
			v.AppendString(text)
			want = want && utf8.ValidString(text)
		}
		require.Equal(t, want, AllValid(v.Bytes, v.Offsets), "%q at %v", v.Bytes, v.Offsets)
	}
}

func TestHostZoneIsIgnored(t *testing.T) {
	defer func(local *time.Location) { time.Local = local }(time.Local)
	time.Local = time.FixedZone("EST", -5*3600)
	_, err := parse(t, mustParser(t, column.Datetime, "2006-01-02 MST", ""), "2020-01-01 EST")
	require.ErrorContains(t, err, "zone name")
	v, err := parse(t, mustParser(t, column.Datetime, time.RFC3339, ""), "2020-01-01T00:00:00-05:00")
	require.NoError(t, err)
	assert.Equal(t, "-0500", v.Time(0).Format("MST"))
}

func TestTimesTurnWideOnlyWhenTheyMust(t *testing.T) {
	p, v := mustParser(t, column.Datetime, time.RFC3339, ""), column.NewVector(column.Datetime)
	_, _, err := p.AppendCells(v, cellsOf("2020-01-01T00:00:00Z", "2020-01-01T00:00:00.5+00:00"))
	require.NoError(t, err)
	assert.False(t, v.Wide())
	_, _, err = p.AppendCells(v, cellsOf("2020-01-01T00:00:00+01:00", "2020-01-02T00:00:00Z"))
	require.NoError(t, err)
	require.Len(t, v.Times, 4)
	assert.Equal(t, "2020-01-02T00:00:00Z", v.Describe(3))
}

func randomNumber(random *rand.Rand) string {
	text := []byte([]string{"", "", "-", "+"}[random.IntN(4)])
	for range 1 + random.IntN(1+random.IntN(22)) {
		text = append(text, "01234567890599"[random.IntN(14)])
	}
	for range random.IntN(3) {
		text[random.IntN(len(text))] = "......../:-e\xae\xb0\xff"[random.IntN(15)]
	}
	return string(text)
}

// checkNumber compares each numeric type's reading of text with the libraries'.
func checkNumber(t testing.TB, parsers [3]*Parser, before, text, after string) {
	check := func(p *Parser, want int64, valid bool) {
		v, err := parse(t, p, before+text+after)
		if (err == nil) != valid || valid && v.Ints[0] != want {
			t.Fatalf("%q as %s: got %v, %v; want %v, valid %v", text, p.Type(), v.Ints, err, want, valid)
		}
	}
	if parsers[0].number.format == "" || !wholePattern.MatchString(text) {
		integer, err := strconv.ParseInt(text, 10, 64)
		check(parsers[0], integer, err == nil)
	}
	float, err := strconv.ParseFloat(text, 64)
	check(parsers[1], int64(math.Float64bits(float)), err == nil)
	if exact, exactErr := decimal.NewFromString(text); err == nil && exactErr == nil && len(text) < 30 &&
		-50 < exact.Exponent() && exact.Exponent() < 50 {
		units := exact.Round(2).Shift(2)
		check(parsers[2], units.IntPart(), units.Abs().LessThan(decimal.New(1, 18)))
	}
}

func numberParsers(t testing.TB, integer, other string) [3]*Parser {
	return [3]*Parser{
		mustParser(t, column.Int, integer, ""), mustParser(t, column.Float, other, ""), mustParser(t, column.Decimal2, other, ""),
	}
}

func TestNumbersAgreeWithLibraries(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	bare, verbs, decorated := numberParsers(t, "", ""), numberParsers(t, "%d", "%f"), numberParsers(t, "$%d%%", "$%f%%")
	for range 20000 {
		text := randomNumber(random)
		checkNumber(t, bare, "", text, "")
		checkNumber(t, verbs, "", text, "")
		checkNumber(t, verbs, " ", text, "")
		checkNumber(t, decorated, "$", text, "%")
	}
}

func randomTime(random *rand.Rand) time.Time {
	return time.UnixMilli(startOfYear0 + random.Int64N(startOfYear10000-startOfYear0)).UTC()
}

func checkTime(t testing.TB, p *Parser, text string) {
	want, wantErr := time.ParseInLocation(p.time.layout, text, time.UTC)
	v, err := parse(t, p, text)
	if strings.TrimSpace(text) == text && text != "" && len(text) <= maxValueBytes &&
		((err == nil) != (wantErr == nil) || err == nil && !v.Time(0).Equal(want)) {
		t.Fatalf("%q as %q: got %v, %v; want %v, %v", text, p.time.layout, v, err, want, wantErr)
	}
}

func TestTimesAgreeWithPackageTime(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, layout := range timeLayouts {
		p := mustParser(t, column.Datetime, layout, "")
		for range 4000 {
			text := []byte(randomTime(random).Format(layout))
			for range random.IntN(3) {
				text[random.IntN(len(text))] = "00112233456789:-/.+Z\xb1"[random.IntN(21)]
			}
			checkTime(t, p, string(text))
		}
	}
}

func TestCommonLayoutsAreFixed(t *testing.T) {
	for _, layout := range []string{plainLayout, "20060102", "02.01.2006", time.RFC3339, naturalTimeLayout} {
		assert.NotNil(t, compileFixedLayout(layout), layout)
	}
}

func TestCalendar(t *testing.T) {
	for days := uint32(0); days < 25*daysPer400Years; days += 1 + days/daysPer400Years {
		want := time.UnixMilli(startOfYear0 + int64(days)*millisecondsPerDay).UTC()
		year, month, day := dateOf(days)
		if !want.Equal(time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)) || int(day) != want.Day() ||
			daysSince1970(year, month, day)*millisecondsPerDay != want.UnixMilli() {
			t.Fatalf("%v: got %d-%d-%d", want, year, month, day)
		}
	}
}

func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"0", "-12.345", "1e3", "9007199254740993", ".5"} {
		f.Add(seed)
	}
	bare, verbs := numberParsers(f, "", ""), numberParsers(f, "%d", "$%f")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.TrimSpace(text) != "" && len(text) <= maxValueBytes {
			checkNumber(t, bare, "", text, "")
		}
		for _, p := range verbs {
			_, _ = parse(t, p, text)
		}
	})
}

func FuzzTime(f *testing.F) {
	for _, layout := range timeLayouts {
		f.Add(layout, probeTime.Format(layout))
	}
	f.Fuzz(func(t *testing.T, layout, text string) {
		if p, err := NewParser(column.Datetime, layout, ""); err == nil && !p.time.hasName {
			checkTime(t, p, text)
		}
	})
}
