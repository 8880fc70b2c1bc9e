package local

import (
	"errors"
	"fmt"
	"syscall"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/runnel-etl/runnel/pkg/store"
)

// classify marks the failures that pass once space is freed or another process lets go.
func classify(err error) error {
	if mayPass(err) {
		return fmt.Errorf("%w: %w", store.ErrUnavailable, err)
	}
	return err
}

func mayPass(err error) bool {
	var errno syscall.Errno
	if errors.As(err, &errno) {
		return diskIsFull(errno) || errno == syscall.EMFILE || errno == syscall.ENFILE
	}
	code := sqliteCode(err)
	// A full disk can also show when the log's shared index needs to grow.
	return isBusy(err) || code == sqlite3.SQLITE_FULL || code == sqlite3.SQLITE_IOERR_SHMSIZE
}

func isBusy(err error) bool {
	const primaryCode = 0xff
	return sqliteCode(err)&primaryCode == sqlite3.SQLITE_BUSY
}

func sqliteCode(err error) int {
	var failure *sqlite.Error
	if errors.As(err, &failure) {
		return failure.Code()
	}
	return sqlite3.SQLITE_OK
}
