package encoding

import "golang.org/x/sys/cpu"

// packMostHex does appendHex's work on as many characters as it can take 32 at a time, and returns how many.
// It stops short of any that is not in the alphabet.
func packMostHex(packed, text []byte, alphabet *[16]byte) int {
	if !cpu.X86.HasAVX2 || len(text) < 32 {
		return 0
	}
	return packHexAVX2(&packed[0], &text[0], len(text)&^31, alphabet)
}

// unpackMostHex undoes packMostHex, and returns how many characters it wrote.
func unpackMostHex(text, packed []byte, alphabet *[16]byte) int {
	count := min(len(text), 2*len(packed)) &^ 31
	if !cpu.X86.HasAVX2 || count == 0 {
		return 0
	}
	unpackHexAVX2(&text[0], &packed[0], count, alphabet)
	return count
}

//go:noescape
func packHexAVX2(packed, text *byte, count int, alphabet *[16]byte) int

//go:noescape
func unpackHexAVX2(text, packed *byte, count int, alphabet *[16]byte)
