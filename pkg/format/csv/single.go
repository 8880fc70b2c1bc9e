package csv

import (
	"bytes"
	"errors"
)

var errNotSingle = errors.New("there is more than one record")

// CheckSingle says why a text that holds a record does not hold exactly one.
// Texts that pass can be joined by line feeds, and none will run into the next.
func CheckSingle(text []byte, separator byte) error {
	if bytes.IndexByte(text, '"') < 0 && bytes.IndexByte(text, '\n') < 0 {
		return nil
	}
	s := workspaces.Get().(*workspace)
	defer s.release()
	s.open(bytes.NewReader(text), int64(len(text)), separator, 0, int64(len(text)), usualReadSizes)
	_, _, err := s.splitWhole(0)
	if fault, is := errors.AsType[*Error](err); is {
		return fault.Cause
	}
	if err == nil && s.offset() < int64(len(text)) {
		return errNotSingle
	}
	return err
}
