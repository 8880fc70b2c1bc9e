package local

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteBack lets the disk work while the writer computes, so that little
// is left for SyncBundle. It is only a hint: SyncBundle reports any failure.
func startWriteBack(file *os.File, offset, length int64) {
	// The last page is left out. The next blob shares it, and would wait for its write.
	page := int64(os.Getpagesize())
	start, end := offset/page*page, (offset+length)/page*page
	if end > start {
		_ = unix.SyncFileRange(int(file.Fd()), start, end-start, unix.SYNC_FILE_RANGE_WRITE)
	}
}
