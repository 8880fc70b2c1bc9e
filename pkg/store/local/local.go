// Package local keeps a store in a directory, which several processes on one
// host may share:
//
//	store.db        records, decisions and heartbeats (SQLite, with a write-ahead log)
//	data/BUNDLE     a bundle's blobs, each at its offset
//	index/BUNDLE
//
// A decision is on disk before anyone can read it. Records and heartbeats reach
// the disk with the next decision or checkpoint: a power cut may lose the last
// of them, which costs only repeated work.
package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/runnel-etl/runnel/pkg/store"
)

const databaseFile = "store.db"

var classFolders = [...]string{store.Data: "data", store.Index: "index"}

// Store is a store.Store in a directory.
type Store struct {
	bundleFiles
	*database
}

// Open opens the store in a directory. If there is none, it makes one or,
// without create, returns store.ErrNotCreated and leaves the disk untouched.
func Open(ctx context.Context, directory string, create bool) (*Store, error) {
	opened, err := open(ctx, directory, create)
	if err != nil {
		return nil, fmt.Errorf("store %s: %w", directory, classify(err))
	}
	return opened, nil
}

func open(ctx context.Context, directory string, create bool) (*Store, error) {
	directory, err := filepath.Abs(directory)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(directory, databaseFile)
	if create {
		for _, folder := range classFolders {
			if err := os.MkdirAll(filepath.Join(directory, folder), 0o700); err != nil {
				return nil, err
			}
		}
	} else if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, store.ErrNotCreated
	} else if err != nil {
		return nil, err
	}
	db, err := openDatabase(ctx, path, create)
	if err != nil {
		return nil, err
	}
	return &Store{bundleFiles: bundleFiles{directory}, database: db}, nil
}
