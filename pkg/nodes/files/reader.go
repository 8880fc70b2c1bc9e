// Package files holds the node kinds that load files into a table and write a table to files.
//
// A format only splits, describes and reads files (inputFormat) or writes them
// (outputFormat). Declarations, inference, rejects, source columns and the
// division of an output into files are the same for all formats.
//
// What a reader gives, line numbers and failures included, does not depend on
// where its files are split.
package files

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/intake"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Reader is the node kind that loads files into a table, keeping the order of their rows.
var Reader = node.Define("file_table", "Loads CSV, TSV, JSON, Parquet or xlsx files into a table.", newReader)

type readerSettings struct {
	Reader fileSettings             `key:"r" required:"true"`
	Writer node.TableWriterSettings `key:"w" required:"true"`
}

type fileSettings struct {
	Span            script.Span
	URLs            []script.Text              `key:"urls" holds:"file" required:"true" single:"true" doc:"The files to read, in order. An asterisk matches many, and a final slash all in a folder."`
	Columns         script.Map[columnSettings] `key:"columns" doc:"The columns to read, by the name that r gives them; by default all, with the types that they prove to have."`
	Member          script.Text                `key:"member" doc:"A pattern for the files to read in a tar or zip archive, such as *.csv."`
	Format          script.Text                `key:"format" choices:"csv,tsv,ndjson,json,parquet,xlsx" doc:"The files' format; by default what their suffix says, or csv."`
	Encoding        script.Text                `key:"encoding" doc:"The encoding of text, such as windows-1252; by default UTF-8, or UTF-16 after a byte order mark."`
	Sheet           script.Text                `key:"sheet" doc:"The sheet of a workbook to read; by default the one that has data."`
	CSV             csvFileSettings            `key:"csv"`
	Skip            []script.Text              `key:"skip" single:"true" doc:"Labels of rows to leave out, such as Total: the text of any one cell, or its start and an asterisk. An empty list says that no row is a total."`
	Rejects         *intake.BudgetSettings     `key:"rejects" doc:"How many bad rows may go to TABLE.rejects; by default the first fails the run."`
	ExpectFiles     *int                       `key:"expect_files" min:"1" doc:"The number of files that there must be."`
	AllowDuplicates bool                       `key:"allow_duplicates" doc:"Reads files that have the same content, which otherwise fail a node in the short form."`
	Source          script.Text                `key:"source" doc:"A name for a column that holds each row's file."`
	Line            script.Text                `key:"line" doc:"A name for a column that holds each row's line in its file, from 1."`
}

type reader struct {
	urls    []string
	member  string
	format  inputFormat
	columns []inputColumn
	// inferred is nil if the columns are declared.
	inferred *inference
	// addsSource and addsLine say which columns follow the file's own, in that order.
	addsSource, addsLine bool
	budget               *intake.Budget
	expectFiles          *int
	refusesDuplicates    bool
	refusesTotals        bool
	writer               *node.TableWriter
	sampleBytes          int64
}

func newReader(builder *node.Builder, settings *readerSettings) node.Node {
	file := &settings.Reader
	n := &reader{
		member: file.Member.Value, addsSource: file.Source.Value != "", addsLine: file.Line.Value != "",
		budget: intake.NewBudget(builder, file.Rejects, rejectsSchema), expectFiles: file.ExpectFiles, refusesDuplicates: builder.Node.Short && !file.AllowDuplicates,
		refusesTotals: builder.Node.Short, sampleBytes: builder.SampleBytes(),
	}
	for _, url := range file.URLs {
		for _, reference := range []string{script.SourceReference, script.PartitionReference} {
			if strings.Contains(url.Value, reference) {
				builder.Errorf(url.Span, "parameter %q is not set", strings.Trim(reference, "{}"))
			}
		}
		url.Value = folderPattern(url.Value)
		n.urls = append(n.urls, builder.URL(url))
	}
	if (len(file.URLs) == 0 || file.Columns != nil && len(file.Columns) == 0) && !builder.Failed() {
		builder.Errorf(file.Span, "a file reader needs at least one URL and one column")
	}
	checkMember(builder, file, n.urls)
	name := inputFormatName(file, n.urls)
	if file.Sheet.Present() && name != formatXLSX {
		builder.Errorf(file.Sheet.Span, `only a workbook has sheets; set "format" to xlsx if these files are workbooks`)
	}
	checkSkip(builder, file, name)
	n.columns = declareColumns(builder, file, name)
	var err error
	if n.format, err = newInputFormat(name, file); err != nil {
		mistake, _ := errors.AsType[settingError](err)
		builder.Errorf(cmp.Or(mistake.at, file.Span), "%v", err)
	} else if separator := file.CSV.Separator; len(separator.Value) > 1 {
		builder.Warnf(separator.Span, "only the separator's first character, %q, is used", separator.Value[0])
	}
	if file.Columns == nil && !builder.Failed() {
		n.inferColumns(builder, file)
	}
	n.writer = builder.TableWriter(&settings.Writer, expression.Input{Alias: "r", Schema: n.schema(builder, file)})
	return n
}

