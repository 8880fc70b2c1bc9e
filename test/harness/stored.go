package harness

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"
)

// Packed starts the body of a record that is compressed.
const Packed = "\x28\xb5\x2f\xfd"

// Stored returns all that the project's local store holds, with its records unpacked, to search for what must not be there.
func (p *Project) Stored() string {
	var all strings.Builder
	unpacker, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	require.NoError(p.t, err)
	defer unpacker.Close()
	require.NoError(p.t, filepath.WalkDir(p.Path(".runnel"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		all.Write(content)
		for _, rest := range bytes.Split(content, []byte(Packed))[1:] {
			// Reading ends with an error at whatever follows the body.
			_ = unpacker.Reset(io.MultiReader(strings.NewReader(Packed), bytes.NewReader(rest)))
			_, _ = io.Copy(&all, unpacker)
		}
		return err
	}))
	return all.String()
}
