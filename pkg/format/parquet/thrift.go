package parquet

import (
	"errors"
	"runtime"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// decodeThrift reads a structure from the start of data and returns its size. The result refers to data.
func decodeThrift(data []byte, into any) (int, error) {
	reader := &guardedReader{bytesReader: new(thrift.CompactProtocol).NewReaderFromBytes(data).(bytesReader), size: len(data)}
	err := thrift.NewDecoder(reader).Decode(into)
	return reader.BytesRead(), err
}

func encodeThrift(value any) ([]byte, error) {
	return thrift.Marshal(new(thrift.CompactProtocol), value)
}

// bytesReader includes Discard, which the decoder looks for when it skips a field.
type bytesReader interface {
	thrift.BytesReader
	Discard(count int) (int, error)
}

// guardedReader stops the decoder, which recurses into unknown fields without
// limit, before it overflows the stack and so ends the process. The decoder does
// not say when it leaves a list, so the depth is read from the stack now and then.
type guardedReader struct {
	bytesReader
	size, steps int
}

func (r *guardedReader) step(items int32, err error) error {
	const interval, mostFrames = 1024, 4096
	if r.steps++; r.steps%interval == 0 && runtime.Callers(mostFrames, make([]uintptr, 1)) > 0 {
		return errors.New("it is nested too deeply")
	}
	if int(items) > r.size-r.BytesRead() {
		return errors.New("a list runs past its end")
	}
	return err
}

func (r *guardedReader) ReadField() (thrift.Field, error) {
	field, err := r.bytesReader.ReadField()
	return field, r.step(0, err)
}

func (r *guardedReader) ReadList() (thrift.List, error) {
	list, err := r.bytesReader.ReadList()
	return list, r.step(list.Size, err)
}

func (r *guardedReader) ReadSet() (thrift.Set, error) {
	set, err := r.bytesReader.ReadSet()
	return set, r.step(set.Size, err)
}

func (r *guardedReader) ReadMap() (thrift.Map, error) {
	entries, err := r.bytesReader.ReadMap()
	return entries, r.step(entries.Size, err)
}
