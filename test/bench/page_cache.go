package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"
)

// cacheInputs reads a workload's inputs until that stops getting faster, so that every
// contender, at every size, finds them in the page cache if they fit.
func cacheInputs(folder string) error {
	paths, err := filepath.Glob(filepath.Join(folder, "in", "*"))
	const worthRepeating = time.Second
	for last := time.Duration(0); err == nil; {
		start := time.Now()
		for _, path := range paths {
			err = errors.Join(err, readThrough(path))
		}
		took := time.Since(start)
		if took < worthRepeating || last > 0 && took > last*3/4 {
			break
		}
		last = took
	}
	return err
}

func readThrough(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || info.IsDir() {
		return err
	}
	for buffer := make([]byte, 128<<10); err == nil; {
		_, err = file.Read(buffer)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
