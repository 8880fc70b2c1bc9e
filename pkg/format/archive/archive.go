// Package archive reads the members of tar and zip archives where they lie, holding only their names in memory.
//
// An archive that is cut short is an error, even between two members, and so is
// a wanted member that cannot be read. Nothing is ever written to disk.
package archive

import (
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/runnel-etl/runnel/pkg/format/compress"
)

// ErrDamaged means that an archive cannot be read to its end.
var ErrDamaged = errors.New("the archive is cut short or damaged")

// Kind is a kind of archive. The zero Kind is none.
type Kind struct {
	tar, zip bool
	codec    compress.Codec
}

var kindsBySuffix = map[string]Kind{
	".tar": {tar: true}, ".zip": {zip: true}, ".tgz": {tar: true, codec: compress.Gzip}, ".tzst": {tar: true, codec: compress.Zstd},
}

// Cut returns a file's name without the suffixes that make it an archive, and what those say.
func Cut(name string) (bare string, kind Kind) {
	bare, codec := compress.Cut(name)
	suffix := path.Ext(bare)
	kind = kindsBySuffix[strings.ToLower(suffix)]
	switch {
	case kind == Kind{tar: true}:
		kind.codec = codec
	case kind == Kind{} || codec != "":
		return name, Kind{}
	}
	return strings.TrimSuffix(bare, suffix), kind
}

// Listable reports whether members can be found, and read, without reading what comes before them.
func (k Kind) Listable() bool { return k.zip || k.tar && k.codec == "" }

// Member is where a file lies in a Listable archive.
type Member struct {
	Name   string `json:"name"`
	Offset int64  `json:"offset"`
	// Stored is the bytes that it takes there.
	Stored int64 `json:"stored"`
	// Zip is nil in a tar.
	Zip *Zipped `json:"zip,omitempty"`
}

// List returns the members of a Listable archive that match a pattern, in their order, and at least one.
func (k Kind) List(file io.ReaderAt, size int64, pattern string) ([]Member, error) {
	if k.zip {
		return listZip(file, size, &selection{pattern: pattern})
	}
	return listTar(file, size, &selection{pattern: pattern})
}

// CheckPattern refuses a malformed pattern. In one, *, **, ?, [a-z] and {a,b} work as in a shell.
// A pattern with no slash matches in every folder.
func CheckPattern(pattern string) error {
	if !doublestar.ValidatePattern(pattern) {
		return fmt.Errorf("the pattern %q has a bracket or brace that is not closed", pattern)
	}
	return nil
}

// selection picks members by name.
type selection struct {
	pattern string
	matched bool
	// others has the first few names that did not match.
	others []string
	taken  map[string]bool
}

var errTwice = errors.New("it comes twice, as after tar --update, and both versions would be read; make the archive anew")

// isNew reports whether a wanted member's name, as the archive spells it, comes for the first time.
func (s *selection) isNew(spelled string) bool {
	if s.taken == nil {
		s.taken = map[string]bool{}
	}
	name := path.Clean("/" + spelled) // Names that are not UTF-8 may be alike once they are tidy.
	taken := s.taken[name]
	s.taken[name] = true
	return !taken
}

// tidy returns a member's name as users write it.
func tidy(name string) string {
	return strings.TrimPrefix(path.Clean("/"+strings.ReplaceAll(strings.ToValidUTF8(name, "\ufffd"), `\`, "/")), "/")
}

func (s *selection) wants(name string) bool {
	const mostListed = 10
	pattern, subject := strings.TrimPrefix(s.pattern, "./"), name
	if !strings.Contains(s.pattern, "/") {
		subject = path.Base(name)
	}
	switch base := path.Base(name); {
	case strings.HasPrefix(base, "._") || base == ".DS_Store" || strings.Contains("/"+name, "/__MACOSX/"): // What macOS adds.
	case subject == pattern || doublestar.MatchUnvalidated(pattern, subject):
		s.matched = true
		return true
	case len(s.others) < mostListed:
		s.others = append(s.others, name)
	case len(s.others) == mostListed:
		s.others = append(s.others, "and more")
	}
	return false
}

// verdict returns an error if no member matched.
func (s *selection) verdict() error {
	switch {
	case s.matched:
		return nil
	case s.others == nil:
		return errors.New("the archive holds no file")
	}
	return fmt.Errorf("no member matches %q; there are: %s", s.pattern, strings.Join(s.others, ", "))
}

// damaged keeps only the text of a cause, lest it pass for the end of a file or for a dropped connection.
func damaged(cause error) error { return fmt.Errorf("%w: %s", ErrDamaged, cause.Error()) }
