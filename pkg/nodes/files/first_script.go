package files

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Hints is what the user knows about some files. Each field is the reader's setting of that name, and may be zero.
type Hints struct {
	Member, Sheet, Format, Encoding, Separator, Decimal string
	NoHeader                                            bool
	HeaderRecord, FirstDataRecord                       int
	Skip                                                []string
}

// InferReader looks at every cell of the files at a URL, which may be relative to
// a directory, and returns the r of a node that reads them: JSON, with a line for each column.
func InferReader(ctx context.Context, files *location.Files, directory, url string, hints Hints) (string, error) {
	resolved, err := location.Resolve(directory, folderPattern(url))
	if err != nil {
		return "", err
	}
	settings := &fileSettings{Format: script.Text{Value: hints.Format}, Sheet: script.Text{Value: hints.Sheet}, Member: script.Text{Value: hints.Member}, Encoding: script.Text{Value: hints.Encoding}, CSV: csvFileSettings{
		Separator: script.Text{Value: hints.Separator}, Decimal: hints.Decimal, Header: new(!hints.NoHeader),
		HeaderRecord: hints.HeaderRecord, FirstDataRecord: hints.FirstDataRecord,
	}}
	if hints.Skip != nil {
		settings.Skip = []script.Text{}
	}
	for _, label := range hints.Skip {
		settings.Skip = append(settings.Skip, script.Text{Value: label})
	}
	if err := needsMember(resolved, hints.Member, hints.Format); err != nil {
		return "", err
	}
	format, err := newInputFormat(cmp.Or(hints.Format, inputFormatName(settings, []string{resolved})), settings)
	if err != nil {
		return "", err
	}
	listed, err := listContents(ctx, files, []string{resolved}, hints.Member, format)
	if err != nil {
		return "", err
	}
	columns, err := inferColumns(ctx, files, listed, format, settings.CSV.mark())
	// A script is printed for someone to read, so it can propose what a run must not assume.
	if total, is := errors.AsType[totalError](err); is && total.Leads && !slices.Contains(hints.Skip, total.Label) {
		hints.Skip = append(slices.Clip(hints.Skip), total.Label)
		return InferReader(ctx, files, directory, url, hints)
	}
	if err != nil {
		return "", err
	}
	if slices.ContainsFunc(columns, hasDecimalComma) && !slices.ContainsFunc(columns, func(c inputColumn) bool { return c.Style.Mark == '.' }) {
		hints.Decimal = ","
	}
	if text, is := format.(*csvInput); is && hints.Separator == "" {
		if hints.Separator, err = text.separatorOf(ctx, files, &listed[0]); err != nil {
			return "", err
		}
	}
	return spellReader(url, hints, columns), nil
}

func spellReader(url string, hints Hints, columns []inputColumn) string {
	members := []string{`"urls": [` + quote(url) + `]`}
	members = appendMember(appendMember(appendMember(members, "member", hints.Member), "format", hints.Format), "encoding", hints.Encoding)
	members = appendMember(members, "sheet", hints.Sheet)
	csv := appendMember(appendMember(nil, "separator", hints.Separator), "decimal", hints.Decimal)
	if hints.NoHeader {
		csv = append(csv, `"header": false`)
	}
	if csv = appendMember(appendMember(csv, "hdr_line_idx", hints.HeaderRecord), "first_data_line_idx", hints.FirstDataRecord); csv != nil {
		members = append(members, `"csv": {`+strings.Join(csv, ", ")+`}`)
	}
	if hints.Skip != nil {
		members = append(members, `"skip": `+quote(hints.Skip))
	}
	lines := make([]string, len(columns))
	for i, c := range columns {
		lines[i] = quote(c.Name) + ": " + spellColumn(c, hints.NoHeader)
	}
	members = append(members, "\"columns\": {\n    "+strings.Join(lines, ",\n    ")+"\n  }")
	return "{\n  " + strings.Join(members, ",\n  ") + "\n}"
}

func spellColumn(c inputColumn, inOrder bool) string {
	var members []string
	switch {
	case c.From == "" && !inOrder:
		members = []string{fmt.Sprint(`"index": `, c.Index)}
	case c.From != c.Name:
		members = appendMember(nil, "from", c.From)
	}
	if members = appendMember(appendMember(members, "type", c.Type.String()), "format", c.Format); len(members) == 1 {
		return quote(c.Type.String())
	}
	return "{" + strings.Join(members, ", ") + "}"
}

// appendMember adds a key unless its value is zero.
func appendMember[T comparable](members []string, key string, value T) []string {
	var zero T
	if value == zero {
		return members
	}
	return append(members, quote(key)+": "+quote(value))
}

// quote returns a string, a number or a list as JSON in which no brace can be taken for a parameter.
func quote(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Neither strings nor a Builder can fail.
	return strings.ReplaceAll(strings.TrimSpace(text.String()), "{", `\u007b`)
}
