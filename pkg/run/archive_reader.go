package run

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/runnel-etl/runnel/pkg/run/internal/summedtar"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/zeebo/xxh3"
)

// ErrDamagedArchive marks a file that is not a whole archive of a run.
var ErrDamagedArchive = summedtar.ErrDamaged

// readManifest reads an archive's first entry.
func readManifest(archive *summedtar.Reader) (*manifest, error) {
	data, err := archive.Next(manifestEntry, maxManifestBytes)
	if err != nil {
		return nil, err
	}
	m := manifest{digest: fmt.Sprintf("%x", sha256.Sum256(data))}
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
		return nil, summedtar.Damaged("%s: %w", manifestEntry, err)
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

// readChunks passes on each chunk's verified bytes, and then verifies the archive as a whole.
func (m *manifest) readChunks(archive *summedtar.Reader, visit func(chunk table.Chunk, data []byte) error) error {
	for i, mentions := range m.chunks() {
		data, err := archive.Next(chunkEntry(i), mentions[0].Size)
		if err != nil {
			return err
		}
		if len(data) != mentions[0].Size || xxh3.Hash(data) != mentions[0].Checksum {
			return summedtar.Damaged("the checksum of %s does not match", chunkEntry(i))
		}
		if err := visit(*mentions[0], data); err != nil {
			return err
		}
	}
	return archive.Close()
}