func folderPattern(url string) string {
	if strings.HasSuffix(url, "/") {
		return url + "*"
	}
	return url
}

// schema returns what the node's expressions see, or nil if the columns are unknown.
func (n *reader) schema(builder *node.Builder, file *fileSettings) (schema column.Schema) {
	if len(n.columns) == 0 {
		return nil
	}
	for _, c := range n.columns {
		schema = append(schema, c.Field)
	}
	add := func(name script.Text, t column.Type) {
		if schema.Index(name.Value) >= 0 {
			builder.Errorf(name.Span, "there is already a column %q", name.Value)
		}
		schema = append(schema, column.Field{Name: name.Value, Type: t})
	}
	if n.addsSource {
		add(file.Source, column.String)
	}
	if n.addsLine {
		add(file.Line, column.Int)
	}
	return schema
}

func (n *reader) Plan(ctx context.Context, planner *node.Planner) (*node.Output, error) {
	first, err := planner.Run(func() (*node.Stage, error) {
		batches, err := n.planBatches(ctx, planner)
		return &node.Stage{Name: readStage, Batches: batches, Tentative: true}, err
	})
	if err != nil {
		return nil, err
	}
	read, err := chain(planner, first)
	if err != nil {
		return nil, err
	}
	if err := judge(n.budget, read); err != nil {
		return nil, err
	}
	if err := read.judgeTotals(n.refusesTotals); err != nil {
		return nil, err
	}
	var duplicates []string
	if !read.sampled() { // Comparing files reads them whole.
		if duplicates, err = n.findDuplicates(planner, read); err != nil {
			return nil, err
		}
	}
	if n.refusesDuplicates && len(duplicates) > 0 {
		return nil, fmt.Errorf("%s; remove one, or set allow_duplicates to read both", duplicates[0])
	}
	output, err := n.writer.Finish(planner, read.Sealed)
	if err != nil {
		return nil, err
	}
	output.Notes, output.Sampled = n.notes(read, duplicates), read.sampled()
	if n.budget != nil {
		err = addRejects(planner, read, output)
	}
	return output, err
}

// planBatches splits each file by its own size, so that its batches stay the same whatever happens to other files.
func (n *reader) planBatches(ctx context.Context, planner *node.Planner) (batches []node.Batch, err error) {
	files, err := listContents(ctx, planner.Files, n.urls, n.member, n.format)
	switch {
	case err != nil:
		return nil, err
	case n.expectFiles != nil && len(files) != *n.expectFiles:
		return nil, fmt.Errorf("expect_files is %d, but there are %d: %s", *n.expectFiles, len(files), listNames(files))
	case n.inferred != nil && n.inferred.Versions != versionsOf(files):
		return nil, errors.New("the files have changed since their columns were inferred; start the run again")
	}
	chosen := sampleOf(files, n.sampleBytes)
	for position, file := range chosen {
		size, place := planner.Sizing.BatchSize(file.Info.Size), placement{File: file.name}
		if file.Sample > 0 {
			size, place.Last = unsplit, position == len(chosen)-1 && len(chosen) < len(files)
		}
		pieces, err := n.format.split(ctx, planner.Files, file.Source, size)
		if err != nil {
			return nil, err
		}
		for i, piece := range pieces {
			label := location.Base(file.URL)
			if len(pieces) > 1 {
				label = fmt.Sprintf("%s, part %d of %d", label, i+1, len(pieces))
			}
			batches = append(batches, node.Batch{Label: label, Source: &piece, Detail: node.Detail(place)})
		}
	}
	return batches, nil
}

func (n *reader) Execute(ctx context.Context, attempt *node.Attempt) error {
	if attempt.Stage.Name == numberStage {
		return numberRejects(ctx, attempt)
	}
	return withFile(ctx, attempt.Files, attempt.Batch.Source, func(file location.Reader) error {
		var err error
		switch attempt.Stage.Name {
		case surveyStage:
			err = n.survey(attempt, file)
		case compareStage:
			err = hashFile(attempt, file)
		default:
			err = n.load(ctx, attempt, file)
		}
		// What unpacks a file does not know its name. A failure with an extent is named by Plan.
		if source := attempt.Batch.Source; err != nil && attempt.Result.Detail == nil && source.Container != nil && source.Info.Sequential {
			err = fmt.Errorf("%s: %w", source.URL, err)
		}
		return err
	})
}

func decodeDetail(detail json.RawMessage, into any) error {
	if detail == nil {
		return nil
	}
	return json.Unmarshal(detail, into)
}
