package local

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteBack lets the disk work while the writer computes, so that little
// is left for SyncBundle. It is only a hint: SyncBundle reports any failure.
func startWriteBack(file *os.File, offset, length int64) {
	// Only whole stretches are written: each call has a cost, and the next blob would wait for a page that it shares.
	const stretch = 1 << 20
	start, end := offset/stretch*stretch, (offset+length)/stretch*stretch
	if end > start {
		_ = unix.SyncFileRange(int(file.Fd()), start, end-start, unix.SYNC_FILE_RANGE_WRITE)
	}
}
