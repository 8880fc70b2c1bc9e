package stored

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/pkg/backend"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/zeebo/xxh3"
)

// onRecords has commands that read or change each kind of record.
var onRecords = []string{
	"history -k orders", "status 1 -k orders", "show orders -k orders", "audit", "export 1 -k orders -o again.tar",
	"approve 2 release -k gate --user bob", "rerun 2 -k gate", "stop 1 -k orders", "hold 2 -k orders", "gc --keep 1 --grace 0s", "drop orders",
	"run fresh.yaml", "dataset list", "dataset rows orders", "dataset rollback orders 1", "dataset compact orders", "dataset drop counts",
	"query list", "query call latest shop=north", "query unpublish latest",
	"schedule list", "schedule resume ticking", "schedule remove ticking", "token list", "token revoke app",
}

// onStore has the other ways in which a store is opened.
var onStore = []string{"run fresh.yaml", "status", "import run.tar", "token create new", "gc", "daemon", "serve --listen 127.0.0.1:0"}

func TestANewerFormatIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	t.Parallel()
	fixture := allFixtures(t)[0]
	archive := readFile(t, filepath.Join(fixture, archiveFile))
	newerArchive := regexp.MustCompile(`"runnel_archive":\d`).ReplaceAll(archive, fmt.Appendf(nil, `"runnel_archive":%d`, futureFormat))
	for _, b := range backEnds {
		t.Run(b.name, func(t *testing.T) {
			p := b.open(t, fixture)
			p.Write(archiveFile, string(archive))
			p.Write("newer.tar", string(newerArchive))
			b.refuses(t, p, "import newer.tar")
			refusesNewerChunk(t, p)

			b.replace(t, p, `{"format":1`, fmt.Sprint(`{"format":`, futureFormat))
			b.refuses(t, p, onRecords...)

			b.replace(t, p, fmt.Sprint(`{"format":`, futureFormat), `{"format":1`)
			p.Run("status", "1", "-k", "orders")
			b.raise(t, p)
			b.refuses(t, p, onStore...)
		})
	}
}

func (b backEnd) refuses(t *testing.T, p *harness.Project, commands ...string) {
	before := b.save(t, p)
	for _, command := range commands {
		process := p.Start(strings.Fields(command)...)
		select {
		case <-process.Ended():
		case <-time.After(time.Minute): // A daemon that does not refuse would never end.
			process.Kill()
		}
		assert.Positive(t, process.Wait().ExitCode(), command)
		assert.Regexp(t, fmt.Sprintf(`has format %d\b.*upgrade Runnel`, futureFormat), process.Output().Stderr, command)
	}
	assert.True(t, bytes.Equal(before, b.save(t, p)), "one of %q wrote to the store", commands)
}

// refusesNewerChunk makes its own chunk, since an edited one would fail its checksum first.
func refusesNewerChunk(t *testing.T, p *harness.Project) {
	opened, err := backend.OpenStore(t.Context(), cmp.Or(p.Env["RUNNEL_STORE"], p.Path(folder)), false)
	require.NoError(t, err)
	defer func() { require.NoError(t, opened.Close()) }()
	storage, data := table.Storage{Blobs: opened, Sizing: table.DefaultSizing()}, []byte{futureFormat, 1, 0}
	chunk := table.Chunk{Bundle: store.Bundle{Name: "newer"}, Size: len(data), Checksum: xxh3.Hash(data), Rows: 1}
	require.NoError(t, storage.WriteChunk(t.Context(), chunk, data))
	err = storage.Scan(t.Context(), nil, nil, table.Slice{Chunks: table.Chunks{chunk}}, func(*column.Batch) error { return nil })
	assert.ErrorContains(t, err, fmt.Sprint("a chunk has format version ", futureFormat))
}
