package files

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/runnel-etl/runnel/pkg/location"
)

// InferScript returns a script that loads the files at a URL into a table named after them. See InferReader.
func InferScript(ctx context.Context, files *location.Files, directory, url string, hints Hints) (string, error) {
	reader, err := InferReader(ctx, files, directory, url, hints)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("{\n  \"nodes\": {\n    %q: {\n      \"r\": %s\n    }\n  }\n}\n", TableNamedAfter(url), NestReader(reader)), nil
}

// NestReader indents what InferReader returned for its place in a script, and leaves out any credentials.
func NestReader(reader string) string {
	return location.Redact(strings.ReplaceAll(reader, "\n", "\n      "))
}

var notInTableName = regexp.MustCompile(`[^a-z0-9_]+`)

// TableNamedAfter makes a valid table name of a file's.
func TableNamedAfter(url string) string {
	const longest = 41
	stem, _, _ := strings.Cut(cmp.Or(location.Base(url), path.Base(url)), ".")
	name := cmp.Or(strings.Trim(notInTableName.ReplaceAllString(strings.ToLower(stem), "_"), "_"), "data")
	name = name[:min(len(name), longest)]
	if name[0] <= '9' || strings.HasPrefix(name, "idx") || strings.HasPrefix(name, "wf") || strings.HasPrefix(name, "system") {
		return "_" + name
	}
	return name
}
