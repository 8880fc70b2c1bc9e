//go:build !amd64

package encoding

func packMostHex([]byte, []byte, *[16]byte) int { return 0 }

func unpackMostHex([]byte, []byte, *[16]byte) int { return 0 }
