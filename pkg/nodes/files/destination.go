package files

import (
	"strings"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// destination resolves a writer's template. In the short form it refuses one that the writer's own rows
// come from: that would destroy an export, or have the next run count this one's output as input.
func destination(builder *node.Builder, template script.Text) string {
	url := builder.Destination(template)
	if strings.HasSuffix(template.Value, "/") {
		builder.Errorf(template.Span, "this is a folder").Hint = "add the file's name"
	}
	if url == "" || !builder.Node.Short {
		return url
	}
	for _, ancestor := range builder.Ancestors() {
		for _, source := range ancestor.URLs {
			if source != ancestor.Destination && location.Covers(source, url) {
				builder.Errorf(template.Span, "node %q reads this file, so a run would change its own input", ancestor.Name).
					Hint = "write it under another name, or to another folder"
				return url
			}
		}
	}
	return url
}
