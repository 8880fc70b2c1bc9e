package harness

import (
	"bytes"
	"database/sql"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite" // The local store's driver.
)

// Packed starts the body of a record that is compressed.
const Packed = "\x28\xb5\x2f\xfd"

// Stored returns all that the project's local store holds, with its records unpacked, to search for what must not be there.
func (p *Project) Stored() string {
	var all strings.Builder
	var bodies [][]byte
	require.NoError(p.t, filepath.WalkDir(p.Path(".runnel"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		all.Write(content)
		bodies = append(bodies, content)
		return err
	}))
	unpacker, err := zstd.NewReader(nil)
	require.NoError(p.t, err)
	defer unpacker.Close()
	for _, body := range append(bodies, p.recordBodies()...) {
		if bytes.HasPrefix(body, []byte(Packed)) {
			text, err := unpacker.DecodeAll(body, nil)
			require.NoError(p.t, err)
			all.Write(text)
		}
	}
	return all.String()
}

// recordBodies asks SQLite, whose file has a long value in several places.
func (p *Project) recordBodies() (bodies [][]byte) {
	database, err := sql.Open("sqlite", p.Path(".runnel/store.db"))
	require.NoError(p.t, err)
	defer database.Close()
	rows, err := database.QueryContext(p.t.Context(), "SELECT value FROM records UNION ALL SELECT value FROM decisions")
	require.NoError(p.t, err)
	defer rows.Close()
	for rows.Next() {
		var value []byte
		require.NoError(p.t, rows.Scan(&value))
		_, body, _ := bytes.Cut(value, []byte("\n"))
		bodies = append(bodies, body)
	}
	require.NoError(p.t, rows.Err())
	return bodies
}
