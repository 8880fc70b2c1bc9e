package dataset

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"slices"
)

// Spans is a list of part numbers, in which each unbroken series takes one entry.
type Spans []span

type span struct{ first, count int }

// push may change the list in place.
func (s Spans) push(number int) Spans {
	if last := len(s) - 1; last >= 0 && s[last].first+s[last].count == number {
		s[last].count++
		return s
	}
	return append(s, span{number, 1})
}

// Count returns the number of parts.
func (s Spans) Count() (count int) {
	for _, each := range s {
		count += each.count
	}
	return count
}

func (s Spans) has(number int) bool {
	return slices.ContainsFunc(s, func(each span) bool { return each.first <= number && number < each.first+each.count })
}

// above returns, in the list's order, its numbers above a bound.
func (s Spans) above(bound int) (numbers []int) {
	for _, each := range s {
		for number := max(each.first, bound+1); number < each.first+each.count; number++ {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// MarshalText packs each span into a few bytes, so that a record holds over ten thousand.
func (s Spans) MarshalText() ([]byte, error) {
	var packed []byte
	previous := 0
	for _, each := range s {
		packed = binary.AppendVarint(binary.AppendVarint(packed, int64(each.first-previous)), int64(each.count))
		previous = each.first
	}
	return base64.RawStdEncoding.AppendEncode(nil, packed), nil
}

// UnmarshalText reads what MarshalText wrote.
func (s *Spans) UnmarshalText(text []byte) error {
	packed, err := base64.RawStdEncoding.AppendDecode(nil, text)
	for first := 0; err == nil && len(packed) > 0; {
		step, stepBytes := binary.Varint(packed)
		count, countBytes := binary.Varint(packed[max(stepBytes, 0):])
		if stepBytes <= 0 || countBytes <= 0 {
			return errors.New("malformed list of parts")
		}
		first += int(step)
		*s, packed = append(*s, span{first, int(count)}), packed[stepBytes+countBytes:]
	}
	return err
}
