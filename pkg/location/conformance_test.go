package location

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"
)

// place is an empty folder on one kind of storage.
type place struct {
	files  *Files
	folder string
	// origin holds what a read-only folder serves.
	origin *Files
}

func (p place) url(name string) string { return Sibling(p.folder, name) }

func (p place) put(t *testing.T, name string, content []byte) string {
	if p.origin != nil {
		p.origin.Put("/"+name, content)
	} else {
		write(t, p.files, p.url(name), content)
	}
	return p.url(name)
}

func (p place) names(t *testing.T) (names []string) {
	at, err := parse(p.folder)
	require.NoError(t, err)
	entries, err := p.files.list(t.Context(), at)
	require.NoError(t, err)
	for _, entry := range entries {
		names = append(names, entry.name)
	}
	return names
}

func serveFrom(origin *Files) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		content, ok := origin.Contents()[r.URL.Path]
		if !ok {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, xxh3.Hash(content)))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	}
}

func TestConformance(t *testing.T) {
	places := map[string]func(*testing.T) place{
		"memory": func(*testing.T) place { return place{files: NewInMemory(), folder: "/data/"} },
		"local": func(t *testing.T) place {
			return place{files: testFiles(t, Options{}), folder: t.TempDir() + string(filepath.Separator)}
		},
		"http": func(t *testing.T) place {
			origin := NewInMemory()
			return place{testFiles(t, Options{}), serve(t, serveFrom(origin)) + "/", origin}
		},
		"https": func(t *testing.T) place {
			origin := NewInMemory()
			url, caPath := serveTLS(t, serveFrom(origin))
			return place{testFiles(t, Options{CAPath: caPath}), url + "/", origin}
		},
		"s3": func(t *testing.T) place { return place{files: testFiles(t, Options{}), folder: s3Folder(t)} },
		"sftp": func(t *testing.T) place {
			folder, options := sftpFolder(t)
			return place{files: testFiles(t, options), folder: folder}
		},
	}
	reading := map[string]func(*testing.T, place){
		"sizes": testSizes, "names": testNames, "missing": testMissing, "ranges": testRanges, "change": testChange, "cancel": testCancel,
	}
	writing := map[string]func(*testing.T, place){
		"publish": testPublish, "abort": testAbort, "staging": testStaging, "folders": testFolders, "glob": testGlob,
	}
	for scheme, newPlace := range places {
		for name, test := range reading {
			t.Run(scheme+"/"+name, func(t *testing.T) { test(t, newPlace(t)) })
		}
		for name, test := range writing {
			if !strings.HasPrefix(scheme, "http") {
				t.Run(scheme+"/"+name, func(t *testing.T) { test(t, newPlace(t)) })
			}
		}
	}
}

func testSizes(t *testing.T, p place) {
	for _, size := range []int{0, 1, 40_000, 8 << 20, 17<<20 + 1} {
		content := randomBytes(size)
		requireContent(t, p.files, p.put(t, fmt.Sprint(size), content), content)
	}
	_, err := p.files.ReadAll(t.Context(), p.url("40000"), 39_999)
	require.ErrorContains(t, err, "larger than the limit of 39999 bytes")
}

func testNames(t *testing.T, p place) {
	for _, name := range []string{"a b+c.csv", "100%.csv", "a%20b.csv", "what?x=1#2.csv", "ünï 表 [1] {2}&'.csv"} {
		url := p.put(t, name, []byte(name))
		require.Equal(t, name, Base(url))
		requireContent(t, p.files, url, []byte(name))
		if p.origin == nil {
			write(t, p.files, Staging(url, "t"), []byte("new"))
			require.NoError(t, p.files.Move(t.Context(), Staging(url, "t"), url))
			requireContent(t, p.files, url, []byte("new"))
			require.Contains(t, p.names(t), name)
		}
	}
}

func testMissing(t *testing.T, p place) {
	_, err := p.files.Stat(t.Context(), p.url("no/such.csv"))
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.NotErrorIs(t, err, ErrUnavailable)
	require.ErrorContains(t, err, "such.csv")
}

func testRanges(t *testing.T, p place) {
	content := randomBytes(3 << 20)
	reader := open(t, p.files, p.put(t, "a", content))
	var group errgroup.Group
	for seed := range uint64(4) {
		group.Go(func() error {
			random, offset := rand.New(rand.NewPCG(seed, 0)), 0
			for range 30 {
				if offset == len(content) || random.IntN(3) == 0 {
					offset = random.IntN(len(content))
				}
				buffer := make([]byte, random.IntN(1<<random.IntN(21)))
				want := content[offset:min(offset+len(buffer), len(content))]
				count, err := reader.ReadAt(buffer, int64(offset))
				if !bytes.Equal(want, buffer[:count]) || (err != nil) != (count < len(buffer)) {
					return errors.Join(fmt.Errorf("seed %d: %d of %d bytes at %d", seed, count, len(buffer), offset), err)
				}
				offset += count
			}
			return nil
		})
	}
	require.NoError(t, group.Wait())
	count, err := reader.ReadAt(make([]byte, 10), int64(len(content)-4))
	require.Equal(t, 4, count)
	require.Equal(t, io.EOF, err)
	require.NoError(t, reader.Close())
}

