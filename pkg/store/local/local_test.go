package local

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/store/storetest"
)

func mustOpen(t testing.TB, directory string, create bool) *Store {
	opened, err := Open(t.Context(), directory, create)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, opened.Close()) })
	return opened
}

func TestConformance(t *testing.T) {
	directory := filepath.Join(t.TempDir(), "a 100% odd #name & é")
	storetest.Run(t, mustOpen(t, directory, true), mustOpen(t, directory, false))
	assert.FileExists(t, filepath.Join(directory, databaseFile))
}

func TestHeartbeatsExpire(t *testing.T) {
	storetest.HeartbeatsExpire(t, mustOpen(t, t.TempDir(), true))
}

func TestOpenWithoutCreateTouchesNothing(t *testing.T) {
	parent := t.TempDir()
	for _, directory := range []string{parent, filepath.Join(parent, "absent")} {
		_, err := Open(t.Context(), directory, false)
		assert.ErrorIs(t, err, store.ErrNotCreated)
	}
	entries, err := os.ReadDir(parent)
	require.NoError(t, err)
	assert.Empty(t, entries)
}

func TestFolderIsPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	directory := filepath.Join(t.TempDir(), "store")
	mustOpen(t, directory, true)
	info, err := os.Stat(directory)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o700), info.Mode().Perm())
}

func TestAnotherFormatIsRefusedUntouched(t *testing.T) {
	for version, advice := range map[int]string{1: "give this one a new store", formatVersion + 1: "upgrade Runnel"} {
		directory := t.TempDir()
		made, err := Open(t.Context(), directory, true)
		require.NoError(t, err)
		_, err = made.writer.db.Exec(fmt.Sprintf(`PRAGMA user_version = %d`, version))
		require.NoError(t, err)
		require.NoError(t, made.Close())
		contents := func() []byte {
			data, err := os.ReadFile(filepath.Join(directory, databaseFile))
			require.NoError(t, err)
			return data
		}
		before := contents()
		for _, create := range []bool{true, false} {
			_, err = Open(t.Context(), directory, create)
			require.ErrorContains(t, err, fmt.Sprint("the store has format ", version))
			require.ErrorContains(t, err, advice)
		}
		assert.Equal(t, before, contents())
	}
}

func TestFullDatabaseIsAnOutage(t *testing.T) {
	opened := mustOpen(t, t.TempDir(), true)
	limit := func(pages int) {
		_, err := opened.writer.db.Exec(fmt.Sprintf(`PRAGMA max_page_count = %d`, pages))
		require.NoError(t, err)
	}
	limit(1)
	err := opened.Put(t.Context(), "partition", "name", make([]byte, 50_000))
	assert.ErrorIs(t, err, store.ErrUnavailable)
	assert.ErrorContains(t, err, "disk is full")
	limit(1000)
	assert.NoError(t, opened.Put(t.Context(), "partition", "name", make([]byte, 50_000)))
}

func TestFullDiskIsAnOutage(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /dev/full")
	}
	opened, bundle := mustOpen(t, t.TempDir(), true), store.Bundle{Name: "full"}
	require.NoError(t, os.Symlink("/dev/full", opened.path(bundle)))
	err := opened.PutBlob(t.Context(), bundle, 0, []byte{1})
	assert.ErrorIs(t, err, store.ErrUnavailable)
	assert.ErrorContains(t, err, "no space left")
}

// The test runs copies of itself, each of which creates the store and reports who won a decision.
func TestProcessesRaceToCreate(t *testing.T) {
	const variable = "RUNNEL_TEST_RACER_DIRECTORY"
	if directory := os.Getenv(variable); directory != "" {
		opened, name := mustOpen(t, directory, true), storetest.RandomName()
		winner, err := opened.PutOnce(t.Context(), "key", []byte(name))
		require.NoError(t, err)
		require.NoError(t, opened.Put(t.Context(), "winners", name, winner))
		return
	}
	const processes = 6
	directory := filepath.Join(t.TempDir(), "store")
	t.Setenv(variable, directory)
	var racers errgroup.Group
	for range processes {
		racers.Go(func() error {
			if output, err := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$").CombinedOutput(); err != nil {
				return fmt.Errorf("%w: %s", err, output)
			}
			return nil
		})
	}
	require.NoError(t, racers.Wait())
	records, err := mustOpen(t, directory, false).List(t.Context(), "winners", "", 0)
	require.NoError(t, err)
	require.Len(t, records, processes)
	assert.Len(t, slices.CompactFunc(records, func(a, b store.Record) bool { return slices.Equal(a.Value, b.Value) }), 1)
}

func BenchmarkStore(b *testing.B) { storetest.Benchmark(b, mustOpen(b, b.TempDir(), true)) }

func BenchmarkCreateDecideClose(b *testing.B) {
	parent := b.TempDir()
	for b.Loop() {
		opened, err := Open(b.Context(), filepath.Join(parent, storetest.RandomName()), true)
		require.NoError(b, err)
		_, err = opened.PutOnce(b.Context(), "key", nil)
		require.NoError(b, err)
		require.NoError(b, opened.Close())
	}
}
