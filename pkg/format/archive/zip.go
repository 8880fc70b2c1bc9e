package archive

import (
	"archive/zip"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/runnel-etl/runnel/pkg/format/compress"
)

// zipCodecs has the methods that can be read, by their numbers.
var zipCodecs = map[uint16]compress.Codec{zip.Store: "", zip.Deflate: compress.Deflate, 93: compress.Zstd}

// Zipped is what a zip's directory says of a member, so that each reader need not go through that again.
type Zipped struct {
	Codec    compress.Codec `json:"codec,omitempty"`
	Size     int64          `json:"size"`
	Checksum uint32         `json:"checksum"`
}

func listZip(file io.ReaderAt, size int64, selection *selection) (members []Member, err error) {
	const encrypted = 1
	directory, err := zip.NewReader(file, size)
	if errors.Is(err, zip.ErrFormat) || errors.Is(err, io.EOF) {
		return nil, damaged(err)
	} else if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, err
	}
	for _, entry := range directory.File {
		name := tidy(entry.Name)
		if entry.Mode().IsDir() || !selection.wants(name) {
			continue
		}
		codec, known := zipCodecs[entry.Method]
		offset, err := entry.DataOffset()
		switch {
		case entry.Flags&encrypted != 0:
			err = errors.New("it is encrypted")
		case !entry.Mode().IsRegular():
			err = errors.New("it is a link; leave it out of the pattern")
		case !selection.isNew(entry.Name):
			err = errTwice
		case !known:
			err = fmt.Errorf("it is compressed by method %d; only deflate and zstd can be read", entry.Method)
		}
		if err != nil {
			return nil, fmt.Errorf("member %q: %w", name, err)
		}
		members = append(members, Member{
			Name: name, Offset: offset, Stored: int64(entry.CompressedSize64),
			Zip: &Zipped{Codec: codec, Size: int64(entry.UncompressedSize64), Checksum: entry.CRC32},
		})
	}
	return members, selection.verdict()
}

// Open returns a member's content, given the bytes that are stored. It ends in an error unless its size and checksum are right.
func (z *Zipped) Open(stored io.Reader) io.ReadCloser {
	if z.Codec == "" || z.Size == 0 {
		return &verified{ReadCloser: io.NopCloser(io.LimitReader(stored, z.Size)), wanted: z}
	}
	return &verified{ReadCloser: compress.NewReader(z.Codec, stored), wanted: z}
}

type verified struct {
	io.ReadCloser
	wanted   *Zipped
	size     int64
	checksum uint32
}

func (v *verified) Read(into []byte) (int, error) {
	count, err := v.ReadCloser.Read(into)
	v.size, v.checksum = v.size+int64(count), crc32.Update(v.checksum, crc32.IEEETable, into[:count])
	if v.size > v.wanted.Size || errors.Is(err, io.EOF) && (v.size < v.wanted.Size || v.checksum != v.wanted.Checksum) {
		return 0, damaged(errors.New("the member does not match its checksum"))
	}
	return count, err
}
