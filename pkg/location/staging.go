package location

import (
	"context"
	"errors"
	"fmt"
	neturl "net/url"
	"regexp"
	"strings"

	"github.com/zeebo/xxh3"
)

// A staging file is called .NAME.runnel-HASH-TOKEN. NAME is cut short so that
// the whole fits a file system's 255 bytes; HASH is of the full name.
const stagedNameBytes = 64

var stagingName = regexp.MustCompile(`^\.(?s:(.*))\.runnel-[0-9a-f]{16}-`)

func stagingPrefix(name string) string {
	short := strings.ToValidUTF8(name[:min(len(name), stagedNameBytes)], "")
	return fmt.Sprintf(".%s.runnel-%016x-", short, xxh3.HashString(name))
}

// Staging returns the hidden sibling of destination in which the writer
// identified by token prepares it. A token may have up to 160 letters, digits,
// dots, dashes and underscores.
func Staging(destination, token string) string {
	return Sibling(destination, stagingPrefix(Base(destination))+neturl.QueryEscape(token))
}

// RemoveStaging deletes the staging files of destination whose token starts with tokenPrefix.
func (f *Files) RemoveStaging(ctx context.Context, destination, tokenPrefix string) error {
	return f.RemoveStagingOf(ctx, []string{destination}, tokenPrefix)
}

// RemoveStagingOf is RemoveStaging for one or more destinations in the same folder, which it lists once.
func (f *Files) RemoveStagingOf(ctx context.Context, destinations []string, tokenPrefix string) error {
	prefix, err := parse(Staging(destinations[0], tokenPrefix))
	if err != nil {
		return err
	}
	wanted := map[string]bool{}
	for _, destination := range destinations {
		wanted[stagingPrefix(Base(destination))] = true
	}
	if len(wanted) > 1 {
		prefix = prefix.sibling(".")
	}
	isStaged := func(name string) bool {
		start := stagingName.FindString(name)
		return wanted[start] && strings.HasPrefix(name[len(start):], neturl.QueryEscape(tokenPrefix))
	}
	entries, err := f.list(ctx, prefix)
	for _, entry := range entries {
		if !entry.folder && isStaged(entry.name) {
			err = errors.Join(err, f.Remove(ctx, prefix.sibling(entry.name).String()))
		}
	}
	if store, ok := f.drivers[prefix.scheme].(*s3Driver); ok && err == nil {
		store.abortUploads(ctx, prefix, isStaged)
	}
	return err
}

// finalName returns the name under which a file will be published: its own,
// unless it is a staging file. A name that was cut short is sought among the
// neighbours, and is not found if no such file exists yet.
func finalName(name string, neighbours func() []entry) string {
	match := stagingName.FindStringSubmatch(name)
	if match == nil {
		return name
	}
	if stagingPrefix(match[1]) == match[0] {
		return match[1]
	}
	for _, neighbour := range neighbours() {
		if stagingPrefix(neighbour.name) == match[0] {
			return neighbour.name
		}
	}
	return name
}
