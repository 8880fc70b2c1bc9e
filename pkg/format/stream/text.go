package stream

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const readBytes = 1 << 20

// Transform returns a file's content as a transformer gives it.
func Transform(file io.ReaderAt, size int64, transformer transform.Transformer) *File {
	return New(func() io.Reader {
		return transform.NewReader(bufio.NewReaderSize(io.NewSectionReader(file, 0, size), int(min(size, readBytes))), transformer)
	})
}

// Encoding returns the encoding that has a name of the WHATWG standard. For UTF-8 and for no name it is nil.
func Encoding(name string) (encoding.Encoding, error) {
	found, err := htmlindex.Get(name)
	switch {
	case name == "" || found == unicode.UTF8:
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("unknown encoding %q; some known ones are windows-1252, iso-8859-2, shift_jis and utf-16le", name)
	}
	return found, nil
}

// Decode returns a file's text in UTF-8, given its encoding or nil. A byte order
// mark overrides that. What does not decode becomes a byte that is not valid
// UTF-8 either, so that the format's reader reports it with its line.
func Decode(file io.ReaderAt, size int64, from encoding.Encoding) *File {
	if from == nil {
		from = encoding.Nop
	}
	return Transform(file, size, transform.Chain(unicode.BOMOverride(from.NewDecoder()), keepInvalid{}))
}

// keepInvalid undoes a decoder's use of the replacement character.
type keepInvalid struct{ transform.NopResetter }

func (keepInvalid) Transform(to, from []byte, _ bool) (written, read int, err error) {
	// A decoder passes on whole characters.
	if read = len(from); read > len(to) {
		for read, err = len(to), transform.ErrShortDst; read > 0 && !utf8.RuneStart(from[read]); {
			read--
		}
	}
	return copy(to, bytes.ReplaceAll(from[:read], []byte(string(utf8.RuneError)), []byte{0xff})), read, err
}
