package node

import (
	"slices"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/script"
)

// DeliverStage is the stage in which Execute gets an output's Delivery.
//
// The engine runs it where it would publish files: once the run's checks have
// passed, and unless the run is stopped. It may run more than once, even at the
// same time, and a re-run never adopts it.
const DeliverStage = "deliver"

// Sender tells an attempt at a delivery whose it is.
type Sender struct {
	RunID     string
	RunNumber int
	// Lineage is the same for a run, its follow-ups and all their re-runs.
	Lineage string
}

// Database checks the URL of a database that the node uses. See location.Files.Database.
func (b *Builder) Database(text script.Text, schemes ...string) string {
	if !text.Present() {
		return ""
	}
	b.program.URLSpans, b.compiled.URLs = append(b.program.URLSpans, text.Span), append(b.compiled.URLs, text.Value)
	server, err := location.ParseDatabase(text.Value)
	if err != nil {
		b.Errorf(text.Span, "%v", err)
	} else if !slices.Contains(schemes, server.Scheme) {
		b.Errorf(text.Span, "the URL must start with %s://", schemes[0])
	}
	return text.Value
}

// DeliversTo announces that the node's output has a Delivery, to a table of a database.
func (b *Builder) DeliversTo(url, table string) {
	b.compiled.Destination = location.Redact(url) + " table " + table
}

// Unversioned says that the node's source has no version, so a re-run that takes in changes must read it again.
func (b *Builder) Unversioned() { b.compiled.Unversioned = true }
