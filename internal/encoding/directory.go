package encoding

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"
)

// A directory says where the columns of some consecutive blocks are, so that a few can be fetched and checked alone.
//
//	entry    a block's rows and column count, then each column's length and checksum

// AppendEntry appends a block's entry to a directory.
func AppendEntry(directory, block []byte) []byte {
	in := cursor{data: block}
	directory = binary.AppendUvarint(directory, uint64(in.count(MaxRows)))
	columns := in.count(len(block))
	directory = binary.AppendUvarint(directory, uint64(columns))
	for range columns {
		rest := in.data
		sized := rest[:lengthBytes+len(in.sized())]
		directory = binary.AppendUvarint(directory, uint64(len(sized)))
		directory = binary.LittleEndian.AppendUint64(directory, xxh3.Hash(sized))
	}
	return directory
}

// Selection is the blocks of a directory with only some of their columns.
type Selection struct {
	// Blocks is what ReadBlock takes, once every gap is filled.
	Blocks []byte
	Gaps   []Gap
	checks []check
}

// Gap is a part of Selection.Blocks that must be fetched, from that far into the stored blocks.
type Gap struct {
	From int
	Into []byte
}

type check struct {
	column   []byte
	checksum uint64
}

// Select lays out the wanted columns in memory, which must be as long as the stored blocks.
func Select(directory []byte, wanted []bool, memory []byte) (*Selection, error) {
	s, in := &Selection{Blocks: memory[:0]}, cursor{data: directory}
	for from := 0; len(in.data) > 0; from += blockPadding {
		start, rows, columns := len(s.Blocks), in.count(MaxRows), in.count(len(wanted))
		s.Blocks = binary.AppendUvarint(binary.AppendUvarint(s.Blocks, uint64(rows)), uint64(columns))
		from += len(s.Blocks) - start
		for _, want := range wanted[:columns] {
			length, checksum := in.count(max(len(memory)-from, 0)), in.take(8)
			if in.failed || length < lengthBytes {
				return nil, ErrMalformed
			}
			if want {
				s.add(from, length, binary.LittleEndian.Uint64(checksum))
			} else {
				s.Blocks = append(s.Blocks, make([]byte, lengthBytes)...)
			}
			from += length
		}
		if s.Blocks = append(s.Blocks, make([]byte, blockPadding)...); in.failed || from+blockPadding > len(memory) {
			return nil, ErrMalformed
		}
	}
	return s, nil
}

func (s *Selection) add(from, length int, checksum uint64) {
	s.Blocks = s.Blocks[:len(s.Blocks)+length]
	column := s.Blocks[len(s.Blocks)-length:]
	s.checks = append(s.checks, check{column, checksum})
	if last := len(s.Gaps) - 1; last >= 0 && s.Gaps[last].From+len(s.Gaps[last].Into) == from {
		s.Gaps[last].Into = s.Gaps[last].Into[:len(s.Gaps[last].Into)+length]
	} else {
		s.Gaps = append(s.Gaps, Gap{from, column})
	}
}

// Intact reports whether the gaps now hold the bytes that were written.
func (s *Selection) Intact() bool {
	for _, c := range s.checks {
		if xxh3.Hash(c.column) != c.checksum {
			return false
		}
	}
	return true
}
