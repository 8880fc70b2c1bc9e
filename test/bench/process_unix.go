//go:build unix

package main

import (
	"os"
	"runtime"
	"syscall"
)

func peakBytes(state *os.ProcessState) int64 {
	peak := int64(state.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // It is narrower on 32-bit systems.
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}

// syncDisks writes out dirty pages, so that no run pays for the one before.
func syncDisks() { syscall.Sync() }
