//go:build !unix

package main

import "os"

// The benchmark needs a Unix to run. Elsewhere it only compiles.

func peakBytes(*os.ProcessState) int64 { return 0 }

func syncDisks() {}
