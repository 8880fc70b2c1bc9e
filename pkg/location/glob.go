package location

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// IsPattern reports whether url stands for a set of files. Only an asterisk
// makes a pattern, so that other punctuation in a file's name needs no escape.
func IsPattern(url string) bool {
	at, err := parse(url)
	return err == nil && !at.isWeb() && strings.Contains(at.path, "*")
}

// Glob returns, sorted, the files that match a pattern, which may be none.
// The folders before the first asterisk are literal; from there on *, **, ?,
// [a-z] and {a,b} work as in a shell, and likewise pass over hidden names
// unless the pattern spells their dot. Staging files never match. A URL that
// is not a pattern comes back as it is.
func (f *Files) Glob(ctx context.Context, pattern string) ([]string, error) {
	at, err := parse(pattern)
	if err != nil {
		return nil, err
	}
	if !IsPattern(pattern) {
		return []string{pattern}, nil
	}
	before, _, _ := strings.Cut(at.path, "*")
	literal, _ := path.Split(before)
	segments := strings.Split(at.path[len(literal):], "/")
	for _, segment := range segments {
		if !doublestar.ValidatePattern(segment) {
			return nil, fmt.Errorf("%s: %q has an unclosed bracket or brace", Redact(pattern), segment)
		}
	}
	if segments[len(segments)-1] == "**" {
		segments = append(segments, "*")
	}
	at.path = literal
	matches, err := f.walk(ctx, at, segments)
	slices.Sort(matches)
	return slices.Compact(matches), err
}

// walk lists only the folders that can still match.
func (f *Files) walk(ctx context.Context, folder address, segments []string) ([]string, error) {
	entries, err := f.list(ctx, folder)
	if err != nil {
		return nil, err
	}
	var matches []string
	for _, entry := range entries {
		for _, rest := range remainders(entry, segments) {
			if len(rest) == 0 {
				matches = append(matches, folder.sibling(entry.name).String())
				continue
			}
			below, err := f.walk(ctx, folder.sibling(entry.name+"/"), rest)
			if err != nil {
				return nil, err
			}
			matches = append(matches, below...)
		}
	}
	return matches, nil
}

// remainders returns what is left of the pattern for each way in which entry matches its start.
func remainders(entry entry, segments []string) [][]string {
	segment, rest := segments[0], segments[1:]
	hidden := strings.HasPrefix(entry.name, ".")
	if segment == "**" {
		ways := remainders(entry, rest)
		// Following links here could loop, or read a file twice.
		if entry.folder && !entry.link && !hidden {
			ways = append(ways, segments)
		}
		return ways
	}
	if hidden && (!strings.HasPrefix(segment, ".") || stagingName.MatchString(entry.name)) {
		return nil
	}
	if entry.folder == (len(rest) > 0) && doublestar.MatchUnvalidated(segment, entry.name) {
		return [][]string{rest}
	}
	return nil
}
