// Package ballast keeps a small heap from being collected all the time. Being never touched, it takes no memory.
// It imports nothing, and so is in place before the libraries start up.
package ballast

// Bytes is never used.
var Bytes = make([]byte, 80<<20)
