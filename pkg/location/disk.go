package location

import (
	"io/fs"
	"os"
)

// disk is the calls that the local driver makes. Each does what package os does.
type disk interface {
	Stat(name string) (fs.FileInfo, error)
	Lstat(name string) (fs.FileInfo, error)
	Readlink(name string) (string, error)
	ReadDir(name string) ([]fs.DirEntry, error)
	OpenFile(name string, flag int, mode fs.FileMode) (*os.File, error)
	MkdirAll(name string, mode fs.FileMode) error
	Chmod(name string, mode fs.FileMode) error
	Rename(from, to string) error
	Remove(name string) error
}

type wholeDisk struct{}

func (wholeDisk) Stat(name string) (fs.FileInfo, error)        { return os.Stat(name) }
func (wholeDisk) Lstat(name string) (fs.FileInfo, error)       { return os.Lstat(name) }
func (wholeDisk) Readlink(name string) (string, error)         { return os.Readlink(name) }
func (wholeDisk) ReadDir(name string) ([]fs.DirEntry, error)   { return os.ReadDir(name) }
func (wholeDisk) MkdirAll(name string, mode fs.FileMode) error { return os.MkdirAll(name, mode) }
func (wholeDisk) Chmod(name string, mode fs.FileMode) error    { return os.Chmod(name, mode) }
func (wholeDisk) Rename(from, to string) error                 { return os.Rename(from, to) }
func (wholeDisk) Remove(name string) error                     { return os.Remove(name) }
func (wholeDisk) OpenFile(name string, flag int, mode fs.FileMode) (*os.File, error) {
	return os.OpenFile(name, flag, mode)
}
