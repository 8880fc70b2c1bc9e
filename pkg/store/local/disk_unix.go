//go:build !windows

package local

import (
	"os"
	"syscall"
)

func diskIsFull(errno syscall.Errno) bool {
	return errno == syscall.ENOSPC || errno == syscall.EDQUOT
}

// syncFolder makes the names of new files durable.
func syncFolder(path string) error { return syncPath(path, os.O_RDONLY) }
