package csv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/stream"
)

// readSizes bounds one read of the file. Reads are large up to the offset that
// is known to be wanted. Past it they start small, and grow with the distance.
type readSizes struct{ small, large int }

var usualReadSizes = readSizes{small: 64 << 10, large: 1 << 20}

// window is a moving view of a file, with the bytes that matter to CSV marked.
//
//	text:  | consumed | whole lines | part of a line | unescaped cells
//	       0          position      whole            filled
//
// A last line that lacks a line feed is given one, so whatever starts a scan
// before whole meets a line feed by then, and needs no other bound.
type window struct {
	file      io.ReaderAt
	size      int64
	wanted    int64
	sizes     readSizes
	separator byte

	text                    []byte
	origin                  int64 // The file offset of text[0].
	position, whole, filled int
	// addedFeed is whether the last line feed is not in the file.
	addedFeed bool
	// One bit per byte of text, set where a plain cell ends and where a quoted one might.
	plainStops, quotedStops []uint64
}

// offset returns the position in the file.
func (w *window) offset() int64 { return min(w.origin+int64(w.position), w.size) }

// exhausted reports whether the end of the file has been read.
func (w *window) exhausted() bool { return w.origin+int64(w.filled) >= w.size }

// pending returns the bytes that were read and not consumed.
func (w *window) pending() []byte { return w.text[w.position:w.filled] }

// slide drops what was consumed and reads on. It reads at least as much as it
// keeps, so that scanning a long record again each time is linear in all.
func (w *window) slide() error {
	kept := copy(w.text, w.pending())
	w.origin += int64(w.position)
	w.position, w.whole, w.filled = 0, 0, kept

	from := w.origin + int64(kept)
	length := min(max(w.wanted-from, from-w.wanted)+int64(w.sizes.small), int64(w.sizes.large))
	length = min(max(length, int64(min(kept, MaxRecordBytes+len("\r\n")-kept))), w.size-from)
	const slack = 1 + 64 // For an added line feed, and to mark whole words.
	if needed := kept + int(length) + slack; needed > cap(w.text) {
		w.text = slices.Grow(w.text[:kept], needed-kept)
	}
	w.text = w.text[:kept+int(length)]
	read, err := w.file.ReadAt(w.text[kept:], from)
	if w.size == stream.UnknownSize && errors.Is(err, io.EOF) {
		w.text, length, w.size = w.text[:kept+read], int64(read), from+int64(read)
	}
	if read < int(length) {
		if err == nil || errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		return fmt.Errorf("reading at byte %d of %d: %w", from+int64(read), w.size, err)
	}
	if from+length == w.size && !bytes.HasSuffix(w.text, []byte{'\n'}) {
		w.text, w.addedFeed = append(w.text, '\n'), true
	}
	w.filled, w.whole = len(w.text), bytes.LastIndexByte(w.text, '\n')+1

	words := (w.whole + 63) / 64
	w.plainStops, w.quotedStops = column.Resize(w.plainStops, words), column.Resize(w.quotedStops, words)
	mark(w.text[:64*words], w.separator, w.plainStops, w.quotedStops)
	return nil
}
