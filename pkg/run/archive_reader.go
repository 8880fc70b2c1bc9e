package run

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/zeebo/xxh3"
)

// ErrDamagedArchive marks a file that is not a whole archive of a run.
var ErrDamagedArchive = errors.New("the archive is damaged, cut short, or not one of Runnel's")

// tarTrailerBytes is the zeros that end a tar file. Package tar does not insist on them.
const tarTrailerBytes = 1024

// archiveReader reads the entries in the one order that they can have. It only ever compares their names.
type archiveReader struct {
	source *countingReader
	tar    *tar.Reader
	sums   sums
	buffer bytes.Buffer
}

type countingReader struct {
	io.Reader
	bytes int64
}

func (r *countingReader) Read(into []byte) (int, error) {
	count, err := r.Reader.Read(into)
	r.bytes += int64(count)
	return count, err
}

func newArchiveReader(from io.Reader) *archiveReader {
	source := &countingReader{Reader: from}
	return &archiveReader{source: source, tar: tar.NewReader(source)}
}

func damaged(format string, arguments ...any) error {
	return fmt.Errorf("%w: %w", ErrDamagedArchive, fmt.Errorf(format, arguments...))
}

// next returns an entry's bytes, until the next call. Memory follows the bytes that come, not those announced.
func (a *archiveReader) next(name string, limit int) ([]byte, error) {
	entry, err := a.tar.Next()
	switch {
	case err != nil:
		return nil, damaged("looking for %s: %w", name, err)
	case entry.Name != name || entry.Typeflag != tar.TypeReg:
		return nil, damaged("expected the file %s, and found %.100q", name, entry.Name)
	case entry.Size > int64(limit):
		return nil, damaged("%s has more than %d bytes", name, limit)
	}
	a.buffer.Reset()
	if _, err := a.buffer.ReadFrom(a.tar); err != nil {
		return nil, damaged("reading %s: %w", name, err)
	}
	a.sums.add(name, a.buffer.Bytes())
	return a.buffer.Bytes(), nil
}

func (a *archiveReader) manifest() (*manifest, error) {
	data, err := a.next(manifestEntry, maxManifestBytes)
	if err != nil {
		return nil, err
	}
	var m manifest
	if err = json.Unmarshal(data, &m); m.Format > archiveFormat {
		return nil, fmt.Errorf("the archive has format %d, and this Runnel knows formats up to %d: upgrade Runnel", m.Format, archiveFormat)
	}
	if 0 < m.Format && m.Format < archiveFormat {
		return nil, fmt.Errorf("%w: the archive has format %d, and this Runnel reads only format %d: import it with the Runnel that wrote it",
			ErrInvalid, m.Format, archiveFormat)
	}
	if err == nil {
		err = m.check()
	}
	if err != nil {
		return nil, damaged("%s: %w", manifestEntry, err)
	}
	return &m, nil
}

// check refuses a manifest that no export wrote, above all one that would leave a node something to do.
func (m *manifest) check() error {
	if m.Format != archiveFormat || m.Source == nil || len(m.Nodes) == 0 {
		return errors.New("it describes no run")
	}
	names := map[string]bool{}
	for _, n := range m.Nodes {
		if n.Name == "" || names[n.Name] || n.End.Plan != nil || n.End.Seal != nil || n.End.Inputs != nil {
			return fmt.Errorf("node %.100q is not as an export writes one", n.Name)
		}
		names[n.Name] = true
	}
	for i, mentions := range m.chunks() {
		for _, chunk := range mentions {
			if chunk.Size < 1 || chunk.Size > maxChunkBytes || chunk.Size != mentions[0].Size || chunk.Checksum != mentions[0].Checksum {
				return fmt.Errorf("%s has an impossible size or checksum", chunkEntry(i))
			}
		}
	}
	return nil
}

// chunks passes on each chunk's verified bytes, and then verifies the archive as a whole.
func (a *archiveReader) chunks(entries [][]*table.Chunk, visit func(chunk table.Chunk, data []byte) error) error {
	for i, mentions := range entries {
		data, err := a.next(chunkEntry(i), mentions[0].Size)
		if err != nil {
			return err
		}
		if len(data) != mentions[0].Size || xxh3.Hash(data) != mentions[0].Checksum {
			return damaged("the checksum of %s does not match", chunkEntry(i))
		}
		if err := visit(*mentions[0], data); err != nil {
			return err
		}
	}
	computed := a.sums
	written, err := a.next(sumsEntry, len(computed))
	if err != nil {
		return err
	}
	if !bytes.Equal(written, computed) {
		return damaged("the hashes in %s do not match", sumsEntry)
	}
	read := a.source.bytes
	if _, err := a.tar.Next(); !errors.Is(err, io.EOF) || a.source.bytes-read < tarTrailerBytes {
		return damaged("it does not end properly after %s", sumsEntry)
	}
	return nil
}
