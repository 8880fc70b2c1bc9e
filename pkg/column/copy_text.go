package column

import "unsafe"

// shortText is the length up to which a value is copied by one fixed-size
// move, overshooting into room that the next value overwrites.
const shortText = 32

// AppendStretches adds, for each of places, the string from bounds[place] up to bounds[place+1] of text.
// It may read text's spare capacity.
func (v *Vector) AppendStretches(text []byte, bounds []uint32, places []int32) {
	var ends []uint32
	v.Offsets, ends = extend(v.Offsets, len(places))
	if cap(text) < 2*shortText { // As in a small dictionary, where no value could be copied quickly.
		var padded [3 * shortText]byte
		text = padded[:copy(padded[:], text)]
	}
	to := v.Bytes
	for measured := false; ; {
		var done int
		if to, done = appendShortStretches(to, ends, text, bounds, places); done == len(places) {
			break
		}
		ends, places = ends[done:], places[done:]
		value := text[bounds[places[0]]:bounds[places[0]+1]]
		if !measured && cap(to)-len(to) < len(value)+shortText {
			to, measured = growForStretches(to, bounds, places), true
			continue
		}
		to = append(to, value...)
		ends[0], ends, places = uint32(len(to)), ends[1:], places[1:]
	}
	if len(to) > MaxVectorBytes {
		panic(tooMuchText)
	}
	v.Bytes = to
}

const tooMuchText = "column: more than 2 GiB of text in one vector"

func growForStretches(to []byte, bounds []uint32, places []int32) []byte {
	total := 0
	for _, place := range places {
		total += int(bounds[place+1] - bounds[place])
	}
	if len(to)+total > MaxVectorBytes {
		panic(tooMuchText)
	}
	return Grow(to, total+shortText)
}

// appendShortStretches stops at the first value that is long, or too near the end of either slice's capacity.
func appendShortStretches(to []byte, ends []uint32, text []byte, bounds []uint32, places []int32) (longer []byte, done int) {
	const longest = 8 * shortText
	into, from := unsafe.Pointer(unsafe.SliceData(to)), unsafe.Pointer(unsafe.SliceData(text))
	at, lastAt, lastEnd := len(to), cap(to)-shortText, cap(text)-shortText
	ends = ends[:len(places)]
	for i, place := range places {
		end, start := int(bounds[int(place)+1]), int(bounds[place])
		length := end - start
		if uint(length) > longest || end > lastEnd || at+length > lastAt {
			return to[:at], i
		}
		for moved := 0; ; moved += shortText {
			value := *(*[shortText]byte)(unsafe.Add(from, start+moved))
			*(*[shortText]byte)(unsafe.Add(into, at+moved)) = value
			if length-moved <= shortText {
				break
			}
		}
		at += length
		ends[i] = uint32(at)
	}
	return to[:at], len(places)
}
