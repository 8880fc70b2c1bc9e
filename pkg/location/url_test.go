package location

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestResolve(t *testing.T) {
	folder := t.TempDir()
	for url, want := range map[string]string{
		"in/a b%20?#.csv":            filepath.Join(folder, "in", "a b%20?#.csv"),
		folder:                       folder,
		"file:///data/a%20b.csv":     filepath.FromSlash("/data/a b.csv"),
		"HTTPS://host/a.csv?v=1#top": "https://host/a.csv?v=1",
		"s3://bucket/a/../b?#":       "s3://bucket/a/../b?#",
		"sftp://ann@[::1]:22/a b":    "sftp://ann@[::1]:22/a b",
	} {
		got, err := Resolve(folder, url)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	for url, want := range map[string]string{
		"":                            "empty",
		"ftp://ann:hunter2@host/a":    `unknown scheme "ftp"`,
		"file://data/a.csv":           "absolute path",
		"s3:///a":                     "host or bucket",
		"s3://ann:hunter2@bucket/a":   "credentials come from",
		"sftp://ann:hunter2/x@host/a": "percent-encode",
	} {
		_, err := Resolve(folder, url)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestNames(t *testing.T) {
	require.Equal(t, "a b.csv", Base("https://host/in/a%20b.csv?from=x/y"))
	require.Equal(t, "https://host/in/b%20c.py?v=1", Sibling("https://host/in/a.json?v=1", "b c.py"))
	require.Equal(t, "s3://bucket/b", Sibling("s3://bucket", "b"))
	require.Equal(t, "b", Sibling("a", "b"))
	require.True(t, IsLocal("file:///a") && IsLocal("a:b") && !IsLocal("s3://bucket/a"))
	require.True(t, IsPattern("s3://bucket/*.csv") && !IsPattern("a[1]?.csv") && !IsPattern("http://host/*"))
	require.ErrorIs(t, Writable("https://host/a"), errReadOnly)
	require.NoError(t, Writable("sftp://ann@host/a"))
}

func TestHookSeesEveryCall(t *testing.T) {
	memory, crash := NewInMemory(), errors.New("crash")
	var calls []string
	files := memory.WithHook(func(operation, _ string) error {
		if calls = append(calls, operation); operation == "move" {
			return crash
		}
		return nil
	})
	write(t, files, "/a", []byte("x"))
	requireContent(t, files, "/a", []byte("x"))
	require.ErrorIs(t, files.Move(t.Context(), "/a", "/b"), crash)
	require.Equal(t, []string{"create", "write", "commit", "stat", "open", "read", "move"}, calls)
	require.Equal(t, map[string][]byte{"/a": []byte("x")}, memory.Contents())
}
