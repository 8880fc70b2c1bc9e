package local

import (
	"syscall"

	"golang.org/x/sys/windows"
)

func diskIsFull(errno syscall.Errno) bool {
	return errno == windows.ERROR_DISK_FULL || errno == windows.ERROR_HANDLE_DISK_FULL
}

// syncFolder does nothing: Windows cannot sync a folder, and NTFS journals names.
func syncFolder(string) error { return nil }
