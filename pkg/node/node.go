// Package node defines what a node kind implements, and gives it the parts that
// most kinds share: table writers, shuffles, sorts and checks.
//
// A kind is declared with Define and compiled, once per process and script,
// into a Node. The engine then asks it two things:
//
//	Plan     which stage comes next, given the sealed results of those before?
//	Execute  what are the rows of this one batch?
//
// Either may be called any number of times, concurrently and in any process,
// so a Node keeps no state between calls, and the same batch gives the same bytes.
// A kind that treats each row on its own needs only RowWise.
package node

import (
	"context"
	"encoding/json"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/table"
)

// Node is a compiled node of a script.
type Node interface {
	// Plan runs the node's stages in order through the planner, and returns the node's output.
	Plan(ctx context.Context, planner *Planner) (*Output, error)
	// Execute does one batch and fills in attempt.Result. Its error fails the
	// node, unless it wraps an outage, a damaged chunk or ErrRetry.
	Execute(ctx context.Context, attempt *Attempt) error
}

// Stage is batches that can run side by side. It is stored, and reaches
// Execute in another process.
type Stage struct {
	// Name tells Execute what to do, and people what is happening.
	Name    string  `json:"name"`
	Batches []Batch `json:"batches,omitempty"`
	// Detail is whatever else all the batches need.
	Detail json.RawMessage `json:"detail,omitempty"`
	// Rows, if known, is what the batches must read in total for the stage to be sealed.
	Rows *int64 `json:"rows,omitempty"`
	// RangeBits is table.Shape.RangeBits for the parts that the batches write; see Planner.RangeBits.
	RangeBits uint8 `json:"range_bits,omitempty"`
	// Auxiliary marks a stage that only prepares or checks rows, so that
	// progress does not count them twice.
	Auxiliary bool `json:"auxiliary,omitempty"`
	// Tentative lets Plan judge a batch's failure, which otherwise fails the node.
	// The stage still ends at its first failed batch: every earlier batch has a
	// result, and later ones may not.
	Tentative bool `json:"tentative,omitempty"`
	// UserCode marks a stage that may have side effects, to which rerun_policy applies.
	UserCode bool `json:"user_code,omitempty"`
}

// Batch is one unit of work. All of it but Label and Origin goes into its fingerprint.
type Batch struct {
	// Label names the batch for people.
	Label string `json:"label,omitempty"`
	// Origin is the URL of the one file that the rows of its main input came from, if there is one.
	Origin string        `json:"origin,omitempty"`
	Inputs []table.Slice `json:"inputs,omitempty"`
	Source *Source       `json:"source,omitempty"`
	// Destination is the file that the batch stages with Attempt.CreateFile.
	Destination string `json:"destination,omitempty"`
	// Detail is whatever else the batch needs.
	Detail json.RawMessage `json:"detail,omitempty"`
}

// Source is a range of one version of a file, in units that suit its format.
type Source struct {
	URL   string        `json:"url"`
	Info  location.Info `json:"info"`
	Start int64         `json:"start"`
	End   int64         `json:"end"`
	// Container is set if the file is packed in another. Info is then that of its content, and URL only names it.
	Container *Container `json:"container,omitempty"`
	// Sample, in a preview, is about how many bytes of values to read.
	Sample int64 `json:"sample,omitempty"`
}

// Container is one version of a compressed file or an archive.
type Container struct {
	URL  string        `json:"url"`
	Info location.Info `json:"info"`
	// Detail tells the node kind where the content is.
	Detail json.RawMessage `json:"detail"`
}

// Result is what one attempt produced.
type Result struct {
	Part   *table.Part `json:"part,omitempty"`
	Side   *table.Part `json:"side,omitempty"`
	File   *File       `json:"file,omitempty"`
	Counts Counts      `json:"counts"`
	// Detail is for Plan. It is kept even if the attempt fails.
	Detail json.RawMessage `json:"detail,omitempty"`
	// Opening hashes the first rows of a file, if the batch read those. It tells a copy under another name.
	Opening string `json:"opening,omitempty"`
	// Notes, in DeliverStage, join those of the output.
	Notes []string `json:"notes,omitempty"`
	// Failure is set by the engine, to the text of Execute's error.
	Failure string `json:"failure,omitempty"`
}

// File is a complete file that waits, under a hidden name, to be published.
type File struct {
	Destination string `json:"destination"`
	Staged      string `json:"staged"`
	Rows        int64  `json:"rows"`
	Bytes       int64  `json:"bytes"`
	// Checksum is the XXH3 hash of its bytes.
	Checksum uint64 `json:"checksum,string"`
	// Version is set by the engine if the destination, while it has that version, already holds these bytes.
	Version string `json:"version,omitempty"`
	// Group names, in a series, the files that are replaced together.
	Group string `json:"group,omitempty"`
}

// The values of Output.Earlier.
const (
	KeepEarlier   = "keep"
	RemoveEarlier = "remove"
)

// Output is a finished node: a table, or files for the engine to publish.
type Output struct {
	Table *table.Table `json:"table,omitempty"`
	// Sides holds the side tables by name; see Builder.DeclareSide.
	Sides  map[string]*table.Table `json:"sides,omitempty"`
	Checks []CheckResult           `json:"checks,omitempty"`
	Files  []File                  `json:"files,omitempty"`
	Counts Counts                  `json:"counts"`
	// Delivery, in place of files, is a batch that changes something outside the store; see DeliverStage.
	Delivery *Batch `json:"delivery,omitempty"`
	// Cursor, in an incremental source, is the position after the rows that it read; see Builder.Incremental.
	Cursor json.RawMessage `json:"cursor,omitempty"`
	// Series names a set of files that has no fixed first member, and may be empty.
	Series string `json:"series,omitempty"`
	// Earlier says what becomes of the groups that the last output of the series had and this lacks:
	// KeepEarlier or RemoveEarlier. With neither, they fail the publishing, except in a re-run of their run.
	Earlier string `json:"earlier,omitempty"`
	// Notes tells the user what the node assumed, or what they may not expect.
	Notes []string `json:"notes,omitempty"`
	// Sampled means that the node left some of its source unread; see Builder.SampleBytes.
	Sampled bool `json:"sampled,omitempty"`
	// Skipped means that the node's condition was not true, for SkipReason. It then has no tables or files.
	Skipped    bool   `json:"skipped,omitempty"`
	SkipReason string `json:"skip_reason,omitempty"`
}
