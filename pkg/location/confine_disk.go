package location

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// confinedDisk judges a name by where its links lead, and then acts through an
// os.Root, so that a link which appears in between cannot lead out of the root.
type confinedDisk struct{ limits *Confinement }

// rooted is a name under a root.
type rooted struct{ root, name string }

// find follows every link in a name.
func (d confinedDisk) find(name string) (rooted, error) {
	links := maximumLinks
	return d.judge(realPath(name, &links))
}

// findItself is find, except that a link in the last part is not followed.
func (d confinedDisk) findItself(name string) (rooted, error) {
	links := maximumLinks
	folder, last := filepath.Split(name)
	return d.judge(filepath.Join(realPath(folder, &links), last))
}

func (d confinedDisk) findToReplace(name string) (rooted, error) {
	found, err := d.find(name)
	if err != nil {
		return found, err
	}
	return found, checkDataName(filepath.Base(found.name))
}

// findToWrite also allows the staging files that a file is prepared in.
func (d confinedDisk) findToWrite(name string) (rooted, error) {
	if found, err := d.find(name); err != nil || stagingName.MatchString(filepath.Base(found.name)) {
		return found, err
	}
	return d.findToReplace(name)
}

// realPath resolves links and "..", as far as the name exists. It gives "" for a loop.
func realPath(name string, linksLeft *int) string {
	if !filepath.IsAbs(name) {
		directory, _ := os.Getwd()
		name = directory + string(filepath.Separator) + name
	}
	volume := filepath.VolumeName(name)
	resolved := volume + string(filepath.Separator)
	for part := range strings.SplitSeq(filepath.ToSlash(name[len(volume):]), "/") {
		folder := resolved
		resolved = filepath.Join(folder, part)
		target, err := os.Readlink(resolved)
		if err != nil {
			continue
		}
		if *linksLeft--; *linksLeft < 0 {
			return ""
		}
		if !filepath.IsAbs(target) {
			target = folder + string(filepath.Separator) + target
		}
		if resolved = realPath(target, linksLeft); resolved == "" {
			return ""
		}
	}
	return resolved
}

// judge says the same of a file outside the roots whether it exists or not.
func (d confinedDisk) judge(resolved string) (rooted, error) {
	refusal := fmt.Errorf("%w: it is outside the server's roots (%s)", ErrConfined, strings.Join(d.limits.Roots, ", "))
	for _, root := range d.limits.Roots {
		links := maximumLinks
		root = realPath(root, &links)
		name, err := filepath.Rel(root, resolved)
		switch {
		case err != nil || resolved == "" || !filepath.IsLocal(name):
		case isHidden(name) || d.excludes(resolved):
			refusal = fmt.Errorf("%w: it is hidden, or one of Runnel's own files", ErrConfined)
		default:
			return rooted{root, name}, nil
		}
	}
	return rooted{}, refusal
}

func isHidden(name string) bool {
	parts := strings.Split(filepath.ToSlash(name), "/")
	for i, part := range parts {
		if strings.HasPrefix(part, ".") && part != "." && (i < len(parts)-1 || !stagingName.MatchString(part)) {
			return true
		}
	}
	return false
}

// excludes compares files, each of which may have several names. A file that does not exist yet has only its name.
func (d confinedDisk) excludes(resolved string) bool {
	var excluded []fs.FileInfo
	for _, name := range d.limits.Excluded {
		if file, err := os.Stat(name); err == nil {
			excluded = append(excluded, file)
		} else if strings.EqualFold(realPath(name, new(maximumLinks)), resolved) {
			return true
		}
	}
	for ; len(excluded) > 0 && resolved != filepath.Dir(resolved); resolved = filepath.Dir(resolved) {
		file, err := os.Stat(resolved)
		for _, other := range excluded {
			if err == nil && os.SameFile(file, other) {
				return true
			}
		}
	}
	return false
}

// within finds a name, and acts on it in its root.
func within[T any](find func(string) (rooted, error), name string, act func(*os.Root, string) (T, error)) (result T, err error) {
	found, err := find(name)
	if err != nil {
		return result, err
	}
	root, err := os.OpenRoot(found.root)
	if err != nil {
		return result, err
	}
	defer func() { _ = root.Close() }()
	result, err = act(root, found.name)
	if onPath, is := err.(*fs.PathError); is { //nolint:errorlint // Package os does not wrap it.
		onPath.Path = name
	}
	return result, err
}

// change is within for a call with no result.
func change(find func(string) (rooted, error), name string, act func(*os.Root, string) error) error {
	_, err := within(find, name, func(root *os.Root, name string) (struct{}, error) { return struct{}{}, act(root, name) })
	return err
}

func (d confinedDisk) Stat(name string) (fs.FileInfo, error) {
	return within(d.find, name, (*os.Root).Stat)
}

func (d confinedDisk) Lstat(name string) (fs.FileInfo, error) {
	return within(d.findItself, name, (*os.Root).Lstat)
}

func (d confinedDisk) Readlink(name string) (string, error) {
	return within(d.findItself, name, (*os.Root).Readlink)
}

func (d confinedDisk) ReadDir(name string) ([]fs.DirEntry, error) {
	return within(d.find, name, func(root *os.Root, name string) ([]fs.DirEntry, error) {
		return fs.ReadDir(root.FS(), filepath.ToSlash(name))
	})
}

func (d confinedDisk) OpenFile(name string, flag int, mode fs.FileMode) (*os.File, error) {
	find := d.findToWrite
	if flag == os.O_RDONLY {
		find = d.find
	}
	return within(find, name, func(root *os.Root, name string) (*os.File, error) { return root.OpenFile(name, flag, mode) })
}

func (d confinedDisk) MkdirAll(name string, mode fs.FileMode) error {
	return change(d.find, name, func(root *os.Root, name string) error { return root.MkdirAll(name, mode) })
}

func (d confinedDisk) Chmod(name string, mode fs.FileMode) error {
	return change(d.findToWrite, name, func(root *os.Root, name string) error { return root.Chmod(name, mode) })
}

func (d confinedDisk) Remove(name string) error {
	return change(d.findItself, name, func(root *os.Root, name string) error {
		if !stagingName.MatchString(filepath.Base(name)) {
			if err := checkDataName(filepath.Base(name)); err != nil {
				return err
			}
		}
		return root.Remove(name)
	})
}

// Rename treats two roots as two disks.
func (d confinedDisk) Rename(from, to string) error {
	source, err := d.findToWrite(from)
	if err != nil {
		return err
	}
	target, err := d.findToReplace(to)
	if err != nil {
		return err
	}
	if source.root != target.root {
		return syscall.EXDEV
	}
	found := func(string) (rooted, error) { return source, nil }
	return change(found, from, func(root *os.Root, name string) error { return root.Rename(name, target.name) })
}
