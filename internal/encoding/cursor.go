package encoding

import (
	"encoding/binary"
	"unsafe"
)

// cursor reads through encoded bytes. Once a read fails, every later one gives
// zeros, so that a decoder checks for failure only where it matters.
type cursor struct {
	data   []byte
	failed bool
}

func (c *cursor) fail() { c.data, c.failed = nil, true }

func (c *cursor) take(length int) []byte {
	if length > len(c.data) {
		c.fail()
		return nil
	}
	taken := c.data[:length]
	c.data = c.data[length:]
	return taken
}

// count reads a number from 0 to limit.
func (c *cursor) count(limit int) int {
	value, length := binary.Uvarint(c.data)
	if length <= 0 || value > uint64(limit) {
		c.fail()
		return 0
	}
	c.take(length)
	return int(value)
}

func (c *cursor) signed() int64 {
	value, length := binary.Varint(c.data)
	if length <= 0 {
		c.fail()
		return 0
	}
	c.take(length)
	return value
}

const lengthBytes = 4

// sized reads what appendSized wrote.
func (c *cursor) sized() []byte {
	length := c.take(lengthBytes)
	if c.failed {
		return nil
	}
	return c.take(int(binary.LittleEndian.Uint32(length)))
}

// appendSized appends whatever write appends, after its length in four bytes.
func appendSized(data []byte, write func([]byte) []byte) []byte {
	start := len(data)
	data = write(append(data, 0, 0, 0, 0))
	binary.LittleEndian.PutUint32(data[start:], uint32(len(data)-start-lengthBytes))
	return data
}

// Bytes returns the memory of a slice of words. Runnel runs on little-endian processors only.
func Bytes[S ~[]T, T int64 | uint64 | uint32](words S) []byte {
	var word T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), len(words)*int(unsafe.Sizeof(word)))
}
