package location

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Covers reports whether reading a URL, which may be a pattern, would read the file. Both are resolved.
func Covers(url, file string) bool {
	if !IsPattern(url) {
		return url == file
	}
	before, _, _ := strings.Cut(filepath.ToSlash(url), "*")
	literal, _ := path.Split(before)
	below, inside := strings.CutPrefix(filepath.ToSlash(file), literal)
	return inside && doublestar.MatchUnvalidated(filepath.ToSlash(url)[len(literal):], below)
}
