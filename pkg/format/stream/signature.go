package stream

import (
	"bytes"
	"errors"
	"strings"
)

var signatures = []struct{ prefix, description string }{
	{"\xff\xfe\x00\x00", "in UTF-32; save it as UTF-8"},
	{"\x00\x00\xfe\xff", "in UTF-32; save it as UTF-8"},
	{"\xff\xfe", "in UTF-16; save it as UTF-8"},
	{"\xfe\xff", "in UTF-16; save it as UTF-8"},
	{"\x1f\x8b", "compressed with gzip; end its name with .gz"},
	{"\x28\xb5\x2f\xfd", "compressed with zstd; end its name with .zst"},
	{"\xfd7zXZ\x00", "compressed with xz; unpack it first"},
	{"PK\x03\x04", "a zip archive or an Excel workbook, not {}"},
	{"\xd0\xcf\x11\xe0", "an Excel workbook, not {}"},
	{"PAR1\x15", "Parquet, not {}"},
}

// ForeignFormat says what a file is in place of the wanted format, if its first bytes show that it is not text in UTF-8.
func ForeignFormat(start []byte, wanted string) error {
	for _, signature := range signatures {
		if bytes.HasPrefix(start, []byte(signature.prefix)) {
			return errors.New("the file is " + strings.ReplaceAll(signature.description, "{}", wanted))
		}
	}
	if len(start) >= 4 && (start[0] == 0) == (start[2] == 0) && (start[1] == 0) == (start[3] == 0) &&
		(start[0] == 0) != (start[1] == 0) {
		return errors.New("every other byte is zero, so the file seems to be in UTF-16; save it as UTF-8, or set encoding to utf-16le or utf-16be")
	}
	return nil
}

// MarkedUTF16 reports whether a file starts with the byte order mark of UTF-16.
func MarkedUTF16(start []byte) bool {
	return bytes.HasPrefix(start, []byte("\xfe\xff")) || bytes.HasPrefix(start, []byte("\xff\xfe")) && !bytes.HasPrefix(start[2:], []byte{0, 0})
}
