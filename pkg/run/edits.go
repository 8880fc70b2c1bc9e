package run

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// A re-run works from what its parent stored. Whoever has corrected something
// that it will not take in must be told, or they would trust figures that are stale.

// noteEdits tells a re-run's forecast which of the stored script, code and criteria have been edited.
func (v *view) noteEdits(ctx context.Context, stored *script.Source, forecast *Forecast) {
	// A script that was stored without its credentials is no longer the text of its file.
	if url, err := location.Resolve(stored.Directory, stored.URL); err == nil && !stored.Substituted && v.wasEdited(ctx, url, stored.Text) {
		forecast.warn("", storable(url)+" was edited, but a re-run uses the stored script", "give it with --script to take the edit in")
	}
	for _, url := range slices.Sorted(maps.Keys(stored.Attachments)) {
		switch {
		case strings.HasPrefix(url, node.FindingPrefix) || !v.wasEdited(ctx, url, stored.Attachments[url]):
		case v.Follows != nil:
			forecast.warn("", storable(url)+" was edited, but a re-run uses the stored copy", "give the script with --script to take the edit in")
		default:
			forecast.Changes = append(forecast.Changes, SourceChange{URL: storable(url), Kind: FileEdited, Ignored: !v.Redo.Changed})
		}
	}
}

// wasEdited is false for a file that cannot be read, since the stored text is then all there is.
func (v *view) wasEdited(ctx context.Context, url, stored string) bool {
	const byteOrderMark = "\uFEFF"
	text, err := v.files.ReadAll(ctx, url, maxAttachmentBytes)
	return err == nil && strings.TrimPrefix(string(text), byteOrderMark) != strings.TrimPrefix(stored, byteOrderMark)
}

// noteUnseenSource warns of a node that keeps rows from a source that is no file, though changes were asked for.
func (n *nodeView) noteUnseenSource(steps []*step, forecast *Forecast) {
	if n.run.Redo.Changed && len(n.Inputs) == 0 && !plannedFiles(steps) {
		forecast.warn(n.Name, "a change in its source cannot be seen, so it keeps the rows that it read before", "add --node "+n.Name+" to read them again")
	}
}

func (f *Forecast) warn(nodeName, message, hint string) {
	f.Warnings = append(f.Warnings, script.Diagnostic{Warning: true, Node: nodeName, Message: message, Hint: hint})
}
