package archive

import (
	"archive/tar"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/runnel-etl/runnel/pkg/format/compress"
)

const tarBlockBytes = 512

// Walker goes through the wanted members of a tar in order. Reading it gives the current one.
type Walker struct {
	*tar.Reader
	source    *watched
	selection *selection
	closer    io.Closer
}

// Walk starts on a compressed tar.
func (k Kind) Walk(file io.ReaderAt, size int64, pattern string) *Walker {
	content := compress.NewReader(k.codec, io.NewSectionReader(file, 0, size))
	source := &watched{Reader: content}
	return &Walker{Reader: tar.NewReader(source), source: source, selection: &selection{pattern: pattern}, closer: content}
}

// Close ends the walk.
func (w *Walker) Close() error { return w.closer.Close() }

// Next returns the next member's name, or io.EOF once the whole archive has proved sound and some member has matched.
func (w *Walker) Next() (string, error) {
	header, err := w.next()
	if err != nil {
		return "", err
	}
	return tidy(header.Name), nil
}

// Read implements io.Reader.
func (w *Walker) Read(into []byte) (int, error) {
	count, err := w.Reader.Read(into)
	if errors.Is(err, io.ErrUnexpectedEOF) && w.source.failure == nil {
		err = damaged(err)
	}
	return count, err
}

func (w *Walker) next() (*tar.Header, error) {
	for {
		header, err := w.Reader.Next()
		switch {
		case w.source.failure != nil:
			return nil, w.source.failure
		case errors.Is(err, io.EOF):
			return nil, w.finish()
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return nil, damaged(err)
		case header.Typeflag == tar.TypeDir || header.Typeflag == tar.TypeXGlobalHeader || !w.selection.wants(tidy(header.Name)):
		case header.Typeflag == tar.TypeLink || header.Typeflag == tar.TypeSymlink:
			return nil, fmt.Errorf("member %q is a link to %q; leave it out of the pattern, or make the archive with --dereference --hard-dereference", tidy(header.Name), header.Linkname)
		case !w.selection.isNew(header.Name):
			return nil, fmt.Errorf("member %q: %w", tidy(header.Name), errTwice)
		default:
			return header, nil
		}
	}
}

// finish checks that the archive has its end mark and nothing more. Reading on also brings a compressor's checksum.
func (w *Walker) finish() error {
	if w.source.ended {
		return damaged(errors.New("it has no end mark"))
	}
	for rest := make([]byte, 32*tarBlockBytes); ; {
		count, err := w.source.Read(rest)
		switch {
		case len(bytes.Trim(rest[:count], "\x00")) > 0:
			return damaged(errors.New("there is more after its end mark"))
		case errors.Is(err, io.EOF):
			return cmp.Or(w.selection.verdict(), io.EOF)
		case err != nil:
			return err
		}
	}
}

func listTar(file io.ReaderAt, size int64, selection *selection) (members []Member, err error) {
	section := io.NewSectionReader(file, 0, size)
	source := &watched{Reader: section}
	w := &Walker{Reader: tar.NewReader(struct {
		io.Reader
		io.Seeker
	}{source, section}), source: source, selection: selection}
	for {
		header, err := w.next()
		if errors.Is(err, io.EOF) {
			return members, nil
		} else if err != nil {
			return nil, err
		}
		if isSparse(header) {
			return nil, fmt.Errorf("member %q is stored with holes; make the archive without --sparse", tidy(header.Name))
		}
		offset, _ := section.Seek(0, io.SeekCurrent)
		members = append(members, Member{Name: tidy(header.Name), Offset: offset, Stored: header.Size})
	}
}

func isSparse(header *tar.Header) bool {
	for key := range header.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return true
		}
	}
	return header.Typeflag == tar.TypeGNUSparse
}

// watched remembers what package tar does not pass on.
type watched struct {
	io.Reader
	// ended is whether a read found nothing left.
	ended   bool
	failure error
}

func (c *watched) Read(into []byte) (int, error) {
	count, err := c.Reader.Read(into)
	if errors.Is(err, io.EOF) {
		c.ended = c.ended || count == 0 && len(into) > 0
	} else if err != nil {
		c.failure = err
	}
	return count, err
}
