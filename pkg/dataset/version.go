package dataset

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/table"
)

var (
	// ErrNotFound marks a dataset, version or index that does not exist, or no longer does.
	ErrNotFound = errors.New("not found")
	// ErrExpired is the ErrNotFound of a version that a collection has let go.
	ErrExpired = fmt.Errorf("collected by gc, and so %w", ErrNotFound)
	// ErrInvalid marks a request that does not fit the dataset, such as rows with a column of another type.
	ErrInvalid = errors.New("invalid request")
	// ErrConflict marks a request that something else has overtaken or stands in the way of.
	ErrConflict = errors.New("conflict")
)

// refusal is one of the errors above, in words of its own.
type refusal struct {
	kind error
	text string
}

func (r *refusal) Error() string { return r.text }
func (r *refusal) Unwrap() error { return r.kind }

func refuse(kind error, format string, arguments ...any) error {
	return &refusal{kind: kind, text: fmt.Sprintf(format, arguments...)}
}

var namePattern = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,63}$`)

// CheckName refuses, with ErrInvalid, a name that no dataset may have.
func CheckName(name string) error {
	if !namePattern.MatchString(name) {
		return refuse(ErrInvalid, "dataset %.80q: a name has up to 64 lower-case letters, digits, _ and -, and starts with a letter", name)
	}
	return nil
}

// Operation is what made a version.
type Operation string

// The operations.
const (
	Append Operation = "append"
	// Replace takes the place of one period's parts or, without a period, of all.
	Replace Operation = "replace"
	// Correct is an append that takes the place of the one made by the run that it re-runs.
	Correct Operation = "correct"
	// Compact merges some parts into one, and changes no row.
	Compact  Operation = "compact"
	Rollback Operation = "rollback"
	Drop     Operation = "drop"
)

// Version is one state of a dataset. It is shared, and must not be changed.
type Version struct {
	Format    int       `json:"format"`
	Dataset   string    `json:"dataset"`
	Number    int       `json:"number"`
	At        time.Time `json:"at"`
	Operation Operation `json:"operation"`
	Writer    Writer    `json:"writer,omitzero"`
	// Period is the one that the operation was about, if any.
	Period string `json:"period,omitempty"`
	// Restores is the version that a rollback went back to.
	Restores int `json:"restores,omitempty"`
	// Repeats is set in an append that added nothing, since that version has the same files and rows.
	Repeats int `json:"repeats,omitempty"`
	// AsOf is how recent the rows of a replace or a merge are; see Basis. Those of an append are as of At.
	AsOf time.Time `json:"as_of,omitzero"`
	// Along names the other datasets that the writer's run writes, each with its node; see Catalog.FindTear.
	Along map[string]string `json:"along,omitempty"`

	Contents
	// Added describes the part that goes by this version's number, or is nil.
	Added *Summary `json:"added,omitempty"`

	// Changed is the last version, up to this one, that changed the rows. Rewound
	// is the last rollback or drop, and Dropped the last drop.
	Changed int `json:"changed,omitempty"`
	Rewound int `json:"rewound,omitempty"`
	Dropped int `json:"dropped,omitempty"`

	// ID is unique to the call that proposed the version. Key and Content are hashes of its key and its rows.
	ID      string `json:"id"`
	Key     string `json:"key,omitempty"`
	Content string `json:"content,omitempty"`
}

// Contents is all that a rollback restores.
type Contents struct {
	Schema  column.Schema `json:"schema,omitempty"`
	Indexes []Index       `json:"indexes,omitempty"`
	Cursors []Cursor      `json:"cursors,omitempty"`
	// Parts lists the parts in the order of their rows; see Catalog.Parts.
	Parts Spans `json:"parts,omitempty"`
	Rows  int64 `json:"rows"`
	// Bytes is the stored size of the parts and their indexes.
	Bytes int64 `json:"bytes"`
}

// Exists reports whether the dataset has been written, and not dropped since.
func (v *Version) Exists() bool { return v.Number > v.Dropped }

// Writer says who made a version, and from what.
type Writer struct {
	User    string `json:"user,omitempty"`
	Comment string `json:"comment,omitempty"`
	// Keyspace, Run, RunID and Node are set if a run did.
	Keyspace string `json:"keyspace,omitempty"`
	Run      int    `json:"run,omitempty"`
	RunID    string `json:"run_id,omitempty"`
	Node     string `json:"node,omitempty"`
	// Sources names the first files, datasets and streams behind the rows. MoreSources counts the rest.
	Sources     []string `json:"sources,omitempty"`
	MoreSources int      `json:"more_sources,omitempty"`
}

// Index is a key by which every part has a sorted copy, with all its columns.
type Index struct {
	Name string     `json:"name"`
	Key  column.Key `json:"key"`
}

// Cursor is how far a dataset has taken in one source.
type Cursor struct {
	// Source identifies what is read, for people too, as in "dataset events". Name tells its readers apart.
	Source string `json:"source"`
	Name   string `json:"name"`
	// Position means something only to the source. It is nil before the first read.
	Position json.RawMessage `json:"position,omitempty"`
	// MovedBy is the By of its last move.
	MovedBy json.RawMessage `json:"moved_by,omitempty"`
}

func (c Cursor) isSame(other Cursor) bool { return c.Source == other.Source && c.Name == other.Name }

// Cursor returns the one with the same source and name as another, or a zero one.
func (c *Contents) Cursor(like Cursor) Cursor {
	if i := slices.IndexFunc(c.Cursors, like.isSame); i >= 0 {
		return c.Cursors[i]
	}
	return Cursor{}
}

// Position returns where a cursor stands, or nil.
func (c *Contents) Position(of Cursor) json.RawMessage { return c.Cursor(of).Position }

// Summary is the little that planning needs of a part.
type Summary struct {
	Rows  int64 `json:"rows"`
	Bytes int64 `json:"bytes"`
	// Appends counts those that were merged into it.
	Appends int `json:"appends,omitempty"`
	// Indexes names those of which it has a sorted copy.
	Indexes []string `json:"indexes,omitempty"`
	// Part is the manifest if that is small. Otherwise Pages locates it.
	Part  *Part        `json:"part,omitempty"`
	Pages *table.Chunk `json:"pages,omitempty"`
}

// Part is a manifest of some rows. It is shared, and must not be changed.
type Part struct {
	Chunks table.Chunks `json:"chunks,omitempty"`
	// ColumnBytes is the size in memory of each column that the chunks have.
	ColumnBytes []int64 `json:"column_bytes,omitempty"`
	// Sorted holds the rows again for each index, by its name; see IndexShape.
	Sorted map[string]table.Chunks `json:"sorted,omitempty"`
	// Appends, in a merged part, has the version and row count of each append in it, in row order.
	Appends [][2]int64 `json:"appends,omitempty"`
}

// Extend adds a table's part to the rows.
func (p *Part) Extend(more table.Part) {
	for _, chunk := range more.Chunks {
		chunk.Range, chunk.FirstKey, chunk.LastKey = table.HashRange{}, nil, nil
		p.Chunks = append(p.Chunks, chunk)
	}
	for i, bytes := range more.ColumnBytes {
		if i == len(p.ColumnBytes) {
			p.ColumnBytes = append(p.ColumnBytes, 0)
		}
		p.ColumnBytes[i] += bytes
	}
}

func (p *Part) allChunks() table.Chunks {
	all := slices.Clone(p.Chunks)
	for _, sorted := range p.Sorted {
		all = append(all, sorted...)
	}
	return all
}
