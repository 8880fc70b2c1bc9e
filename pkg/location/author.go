package location

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// People put files under the roots too, by uploading data and saving scripts.
// These calls are for a confined view, and for local files.

var errNotConfinedLocal = errors.New("only a file under the server's roots can be saved")

// Upload creates a data file, whole or not at all. It fails with fs.ErrExist if the name is taken.
func (f *Files) Upload(ctx context.Context, url string, content io.Reader) error {
	if err := f.Allows(url, true); err != nil {
		return err
	}
	return f.place(url, content, false, func(staged string) error { return f.admitMove(ctx, staged, url) })
}

// SaveScript writes a file that no run could, whole or not at all. Wherever its links lead, its name must end
// in one of the suffixes. Unless replace is set, it fails with fs.ErrExist if the name is taken.
func (f *Files) SaveScript(url, text string, suffixes []string, replace bool) error {
	if name := realPath(url, new(maximumLinks)); !slices.Contains(suffixes, strings.ToLower(filepath.Ext(name))) || strings.HasPrefix(filepath.Base(name), ".") {
		return describe("save", url, fmt.Errorf("%w: a script's name ends in %s, and does not start with a dot", ErrConfined, strings.Join(suffixes, ", ")))
	}
	return f.place(url, strings.NewReader(text), replace, func(string) error { return nil })
}

// place stages content beside a file, has that admitted, and then gives it the file's name.
func (f *Files) place(url string, content io.Reader, replace bool, admit func(staged string) error) error {
	if f.limits == nil || !IsLocal(url) {
		return describe("save", url, errNotConfinedLocal)
	}
	disk := confinedDisk{f.limits}
	err := change(disk.find, url, func(root *os.Root, name string) error {
		old, err := replaceable(root.Stat(name))
		if err != nil {
			return err
		}
		if old != nil && !replace {
			return fs.ErrExist
		}
		staged := Staging(name, rand.Text())
		defer func() { _ = root.Remove(staged) }()
		if err := stage(root, staged, content, old); err != nil {
			return err
		}
		if err := admit(filepath.Join(root.Name(), staged)); err != nil {
			return err
		}
		if replace {
			return root.Rename(staged, name)
		}
		// Unlike a rename, a link cannot take the place of a file that has appeared meanwhile.
		return root.Link(staged, name)
	})
	if err == nil {
		err = localDriver{disk}.syncFolderOf(url)
	}
	if err != nil {
		return describe("save", url, err)
	}
	return nil
}

// stage writes a durable file, with the permissions of the one that it is to replace, if any.
func stage(root *os.Root, name string, content io.Reader, replaced fs.FileInfo) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	mode := fs.FileMode(0o666)
	if replaced != nil {
		if mode = replaced.Mode().Perm(); mode&0o222 == 0 {
			return fmt.Errorf("the file is read-only: %w", fs.ErrPermission)
		}
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if replaced != nil {
		_ = file.Chmod(mode) // It undoes the umask, where the file system has permissions.
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}

// Restore puts the secrets of an original back into an edited copy of Redact(original).
// It fails if a URL that held one was changed, so that no secret goes to another place.
func Restore(edited, original string) (string, error) {
	originals := map[string][]string{}
	for _, url := range syntax().url.FindAllString(original, -1) {
		key := withoutPunctuation(Redact(url))
		originals[key] = append(originals[key], withoutPunctuation(url))
	}
	var err error
	seen := map[string]int{}
	restored := syntax().url.ReplaceAllStringFunc(edited, func(text string) string {
		url := withoutPunctuation(text)
		if !strings.Contains(url, hidden) {
			return text
		}
		if len(originals[url]) == 0 {
			err = fmt.Errorf("%s has changed since its secret was hidden; type that again in place of %s", Redact(url), hidden)
			return text
		}
		seen[url]++
		return originals[url][min(seen[url], len(originals[url]))-1] + text[len(url):]
	})
	for url, count := range seen {
		if count != len(originals[url]) && len(slices.Compact(originals[url])) > 1 {
			err = fmt.Errorf("%s stood for several URLs with different secrets; type those again in place of %s", url, hidden)
		}
	}
	return restored, err
}

// withoutPunctuation drops what may follow a URL in YAML.
func withoutPunctuation(url string) string { return strings.TrimRight(url, ",]}'") }
