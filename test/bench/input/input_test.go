package input

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func contents(t *testing.T, name string) map[string]string {
	folder, err := Cache{Folder: t.TempDir(), Scale: 0.0001}.Get(name)
	require.NoError(t, err)
	entries, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.NotEmpty(t, entries)
	files := map[string]string{}
	for _, entry := range entries {
		text, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		require.NoError(t, err)
		files[entry.Name()] = string(text)
	}
	return files
}

func TestSameBytesEveryTime(t *testing.T) {
	for _, name := range []string{"orders", "shipments", "products", "criteria-2000"} {
		first, second := contents(t, name), contents(t, name)
		assert.Equal(t, first, second, name)
	}
}

func TestFailureCachesNothing(t *testing.T) {
	failure := errors.New("no space")
	cache := Cache{Folder: t.TempDir(), Scale: 0.0001, DuckDB: func(string, string) error { return failure }}
	_, err := cache.Get("orders-parquet")
	require.ErrorIs(t, err, failure)
	left, err := os.ReadDir(cache.Folder)
	require.NoError(t, err)
	require.Len(t, left, 1)
	assert.Regexp(t, `^orders-v\d+-200$`, left[0].Name())
}
