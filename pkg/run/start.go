package run

import (
	"context"
	"maps"
	"time"

	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

// maxAttachmentBytes limits a file of code or criteria that a script refers to.
const maxAttachmentBytes = 64 << 20

// Request says what to run.
type Request struct {
	Keyspace string
	// Source is stored without the credentials in its URLs, which stay in this process.
	Source *script.Source
	// ParametersFile names the file that Source's parameters were read from, for the record.
	ParametersFile string
	// Start names the start nodes. None means every node without inputs.
	Start []string
	// Only runs the start nodes and none of their descendants.
	Only        bool
	User        string
	Description string
	// Sizing is table.DefaultSizing if zero.
	Sizing table.Sizing
	// Confinement, unless nil, is stored with the run, and binds every daemon that works on it.
	Confinement *location.Confinement
}

// Compile checks a script as Start would, and fetches into source the files that it refers to.
// It looks up the columns of datasets in schemas.
func Compile(ctx context.Context, source *script.Source, registry *node.Registry, files *location.Files, schemas dataset.Schemas, now time.Time,
) (*node.Program, script.Diagnostics) {
	program, diagnostics := node.Compile(source, node.Options{
		Registry: registry, Now: now, Schemas: schemas,
		Fetch:   func(url string) ([]byte, error) { return files.ReadAll(ctx, url, maxAttachmentBytes) },
		Inspect: func(look func(context.Context, *location.Files) error) error { return look(ctx, files) },
	})
	return program, diagnostics.Redact(location.Redact)
}

// Start stores a run and queues its first batches. It returns the script's
// warnings or, as the error, the script.Diagnostics of a script with mistakes.
func (e *Engine) Start(ctx context.Context, request Request) (Summary, script.Diagnostics, error) {
	prepared, warnings, err := e.Prepare(ctx, request)
	if err == nil {
		_, err = prepared.Store(ctx)
	}
	if err != nil {
		return Summary{}, nil, err
	}
	started, err := prepared.Launch(ctx)
	return started, warnings, err
}

// compileToStore compiles a copy of a script that has gained its attachments and lost its credentials to the keyring of files.
func (e *Engine) compileToStore(ctx context.Context, given *script.Source, files *location.Files, now time.Time,
) (*script.Source, *node.Program, script.Diagnostics) {
	source := *given
	source.Attachments = maps.Clone(source.Attachments)
	program, diagnostics := Compile(ctx, &source, e.options.Registry, files, e.datasets.Schema, now)
	if program != nil {
		if source = *source.Concealed(program.URLSpans, files.Conceal); source.Substituted {
			program, diagnostics = Compile(ctx, &source, e.options.Registry, files, e.datasets.Schema, now)
		}
	}
	return &source, program, diagnostics
}