func testChange(t *testing.T, p place) {
	url := p.put(t, "a", []byte("first version"))
	first, err := p.files.Stat(t.Context(), url)
	require.NoError(t, err)
	reader := open(t, p.files, url)
	p.put(t, "a", []byte("second"))

	buffer := make([]byte, first.Size)
	if _, err := reader.ReadAt(buffer, 0); err != nil {
		require.ErrorIs(t, err, ErrChanged)
	}
	require.ErrorIs(t, reader.Close(), ErrChanged)
	_, err = p.files.Open(t.Context(), url, first)
	require.ErrorIs(t, err, ErrChanged)
	_, err = p.files.Open(t.Context(), p.url("gone"), first)
	require.ErrorIs(t, err, ErrChanged)
}

func testCancel(t *testing.T, p place) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := p.files.Stat(ctx, p.put(t, "a", nil))
	require.ErrorIs(t, err, context.Canceled)
	require.NotErrorIs(t, err, ErrUnavailable)
}

func testPublish(t *testing.T, p place) {
	for _, name := range []string{"new/folders/out.csv", strings.Repeat("é", 125) + ".csv"} {
		destination := p.url(name)
		for _, token := range []string{"first", "second"} {
			write(t, p.files, Staging(destination, token), []byte(token))
			require.NoError(t, p.files.Move(t.Context(), Staging(destination, token), destination))
			requireContent(t, p.files, destination, []byte(token))
		}
		require.ErrorIs(t, p.files.Move(t.Context(), Staging(destination, "first"), destination), fs.ErrNotExist)
		requireContent(t, p.files, destination, []byte("second"))
		require.NoError(t, p.files.Remove(t.Context(), destination))
		require.NoError(t, p.files.Remove(t.Context(), destination))
		_, err := p.files.Stat(t.Context(), destination)
		require.ErrorIs(t, err, fs.ErrNotExist)
	}
}

func testAbort(t *testing.T, p place) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	start := func(name string) Writer {
		writer, err := p.files.Create(ctx, p.url(name))
		require.NoError(t, err)
		_, err = writer.Write(randomBytes(9 << 20))
		require.NoError(t, err)
		return writer
	}
	aborted, cancelled := start("aborted"), start("cancelled")
	aborted.Abort()
	require.Error(t, aborted.Commit())
	cancel()
	require.ErrorIs(t, cancelled.Commit(), context.Canceled)
	require.Empty(t, p.names(t))
}

func testStaging(t *testing.T, p place) {
	long := strings.Repeat("x", 100)
	destination := p.url(long + "1")
	require.NoError(t, p.files.RemoveStaging(t.Context(), p.url("absent/a"), ""))
	kept := []string{destination, Staging(destination, "run2-a"), Staging(p.url(long+"2"), "run1-a")}
	for _, url := range append([]string{Staging(destination, "run1-a"), Staging(destination, "run1-b/c")}, kept...) {
		write(t, p.files, url, []byte("x"))
	}
	require.NoError(t, p.files.RemoveStaging(t.Context(), destination, "run1-"))
	require.ElementsMatch(t, []string{Base(kept[0]), Base(kept[1]), Base(kept[2])}, p.names(t))
}

func testFolders(t *testing.T, p place) {
	p.put(t, "folder/a", nil)
	_, err := p.files.Stat(t.Context(), p.url("folder"))
	require.ErrorIs(t, err, errFolder)
	for _, url := range []string{p.url("folder"), p.url("other/"), Staging(p.url("folder"), "t")} {
		_, err = p.files.Create(t.Context(), url)
		require.ErrorIs(t, err, errFolder, url)
	}
}

func testGlob(t *testing.T, p place) {
	p.folder = p.url("[2026] {q1}/")
	for _, name := range []string{"b.csv", "a.csv", "a.txt", "._a.csv", "d.csv/x.txt", "y/1.csv", "y/z/2.csv", ".old/3.csv"} {
		p.put(t, name, []byte("x"))
	}
	write(t, p.files, Staging(p.url("a.csv"), "t.csv"), []byte("x"))
	for pattern, names := range map[string][]string{
		"*.csv":        {"a.csv", "b.csv"},
		"*":            {"a.csv", "a.txt", "b.csv"},
		".*":           {"._a.csv"},
		"**/*.csv":     {"a.csv", "b.csv", "y/1.csv", "y/z/2.csv"},
		"y/**":         {"y/1.csv", "y/z/2.csv"},
		"*/[0-9].csv":  {"y/1.csv"},
		"a*.{csv,txt}": {"a.csv", "a.txt"},
		"absent/*":     nil,
	} {
		var want []string
		for _, name := range names {
			want = append(want, p.url(name))
		}
		got, err := p.files.Glob(t.Context(), p.url(pattern))
		require.NoError(t, err, pattern)
		require.Equal(t, want, got, pattern)
	}
	_, err := p.files.Glob(t.Context(), p.url("*[a"))
	require.ErrorContains(t, err, "unclosed")
}
