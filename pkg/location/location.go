// Package location reads and writes files by URL: a local path, http(s), s3 or sftp.
//
// It guarantees that a reader sees one version of a file or an error, that a
// written file appears whole or not at all, and that no error holds a credential.
package location

import (
	"errors"
	"io"
)

var (
	// ErrChanged means that a file is no longer the version that was asked for.
	ErrChanged = errors.New("file changed while the run was reading it")
	// ErrUnavailable marks a failure that outlasted its retries but may still pass.
	ErrUnavailable = errors.New("location unavailable")
)

// Info describes one version of a file.
type Info struct {
	Size int64 `json:"size"`
	// Version is opaque, and differs whenever the content may differ.
	Version string `json:"version"`
	// Touched is when a local file's inode last changed, in nanoseconds, or 0. It shows an edit that
	// kept the Version, as "cp -p" can. A chmod moves it too, so it never makes a read fail.
	// For a Coarse file, a caller may set it to tell one reading from another.
	Touched int64 `json:"touched,omitempty,string"`
	// Coarse is set when an edit can keep the Version and nothing shows it, so that only reading the file tells.
	Coarse bool `json:"coarse,omitempty"`
	// Sequential is set when reading from the middle costs as much as reading
	// from the start, so that splitting the file gains nothing.
	Sequential bool `json:"sequential,omitempty"`
}

// Reader is an open file. ReadAt is safe for concurrent use.
type Reader interface {
	io.ReaderAt
	// Close returns ErrChanged if the file changed while it was open.
	Close() error
}

// Writer is a file being written.
type Writer interface {
	io.Writer
	// Commit makes the file complete and durable.
	Commit() error
	// Abort discards the file. After Commit it does nothing.
	Abort()
}
