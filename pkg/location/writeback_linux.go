package location

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteBack is only a hint: the sync on Commit reports any failure. It also frees the pages that
// have reached the disk by now, so that a large output does not push the run's tables out of the cache.
func startWriteBack(file *os.File, offset, length int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE)
	const lag = 4 * writeBackBytes
	if start, end := max(offset-2*lag, 0), offset-lag; end > start {
		_ = unix.Fadvise(int(file.Fd()), start, end-start, unix.FADV_DONTNEED)
	}
}
