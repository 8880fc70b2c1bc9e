package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/zeebo/xxh3"

	"github.com/runnel-etl/runnel/pkg/format/compress"
)

// output is a file that every contender writes to out/.
type output struct {
	File string
	// Sorted says that the order of its lines matters.
	Sorted bool
}

// digest stands for the lines of a file, so that files of any size compare in little memory.
type digest struct {
	lines int
	sum   uint64
}

// digestLines adds up the lines' hashes, seeded by position if order matters.
// Every byte counts, except the carriage return of the first CRLF: Runnel ends
// only the header so, and a sorted baseline has its header among the rows.
func digestLines(text io.Reader, sorted bool) (d digest, err error) {
	reader := bufio.NewReaderSize(text, 1<<20)
	for sawHeader := false; err == nil; d.lines++ {
		var line []byte
		if line, err = reader.ReadBytes('\n'); len(line) == 0 {
			break
		}
		if !sawHeader && bytes.HasSuffix(line, []byte("\r\n")) {
			line, sawHeader = append(line[:len(line)-2], '\n'), true
		}
		var seed uint64
		if sorted {
			seed = uint64(d.lines)
		}
		d.sum += xxh3.HashSeed(line, seed)
	}
	if errors.Is(err, io.EOF) {
		return d, nil
	}
	return d, err
}

// digestFile reads text as it is, or decompressed, and Parquet and NDJSON as DuckDB prints it.
func (b *bench) digestFile(ctx context.Context, path string, sorted bool) (digest, error) {
	if suffix := filepath.Ext(path); suffix == ".parquet" || suffix == ".ndjson" {
		if err := b.installPeers(); err != nil {
			return digest{}, err
		}
		if _, err := execute(b.command(ctx, b.work, b.duck("csv", path, path+".csv")...)); err != nil {
			return digest{}, err
		}
		path += ".csv"
	}
	file, err := os.Open(path)
	if err != nil {
		return digest{}, err
	}
	defer file.Close()
	if _, codec := compress.Cut(path); codec != "" {
		content := compress.NewReader(codec, file)
		defer content.Close()
		return digestLines(content, sorted)
	}
	return digestLines(file, sorted)
}

// compare checks the outputs in a subfolder. The first that it is shown become
// the reference, and move to expected/ to be looked at after a mismatch.
func (t *trial) compare(author, subfolder string) error {
	found, expected := filepath.Join(t.folder, subfolder), filepath.Join(t.folder, "expected")
	for i, o := range t.Outputs {
		path := filepath.Join(found, o.File)
		d, err := t.digest(path, o.Sorted)
		switch {
		case err != nil:
			return err
		case d.lines < 2:
			return fmt.Errorf("%s has no rows", path)
		case t.reference == "":
			t.expected = append(t.expected, d)
		case d != t.expected[i]:
			return fmt.Errorf("%s (%d lines) differs from %s (%d lines, from %s)",
				path, d.lines, filepath.Join(expected, o.File), t.expected[i].lines, t.reference)
		}
	}
	if t.reference != "" {
		return nil
	}
	if t.reference = author; found == expected {
		return nil
	}
	return os.Rename(found, expected)
}
