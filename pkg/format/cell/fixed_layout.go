package cell

import (
	"encoding/binary"
	"slices"
	"strings"
	"time"
)

// The parts of a fixed layout.
const (
	partYear = iota
	partMonth
	partDay
	partHour
	partMinute
	partSecond
	partMillisecond
	partCount
)

var (
	partTokens = []string{"2006", "01", "02", "15", "04", "05"}
	// zoneTokens pairs each numeric zone with the way it shows UTC.
	zoneTokens = [][2]string{{"Z07:00", "Z"}, {"Z0700", "Z"}, {"-07:00", "+00:00"}, {"-0700", "+0000"}}
)

// fixedLayout reads and writes UTC times in a layout of fixed-width numbers, without package time.
type fixedLayout struct {
	// template is the text of any time, with 0 for each digit that varies.
	template []byte
	// at is where each part starts, or -1.
	at    [partCount]int
	words []templateWord
	// window is nil unless a kernel can read the layout.
	window *layoutWindow
}

// templateWord is eight bytes of a template, with a mask of those that never vary.
type templateWord struct {
	at            int
	text, literal uint64
}

// compileFixedLayout returns nil unless the layout has a whole date and only fixed-width numbers.
func compileFixedLayout(layout string) *fixedLayout {
	f := &fixedLayout{at: [partCount]int{-1, -1, -1, -1, -1, -1, -1}}
	for rest := layout; rest != ""; {
		taken := f.addToken(rest)
		if taken == 0 {
			return nil
		}
		rest = rest[taken:]
	}
	if slices.Contains(f.at[:partHour], -1) {
		return nil
	}
	f.splitTemplate()
	// Package time has the last word on what the layout means.
	text := probeTime.Format(layout)
	want, err := time.ParseInLocation(layout, text, time.UTC)
	got, ok := f.parse([]byte(text))
	if err != nil || !ok || got != want.UnixMilli() || string(f.append(nil, probeTime.UnixMilli())) != text {
		return nil
	}
	f.window = f.newWindow()
	return f
}

// addToken adds the start of a layout to the template, and returns its length, or 0 if it is not fixed.
func (f *fixedLayout) addToken(layout string) int {
	for part, token := range partTokens {
		if strings.HasPrefix(layout, token) && f.at[part] < 0 {
			f.at[part] = len(f.template)
			f.template = append(f.template, "0000"[:len(token)]...)
			return len(token)
		}
	}
	for _, zone := range zoneTokens {
		if layout == zone[0] {
			f.template = append(f.template, zone[1]...)
			return len(layout)
		}
	}
	length := 1
	if strings.HasPrefix(layout, ".000") && f.at[partMillisecond] < 0 {
		f.at[partMillisecond] = len(f.template) + 1
		length = len(layout) - len(strings.TrimLeft(layout[1:], "0"))
	} else if !strings.ContainsAny(layout[:1], " -/:.,TZ") {
		return 0
	}
	f.template = append(f.template, layout[:length]...)
	return length
}

func (f *fixedLayout) splitTemplate() {
	literal := slices.Repeat([]byte{0xff}, len(f.template))
	for part, width := range [partCount]int{4, 2, 2, 2, 2, 2, 3} {
		if at := f.at[part]; at >= 0 {
			clear(literal[at : at+width])
		}
	}
	for at := 0; at < len(f.template); at += 8 {
		at := min(at, len(f.template)-8)
		f.words = append(f.words,
			templateWord{at, binary.LittleEndian.Uint64(f.template[at:]), binary.LittleEndian.Uint64(literal[at:])})
	}
}

func (f *fixedLayout) parse(text []byte) (milliseconds int64, ok bool) {
	if len(text) != len(f.template) {
		return 0, false
	}
	var wrong uint64
	for _, word := range f.words {
		difference := binary.LittleEndian.Uint64(text[word.at:]) ^ word.text
		wrong |= difference&word.literal | overNine(difference)
	}
	year := 100*readPair(text, f.at[partYear]) + readPair(text, f.at[partYear]+2)
	month, day := readPair(text, f.at[partMonth]), readPair(text, f.at[partDay])
	hour, minute, second := readPair(text, f.at[partHour]), readPair(text, f.at[partMinute]), readPair(text, f.at[partSecond])
	if wrong != 0 || month-1 >= 12 || hour >= 24 || minute >= 60 || second >= 60 {
		return 0, false
	}
	if day-1 >= uint32(monthLengths[month-1]) && (month != 2 || day != 29 || !isLeap(year)) {
		return 0, false
	}
	milliseconds = daysSince1970(year, month, day)*millisecondsPerDay + int64(hour*3600+minute*60+second)*1000
	if at := f.at[partMillisecond]; at >= 0 {
		milliseconds += int64(10*readPair(text, at) + uint32(text[at+2]&15))
	}
	return milliseconds, true
}

// append adds a time from the years 0 to 9999.
func (f *fixedLayout) append(text []byte, milliseconds int64) []byte {
	text = append(text, f.template...)
	added := text[len(text)-len(f.template):]
	elapsed := uint64(milliseconds - startOfYear0)
	year, month, day := dateOf(uint32(elapsed / millisecondsPerDay))
	clock := uint32(elapsed % millisecondsPerDay)
	writePair(added, f.at[partYear], year/100)
	writePair(added, f.at[partYear]+2, year%100)
	writePair(added, f.at[partMonth], month)
	writePair(added, f.at[partDay], day)
	writePair(added, f.at[partHour], clock/3600_000)
	writePair(added, f.at[partMinute], clock/60_000%60)
	writePair(added, f.at[partSecond], clock/1000%60)
	if at := f.at[partMillisecond]; at >= 0 {
		writePair(added, at, clock%1000/10)
		added[at+2] = '0' + byte(clock%10)
	}
	return text
}

func readPair(text []byte, at int) uint32 {
	if at < 0 {
		return 0
	}
	return uint32(text[at]&15)*10 + uint32(text[at+1]&15)
}

func writePair(text []byte, at int, value uint32) {
	if at >= 0 {
		text[at], text[at+1] = '0'+byte(value/10), '0'+byte(value%10)
	}
}
