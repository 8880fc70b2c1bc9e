package run

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/script"
)

var notInKeyspaceName = regexp.MustCompile(`[^a-z0-9_]+`)

// DefaultKeyspace names a keyspace after a script. A script called just "script" goes by its folder's name.
func DefaultKeyspace(source *script.Source) string {
	const longest = 48
	url, _ := location.Resolve(source.Directory, source.URL)
	name, _, _ := strings.Cut(location.Base(url), ".")
	if name == "script" {
		name = path.Base(strings.ReplaceAll(location.Sibling(url, ""), `\`, "/"))
		name, _, _ = strings.Cut(name, "?")
	}
	name = cmp.Or(strings.Trim(notInKeyspaceName.ReplaceAllString(strings.ToLower(name), "_"), "_"), "script")
	if strings.HasPrefix(name, "system") {
		name = "_" + name
	}
	return name[:min(len(name), longest)]
}
