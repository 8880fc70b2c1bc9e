package webapi

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/runnel-etl/runnel/pkg/location"
)

const (
	// mostVisited bounds a walk of the roots, which may hold any amount of data.
	mostVisited = 100_000
	// sniffedBytes is how much of a file is read to tell what it holds.
	sniffedBytes = 64 << 10
)

// resolve makes a path absolute, and refuses one that is out of bounds.
func (s *Server) resolve(name string) (string, error) {
	url, err := location.Resolve(s.options.Confinement.Roots[0], name)
	if err != nil {
		return "", problemf(http.StatusUnprocessableEntity, "%v", err)
	}
	return url, s.files.Allows(url, false)
}

// resolveLocal is resolve for a file under the roots.
func (s *Server) resolveLocal(name string) (string, error) {
	path, err := s.resolve(name)
	if err == nil && !location.IsLocal(path) {
		err = problemf(http.StatusUnprocessableEntity, "%s is not a file under the server's roots", name)
	}
	return path, err
}

// shorten makes a path under the first root relative.
func (s *Server) shorten(path string) string {
	if relative, err := filepath.Rel(s.options.Confinement.Roots[0], path); err == nil && filepath.IsLocal(relative) {
		path = relative
	}
	return filepath.ToSlash(path)
}

// walkRoots visits each file under the roots once, until it has taken the most that are wanted.
func (s *Server) walkRoots(ctx context.Context, most int, take func(path string) bool) (truncated bool, err error) {
	visited, taken := 0, map[string]bool{}
	visit := func(path string, entry fs.DirEntry, unreadable error) error {
		if visited++; visited > mostVisited || len(taken) >= most {
			truncated = true
			return fs.SkipAll
		}
		switch {
		case unreadable != nil:
		case entry.IsDir() && (entry.Name() == "node_modules" || s.files.Allows(path, false) != nil):
			return fs.SkipDir
		case !entry.IsDir() && !taken[path] && take(path):
			taken[path] = true
		}
		return ctx.Err()
	}
	for _, root := range s.options.Confinement.Roots {
		// The last slash makes the walk enter a root that is itself a link.
		err = errors.Join(err, filepath.WalkDir(root+string(filepath.Separator), visit))
	}
	return truncated, err
}

func hasSuffix(name string, suffixes ...string) bool {
	return slices.Contains(suffixes, strings.ToLower(filepath.Ext(name)))
}

var nodesKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)"(nodes|queries)"\s*:\s*\{|^\x{FEFF}?['"]?(nodes|queries)['"]?\s*:`)
})

// holding is what a file that is named like a script has in it.
type holding int

const (
	// holdsOther is rows, or what cannot be read as a script.
	holdsOther holding = iota
	holdsScript
	holdsParameters
)

func (s *Server) sniff(ctx context.Context, path string) holding {
	version, err := s.files.Stat(ctx, path)
	if err != nil || version.Size > maxScriptBytes {
		return holdsOther
	}
	reader, err := s.files.Open(ctx, path, version)
	if err != nil {
		return holdsOther
	}
	defer func() { _ = reader.Close() }()
	start := make([]byte, min(version.Size, sniffedBytes))
	switch count, _ := reader.ReadAt(start, 0); {
	case location.StartsList(start[:count]):
		return holdsOther
	case nodesKey().Match(start[:count]):
		return holdsScript
	}
	return holdsParameters
}
