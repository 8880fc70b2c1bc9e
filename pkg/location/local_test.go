//go:build unix

package location

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// onDisk runs a test through both drivers that reach this machine's disk.
func onDisk(t *testing.T, test func(t *testing.T, files *Files, url, folder string)) {
	t.Run("local", func(t *testing.T) {
		folder := t.TempDir() + "/"
		test(t, testFiles(t, Options{}), folder, folder)
	})
	t.Run("sftp", func(t *testing.T) {
		url, options := sftpFolder(t)
		folder := sftpAddress(t, url).path
		require.NoError(t, os.Mkdir(folder, 0o700))
		test(t, testFiles(t, options), url, folder)
	})
}

func publish(t *testing.T, files *Files, destination, content string) {
	write(t, files, Staging(destination, "t"), []byte(content))
	require.NoError(t, files.Move(t.Context(), Staging(destination, "t"), destination))
}

func permissions(t *testing.T, name string) fs.FileMode {
	file, err := os.Stat(name)
	require.NoError(t, err)
	return file.Mode().Perm()
}

func TestPrivateFileStaysPrivate(t *testing.T) {
	onDisk(t, func(t *testing.T, files *Files, url, folder string) {
		for _, name := range []string{"a", strings.Repeat("b", 200)} {
			require.NoError(t, os.Chmod(saved(t, folder, name, "old"), 0o400))
			write(t, files, Staging(url+name, "t"), []byte("new"))
			require.EqualValues(t, 0o600, permissions(t, Staging(folder+name, "t")))
			require.NoError(t, files.Move(t.Context(), Staging(url+name, "t"), url+name))
			require.EqualValues(t, 0o400, permissions(t, folder+name))
		}
	})
}

func TestMoveWritesThroughLinks(t *testing.T) {
	onDisk(t, func(t *testing.T, files *Files, url, folder string) {
		require.NoError(t, os.MkdirAll(folder+"real/inner", 0o700))
		require.NoError(t, os.Symlink("real/inner", folder+"shortcut"))
		require.NoError(t, os.Symlink("../target", folder+"real/inner/link"))
		for _, content := range []string{"while the link dangles", "and again"} {
			publish(t, files, url+"shortcut/link", content)
			require.Equal(t, content, loaded(t, folder+"real/target"))
		}
		require.NoError(t, os.Symlink("..", folder+"real/loop"))
		found, err := files.Glob(t.Context(), url+"**")
		require.NoError(t, err)
		require.Equal(t, []string{url + "real/inner/link", url + "real/target"}, found)
	})
}

func TestMoveThroughLinkToAnotherDisk(t *testing.T) {
	other, err := os.MkdirTemp("/dev/shm", "runnel-test-")
	if err != nil {
		t.Skip("needs a second file system at /dev/shm")
	}
	defer func() { require.NoError(t, os.RemoveAll(other)) }()
	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(saved(t, other, "target", "old"), link))
	publish(t, testFiles(t, Options{}), link, "new")
	require.Equal(t, "new", loaded(t, other+"/target"))
	require.NoFileExists(t, Staging(link, "t"))
}

func TestPipesAreRefused(t *testing.T) {
	onDisk(t, func(t *testing.T, files *Files, url, folder string) {
		require.NoError(t, syscall.Mkfifo(folder+"pipe", 0o600))
		_, err := files.ReadAll(t.Context(), url+"pipe", 10)
		require.ErrorContains(t, err, "a regular file is needed")
		_, err = files.Create(t.Context(), Staging(url+"pipe", "t"))
		require.ErrorContains(t, err, "a regular file is needed")
	})
}

func TestEditOfTheSameSizeIsAChange(t *testing.T) {
	onDisk(t, func(t *testing.T, files *Files, url, folder string) {
		require.NoError(t, os.Chtimes(saved(t, folder, "a", "100"), time.Time{}, longAgo))
		reader := open(t, files, url+"a")
		saved(t, folder, "a", "900")
		require.ErrorIs(t, reader.Close(), ErrChanged)
	})
}

func TestFullDiskIsUnavailable(t *testing.T) {
	files := NewInMemory().WithHook(func(operation, url string) error {
		if operation == "write" {
			return &fs.PathError{Op: operation, Path: url, Err: syscall.ENOSPC}
		}
		return nil
	})
	writer, err := files.Create(t.Context(), "/a")
	require.NoError(t, err)
	_, err = writer.Write([]byte("x"))
	require.ErrorIs(t, err, ErrUnavailable)
	require.ErrorIs(t, writer.Commit(), syscall.ENOSPC)
	require.Empty(t, files.Contents())
}
