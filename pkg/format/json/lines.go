package json

import "bytes"

// Lines returns text as a file in which each line is a record, whatever its start looks like.
func Lines(text []byte) *File {
	return &File{text: bytes.NewReader(text), size: int64(len(text)), lined: true, lineEnd: '\n'}
}

// Blank reports whether a line is one that a reader passes over.
func Blank(line []byte) bool {
	return len(line) == 0 || line[0] != '{' && len(bytes.TrimLeft(line, padding)) == 0
}
