package location

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// confinedWorld has the roots first and second, with a store in first, beside a folder that is out of bounds.
func confinedWorld(t *testing.T) (files *Files, at func(string) string, link func(target, name string)) {
	base := t.TempDir()
	at = func(name string) string { return base + string(filepath.Separator) + filepath.FromSlash(name) }
	for _, name := range []string{"first/in/a.csv", "first/store/a.csv", "first/.git/a.csv", "first/code.py", "first/own.csv", "second/a.csv", "first2/a.csv"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(at(name)), 0o777))
		require.NoError(t, os.WriteFile(at(name), []byte(name), 0o666))
	}
	link = func(target, name string) {
		if err := os.Symlink(target, at(name)); err != nil {
			t.Skip("this test needs symbolic links:", err)
		}
	}
	limits := &Confinement{Roots: []string{at("first"), at("second")}, Excluded: []string{at("first/store")}}
	return New(Options{Private: []string{at("first/own.csv")}}).Confined(limits), at, link
}

func publishConfined(t *testing.T, files *Files, url string) error {
	staged := Staging(url, "token")
	writer, err := files.Create(t.Context(), staged)
	if err != nil {
		return err
	}
	_, _ = writer.Write([]byte("new"))
	require.NoError(t, writer.Commit())
	return files.Move(t.Context(), staged, url)
}

func TestConfinedFilesWorkUnderTheRoots(t *testing.T) {
	files, at, link := confinedWorld(t)
	link(at("first/in"), "first/absolute")
	link("../second/a.csv", "first/across.csv")
	matches, err := files.Glob(t.Context(), at("first/[ai]*/*.csv"))
	require.NoError(t, err)
	require.Equal(t, []string{at("first/absolute/a.csv"), at("first/in/a.csv")}, matches)
	for written, read := range map[string]string{
		"first/new/deep/b.csv": "first/new/deep/b.csv", "first/absolute/a.csv": "first/in/a.csv", "first/across.csv": "second/a.csv",
	} {
		require.NoError(t, publishConfined(t, files, at(written)))
		content, err := files.ReadAll(t.Context(), at(read), 100)
		require.NoError(t, err)
		require.Equal(t, "new", string(content))
		require.NoError(t, files.Remove(t.Context(), at(written)))
	}
}

func TestConfinedFilesRefuseTheRest(t *testing.T) {
	files, at, link := confinedWorld(t)
	link("../first2", "first/away")
	link("store", "first/alias")
	link("loop", "first/loop")
	require.NoError(t, os.Link(at("first/own.csv"), at("first/twin.csv")))
	for _, name := range []string{
		"first2/a.csv", "first2/absent.csv", "first/../first2/a.csv", "first/absent/../away/a.csv", "first/away/a.csv", "first/away/../first2/a.csv",
		"first/store/a.csv", "first/alias/a.csv", "first/.git/a.csv", "first/own.csv", "first/twin.csv", "first/loop/a.csv",
	} {
		_, err := files.ReadAll(t.Context(), at(name), 100)
		require.ErrorIs(t, err, ErrConfined, name)
		require.ErrorIs(t, publishConfined(t, files, at(name)), ErrConfined, name)
		require.ErrorIs(t, files.Remove(t.Context(), at(name)), ErrConfined, name)
		require.ErrorIs(t, files.Allows(at(name), false), ErrConfined, name)
	}
	_, err := files.Glob(t.Context(), at("first/aw*/*.csv"))
	require.NoError(t, err, "a link that leads out is not entered")
	_, err = files.Glob(t.Context(), at("*/a.csv"))
	require.ErrorIs(t, err, ErrConfined)

	link("code.py", "first/code.csv")
	link("absent.py", "first/absent.csv")
	for _, name := range []string{"first/code.py", "first/new.PY", "first/new.json", "first/new", "first/code.csv", "first/absent.csv"} {
		require.ErrorIs(t, publishConfined(t, files, at(name)), ErrConfined, name)
		_, err := files.Create(t.Context(), at(name))
		require.ErrorIs(t, err, ErrConfined, name)
	}
	require.ErrorIs(t, files.Remove(t.Context(), at("first/code.py")), ErrConfined)
}

func TestALinkMadeAfterPlanningIsRefusedAtOpening(t *testing.T) {
	files, at, link := confinedWorld(t)
	version, err := files.Stat(t.Context(), at("first/in/a.csv"))
	require.NoError(t, err)
	require.NoError(t, os.Rename(at("first/in"), at("moved")))
	link(at("moved"), "first/in")
	_, err = files.Open(t.Context(), at("first/in/a.csv"), version)
	require.ErrorIs(t, err, ErrConfined)
}

func TestConfinedHosts(t *testing.T) {
	limits := &Confinement{Hosts: []string{"Files.example", "other.example:8443", "s3://bucket"}}
	require.NoError(t, limits.CheckHosts())
	files := New(Options{}).Confined(limits)
	for url, allowed := range map[string]bool{
		"https://files.example/a.csv": true, "sftp://ann@files.example:22/a.csv": true, "https://other.example:8443/a.csv": true, "s3://bucket/a.csv": true,
		"https://files.example:8443/a.csv": false, "https://other.example/a.csv": false, "https://files.example@third.example/a.csv": false,
		"https://sub.files.example/a.csv": false, "https://bucket/a.csv": false, "s3://files.example/a.csv": false,
	} {
		require.Equal(t, allowed, files.Allows(url, false) == nil, url)
	}
	require.ErrorIs(t, files.Allows("s3://bucket/a.py", true), ErrConfined)
	for _, host := range []string{"", "https://files.example", "*.example", "s3://bucket/prefix"} {
		require.Error(t, (&Confinement{Hosts: []string{host}}).CheckHosts(), host)
	}
}
