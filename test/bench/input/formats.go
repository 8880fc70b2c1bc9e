package input

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// itemsAs returns what has DuckDB write the items to a file of that name.
func (c Cache) itemsAs(name string) func(folder string, rows int) error {
	return func(folder string, _ int) error {
		source, err := c.Get("orders-parquet")
		if err != nil {
			return err
		}
		return c.DuckDB(source, "COPY (FROM 'items.parquet') TO "+sqlString(filepath.Join(folder, name)))
	}
}

// The archive's members repeat one block of reviews, so that writing gigabytes costs only the disk.
const archiveMembers, blockReviews = 4, 10_000

// piece is some bytes of an archive, and how often they come in a row.
type piece struct {
	content []byte
	repeats int
}

// archiveWriter returns what writes reviews.tar, or reviews.tar.gz as a gzip member for each piece.
func archiveWriter(compressed bool) func(folder string, rows int) error {
	return func(folder string, rows int) error {
		path := filepath.Join(folder, "reviews.tar")
		if compressed {
			path += ".gz"
		}
		pieces, err := archivePieces(max(rows/archiveMembers/blockReviews, 1))
		if err != nil {
			return err
		}
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		return errors.Join(writePieces(file, pieces, compressed), file.Close())
	}
}

func writePieces(out io.Writer, pieces []piece, compressed bool) error {
	for _, each := range pieces {
		if compressed {
			var packed bytes.Buffer
			compressor := gzip.NewWriter(&packed)
			_, _ = compressor.Write(each.content) // A Buffer cannot fail.
			_ = compressor.Close()
			each.content = packed.Bytes()
		}
		for range each.repeats {
			if _, err := out.Write(each.content); err != nil {
				return err
			}
		}
	}
	return nil
}

// archivePieces returns members of so many blocks each, and one that states their totals.
func archivePieces(blocks int) (pieces []piece, err error) {
	const tarBlockBytes = 512
	add := func(name string, content piece) {
		var header bytes.Buffer
		size := len(content.content) * content.repeats
		err = errors.Join(err, tar.NewWriter(&header).WriteHeader(&tar.Header{Name: name, Size: int64(size), Mode: 0o644}))
		pieces = append(pieces, piece{header.Bytes(), 1}, content, piece{make([]byte, -size&(tarBlockBytes-1)), 1})
	}
	block, stars := reviewBlock()
	add("totals.json", piece{fmt.Appendf(nil, `{"reviews":%d,"stars":%d}`, archiveMembers*blocks*blockReviews, archiveMembers*blocks*stars), 1})
	for member := range archiveMembers {
		add(fmt.Sprintf("reviews/%d.ndjson", member), piece{block, blocks})
	}
	return append(pieces, piece{make([]byte, 2*tarBlockBytes), 1}), err
}

// reviewBlock returns lines of about 500 bytes, and the sum of their stars.
func reviewBlock() (block []byte, stars int) {
	random, vocabulary := seeded(itemSeed), words(seeded(vocabularySeed), 3000)
	for review := range blockReviews {
		start, given := len(block), 1+random.IntN(5)
		block = appendID(append(block, `{"user":{"id":"`...), customerSeed, random.IntN(blockReviews))
		block = appendTime(fmt.Appendf(block, `"},"stars":%d,"at":"`, given), purchased(review))
		for block = append(block, `","text":"`...); len(block)-start < 500; {
			block = append(append(block, pick(random, vocabulary)...), ' ')
		}
		block, stars = append(block, "\"}\n"...), stars+given
	}
	return block, stars
}
