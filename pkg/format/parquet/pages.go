package parquet

import (
	"fmt"
	"hash/crc32"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"github.com/runnel-etl/runnel/pkg/column"
)

const (
	maxPageBytes   = 1 << 30
	maxHeaderBytes = 16 << 20
)

// pageSource cuts a column chunk into pages, reading ahead in large pieces.
type pageSource struct {
	file io.ReaderAt
	// window is what was read and not yet used. The chunk goes on from offset up to end.
	window      []byte
	offset, end int64
	readAhead   int
	buffer      []byte
}

// next returns a page's header and its bytes as stored, which are lent until the next call.
func (s *pageSource) next(header *format.PageHeader) ([]byte, error) {
	if err := s.readHeader(header); err != nil {
		return nil, err
	}
	size, fullSize := int(header.CompressedPageSize), int(header.UncompressedPageSize)
	switch {
	case size < 0 || fullSize < 0 || int64(size) > s.left():
		return nil, damaged("a page runs past the end of its column")
	case max(size, fullSize) > maxPageBytes:
		return nil, fmt.Errorf("a page has %d bytes, and the limit is %d", max(size, fullSize), maxPageBytes)
	}
	if err := s.fill(size); err != nil {
		return nil, err
	}
	page := s.window[:size]
	s.window = s.window[size:]
	if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(page) {
		return nil, damaged("a page does not match its checksum")
	}
	return page, nil
}

func (s *pageSource) left() int64 { return int64(len(s.window)) + s.end - s.offset }

// readHeader tries on more and more bytes, since nothing says how long a header is.
func (s *pageSource) readHeader(header *format.PageHeader) error {
	if s.left() == 0 {
		return damaged("the pages end before the last row")
	}
	for size := 1 << 10; ; size *= 4 {
		if err := s.fill(size); err != nil {
			return err
		}
		*header = format.PageHeader{}
		used, err := decodeThrift(s.window, header)
		if err == nil {
			s.window = s.window[used:]
			return nil
		}
		if s.offset == s.end || size >= maxHeaderBytes {
			return damaged("a page header: %.200v", err)
		}
	}
}

// fill makes the window hold size bytes, or all that the chunk has left.
func (s *pageSource) fill(size int) error {
	kept := len(s.window)
	if kept >= size || s.offset == s.end {
		return nil
	}
	const nextHeader = 4 << 10
	added := min(int64(max(size+nextHeader, s.readAhead)-kept), s.end-s.offset)
	s.buffer = column.Resize(s.buffer, kept+int(added))
	copy(s.buffer, s.window)
	s.window, s.offset = s.buffer, s.offset+added
	return readAt(s.file, s.buffer[kept:], s.offset-added)
}
