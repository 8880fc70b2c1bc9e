package location

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"strings"
)

// A .json file may be data, which is a list. It may also be a script, parameters,
// criteria or settings, each of which is an object. So a confined view
// publishes, replaces and removes only the ones that hold a list.

const (
	jsonSuffix = ".json"
	// jsonStartBytes is how far into a file its first bracket is sought.
	jsonStartBytes = 256
)

var errNotList = fmt.Errorf("%w: a .json file can be written or replaced only if it holds a list, as the format json does", ErrConfined)

// guardsJSON reports whether the rule binds a file, under its own name or the one that its links lead to.
func (f *Files) guardsJSON(url string) bool {
	at, err := parse(url)
	if err != nil || f.limits == nil {
		return false
	}
	names := []string{at.name()}
	if at.scheme == schemeLocal {
		names = append(names, filepath.Base(realPath(at.String(), new(maximumLinks))))
	}
	for _, name := range names {
		if strings.EqualFold(path.Ext(name), jsonSuffix) && !stagingName.MatchString(name) {
			return true
		}
	}
	return false
}

// admitMove looks at the staged file first, so that one which is gone is reported as such.
func (f *Files) admitMove(ctx context.Context, staged, destination string) error {
	if !f.guardsJSON(destination) {
		return nil
	}
	if err := f.checkList(ctx, staged, destination); err != nil {
		return err
	}
	return f.admitReplacing(ctx, destination)
}

func (f *Files) admitReplacing(ctx context.Context, url string) error {
	if !f.guardsJSON(url) {
		return nil
	}
	if err := f.checkList(ctx, url, url); !isAbsent(err) {
		return err
	}
	return nil
}

// checkList refuses a file, under the given name, unless it is empty or starts as a list.
func (f *Files) checkList(ctx context.Context, url, name string) error {
	version, err := f.Stat(ctx, url)
	if err != nil || version.Size == 0 {
		return err
	}
	reader, err := f.Open(ctx, url, version)
	if err != nil {
		return err
	}
	defer func() { _ = reader.Close() }()
	start := make([]byte, min(version.Size, jsonStartBytes))
	if count, err := reader.ReadAt(start, 0); count < len(start) {
		return err
	}
	if !StartsList(start) {
		return describe("write", name, errNotList)
	}
	return nil
}

// StartsList reports whether the start of a JSON file is that of a list.
func StartsList(start []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(start, "\ufeff \t\r\n"), []byte("["))
}
