package location

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"
)

// hook runs before each call of an in-memory Files.
type hook func(operation, url string) error

func (h hook) before(operation, url string) error {
	if h == nil {
		return nil
	}
	return h(operation, url)
}

// NewInMemory returns a Files whose local paths live in memory, for tests and
// simulations. It has no remote schemes.
func NewInMemory() *Files {
	return &Files{
		drivers: map[string]driver{schemeLocal: &memoryDriver{files: map[string][]byte{}}},
		secrets: newSecrets(nil),
		retry:   defaultPatience.retry,
	}
}

// WithHook returns a view of the same files that calls before ahead of each
// operation: stat, open, read, list, create, write, commit, abort, move (with
// the destination) and remove. No lock is held, so it may block. If it returns
// an error, the operation fails with that and has no effect.
func (f *Files) WithHook(before func(operation, url string) error) *Files {
	view := *f
	view.hook = before
	return &view
}

// Put stores a file in a Files made by NewInMemory, without calling a hook.
func (f *Files) Put(path string, content []byte) {
	f.memory().put(filepath.ToSlash(path), bytes.Clone(content))
}

// Contents returns every file of a Files made by NewInMemory, staging files
// included, without calling a hook. The bytes must not be changed.
func (f *Files) Contents() map[string][]byte {
	memory := f.memory()
	memory.mutex.Lock()
	defer memory.mutex.Unlock()
	return maps.Clone(memory.files)
}

func (f *Files) memory() *memoryDriver {
	memory, ok := f.drivers[schemeLocal].(*memoryDriver)
	if !ok {
		panic("location: Put and Contents need a Files made by NewInMemory")
	}
	return memory
}

type memoryDriver struct {
	mutex sync.Mutex
	files map[string][]byte
}

func (d *memoryDriver) put(path string, content []byte) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.files[path] = content
}

func (d *memoryDriver) get(path string) ([]byte, Info, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if content, ok := d.files[path]; ok {
		return content, Info{Size: int64(len(content)), Version: fmt.Sprintf("%x", xxh3.Hash(content))}, nil
	}
	if d.isFolder(path) {
		return nil, Info{}, errFolder
	}
	return nil, Info{}, fs.ErrNotExist
}

func (d *memoryDriver) isFolder(path string) bool {
	folder := strings.TrimSuffix(path, "/") + "/"
	for other := range d.files {
		if strings.HasPrefix(other, folder) {
			return true
		}
	}
	return false
}

func (d *memoryDriver) stat(_ context.Context, at address) (Info, error) {
	_, info, err := d.get(at.path)
	return info, err
}

func (d *memoryDriver) open(ctx context.Context, at address, version Info) (source, error) {
	content, info, err := d.get(at.path)
	if err := expect(version)(info, err); err != nil {
		return nil, err
	}
	return memoryReader{bytes.NewReader(content), func() error { return expect(version)(d.stat(ctx, at)) }}, nil
}

type memoryReader struct {
	*bytes.Reader
	check func() error
}

func (r memoryReader) verify() error { return r.check() }

func (memoryReader) Close() error { return nil }

func (d *memoryDriver) list(_ context.Context, prefix address) ([]entry, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	var entries []entry
	for _, path := range slices.Sorted(maps.Keys(d.files)) {
		if below, ok := strings.CutPrefix(path, strings.TrimPrefix(prefix.folder().path, "./")); ok {
			name, _, folder := strings.Cut(below, "/")
			entries = append(entries, entry{name: name, folder: folder})
		}
	}
	return slices.Compact(entries), nil
}

func (d *memoryDriver) create(ctx context.Context, at address) (Writer, error) {
	final := at.sibling(finalName(at.name(), func() []entry {
		neighbours, _ := d.list(ctx, at)
		return neighbours
	}))
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.isFolder(final.path) {
		return nil, errFolder
	}
	// As on a disk, a writer that crashes leaves a file behind.
	d.files[at.path] = nil
	return &memoryWriter{driver: d, at: at}, nil
}

type memoryWriter struct {
	bytes.Buffer
	driver *memoryDriver
	at     address
}

func (w *memoryWriter) Commit() error {
	w.driver.mutex.Lock()
	defer w.driver.mutex.Unlock()
	// As on a disk, a file that was removed while open stays removed.
	if _, ok := w.driver.files[w.at.path]; ok {
		w.driver.files[w.at.path] = w.Bytes()
	}
	return nil
}

func (w *memoryWriter) Abort() { _ = w.driver.remove(context.Background(), w.at) }

func (d *memoryDriver) move(_ context.Context, from, to address) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	content, ok := d.files[from.path]
	if !ok {
		return fs.ErrNotExist
	}
	if d.isFolder(to.path) {
		return errFolder
	}
	delete(d.files, from.path)
	d.files[to.path] = content
	return nil
}

func (d *memoryDriver) remove(_ context.Context, at address) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	delete(d.files, at.path)
	return nil
}

func (d *memoryDriver) close() error { return nil }
