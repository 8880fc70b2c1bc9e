package preview

import (
	"bytes"
	"context"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

// shownBytes is the most text of a file in a result.
const shownBytes = 32 << 10

// FileStart is the start of a file that a node would write.
type FileStart struct {
	Destination string `json:"destination"`
	Others      int    `json:"others" doc:"How many more files the node would write."`
	Text        string `json:"text,omitempty" doc:"Its first lines, if it is text. Otherwise the page has its rows."`
}

// showFile describes the first of some files. If that is no text it also returns its rows, provided that a reader can load it unaided.
func (r *runner) showFile(ctx context.Context, files []node.File) (*FileStart, *table.Table, error) {
	first := files[0]
	start := &FileStart{Destination: location.Redact(first.Destination), Others: len(files) - 1}
	content, err := r.written.ReadAll(ctx, first.Staged, first.Bytes)
	if err != nil {
		return nil, nil, err
	}
	if isText(content) {
		start.Text = firstLines(content)
		return start, nil, nil
	}
	return start, r.readBack(ctx, location.Base(first.Destination), content), nil
}

func isText(content []byte) bool { return utf8.Valid(content) && bytes.IndexByte(content, 0) < 0 }

func firstLines(content []byte) string {
	if len(content) <= shownBytes {
		return string(content)
	}
	content = content[:shownBytes]
	if end := bytes.LastIndexByte(content, '\n'); end > 0 {
		content = content[:end]
	}
	return strings.ToValidUTF8(string(content), "")
}

// readBack loads a file that is in memory. It returns nil if that takes settings, as a workbook of several sheets does.
func (r *runner) readBack(ctx context.Context, name string, content []byte) *table.Table {
	const reader = "file"
	url := "/back/file" + path.Ext(strings.TrimSuffix(name, path.Ext(name))) + path.Ext(name)
	r.written.Put(url, content)
	back := *r
	back.previewer.Files, back.outputs = r.written, map[string]*node.Output{}
	text := node.Detail(map[string]any{"nodes": map[string]any{reader: map[string]any{"r": map[string]any{"urls": url}}}})
	program, diagnostics := back.previewer.Draft(ctx, &script.Source{URL: "back.json", Text: string(text), Directory: "/", Substituted: true}, reader)
	if diagnostics.Err() != nil {
		return nil
	}
	output, err := back.run(ctx, program.Node(reader))
	if err != nil {
		return nil
	}
	return output.Table
}
