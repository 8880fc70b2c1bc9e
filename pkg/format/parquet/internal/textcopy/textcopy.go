// Package textcopy packs many short strings faster than copy does. A short one
// takes a single fixed-size move, whose excess the next string overwrites.
package textcopy

import "slices"

// Short is the size of that move.
const Short = 32

// Room lengthens text so that Copy can add size bytes. The caller cuts it back afterwards.
func Room(text []byte, size int) []byte {
	return slices.Grow(text, size+Short)[:len(text)+size+Short]
}

// Copy puts from[start:end] at to[at:], and may spoil the Short bytes after it.
func Copy(to []byte, at int, from []byte, start, end int) {
	if end-start > Short || start+Short > len(from) {
		copy(to[at:], from[start:end])
		return
	}
	value := [Short]byte(from[start : start+Short])
	*(*[Short]byte)(to[at : at+Short]) = value
}
