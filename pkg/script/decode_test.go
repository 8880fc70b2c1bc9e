package script_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/script"
)

type common struct {
	Join string `key:"join" choices:"inner,left"`
}

type nested struct {
	Span      script.Span
	Separator string `key:"separator" default:","`
	Header    string `key:"header" required:"true"`
}

type everything struct {
	common
	URL      script.Text        `key:"url" older:"uri" doc:"Where."`
	Word     *string            `key:"word"`
	Group    bool               `key:"group"`
	Cached   bool               `key:"cached" default:"true"`
	Batches  int                `key:"batches" default:"1" min:"1"`
	Index    *int               `key:"index"`
	CSV      nested             `key:"csv"`
	Parquet  *nested            `key:"parquet"`
	List     []string           `key:"list" min:"1"`
	Criteria script.Map[string] `key:"criteria"`
	Raw      *script.Value      `key:"raw"`
	Tuning   script.Ignored     `key:"tuning"`
}

func parse(t *testing.T, name, text string) *script.Value {
	t.Helper()
	reporter := script.NewReporter()
	value := script.ParseDocument(name, []byte(text), reporter)
	require.Empty(t, reporter.Diagnostics().Error())
	return value
}

func decode[T any](t *testing.T, name, text string) (into T, diagnostics script.Diagnostics) {
	t.Helper()
	reporter := script.NewReporter()
	script.Decode(parse(t, name, text), &into, reporter)
	return into, reporter.Diagnostics()
}

func TestDecode(t *testing.T) {
	got, diagnostics := decode[everything](t, "s.json", `{
"JOIN": "left", "Uri": "u", "word": "", "group": true, "cached": false, "batches": 1e1, "index": 0, "index": null,
"parquet": {"header": "h", "separator": ""}, "list": ["{x}", "b"],
"criteria": {"b": "1", "B": "2", "gone": null, "a": "3"}, "raw": [1], "tuning": {"any": 1}}`)
	require.Empty(t, diagnostics)
	assert.Equal(t, []any{"left", "u", "", true, false, 10, 0}, []any{got.Join, got.URL.Value, *got.Word, got.Group, got.Cached, got.Batches, *got.Index})
	assert.Equal(t, []string{"{x}", "b"}, got.List)
	assert.Equal(t, []string{"b", "B", "a"}, got.Criteria.Names())
	assert.Equal(t, "3", got.Criteria[2].Value)
	assert.Equal(t, script.List, got.Raw.Kind)
	assert.Equal(t, ",", got.Parquet.Separator)
	assert.Equal(t, "s.json:3:1", got.Parquet.Span.Position().String())
}

func TestDecodeDefaults(t *testing.T) {
	var got everything
	reporter := script.NewReporter()
	script.Decode(nil, &got, reporter)
	assert.Empty(t, reporter.Diagnostics())
	assert.Equal(t, everything{Cached: true, Batches: 1, CSV: nested{Separator: ","}}, got)
	assert.False(t, got.URL.Present())

	got, _ = decode[everything](t, "s.json", `{"url": ""}`)
	assert.True(t, got.URL.Present())
}

func TestYAMLScalarsKeepTheirSpelling(t *testing.T) {
	got, diagnostics := decode[everything](t, "s.yaml", "list: [999, 999.00, 007, 1e3, True, no, 2006-01-02, .inf, 0x1f]\ngroup: yes\ncached: False\nbatches: 1_000")
	require.Empty(t, diagnostics)
	assert.Equal(t, strings.Fields("999 999.00 007 1e3 True no 2006-01-02 .inf 0x1f"), got.List)
	assert.Equal(t, []any{true, false, 1000}, []any{got.Group, got.Cached, got.Batches})
}

func TestYAMLAnchorsAndMerges(t *testing.T) {
	value := parse(t, "s.yaml", "---\na: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {w: *a, <<: [*a, *b], x: 3}\n---\n")
	want := parse(t, "s.json", `{"y": 1, "z": 2, "w": {"x": 1, "y": 1}, "x": 3}`)
	assert.Equal(t, string(want.Canonical()), string(value.Members[2].Value.Canonical()))
}

func TestDecodeRefuses(t *testing.T) {
	for text, want := range map[string]string{
		`{"url": 1}`:                         `1:9: "url" must be a string, not a number`,
		`{"group": "true"}`:                  `"group" must be true or false, not a string`,
		`{"batches": "1"}`:                   `"batches" must be a number, not a string`,
		`{"batches": 1.5}`:                   `"batches" must be a whole number`,
		`{"batches": 9223372036854775808}`:   `"batches" must be a whole number`,
		`{"batches": 0}`:                     `"batches" must be at least 1, not 0`,
		`{"join": "Left"}`:                   `"join" must be inner or left, not "Left"`,
		`{"csv": {}}`:                        `1:2: "header" is missing`,
		`{"csv": {"header": ""}}`:            `"header" cannot be empty`,
		`{"parquet": []}`:                    `"parquet" must be an object, not a list`,
		`{"list": "a"}`:                      `"list" must be a list, not a string`,
		`{"list": []}`:                       `"list" cannot be empty`,
		`{"list": [null]}`:                   `each item of "list" must be a string, not null`,
		`{"criteria": {"a": true}}`:          `"a" must be a string`,
		`{"criteria": {"a": "1", "a": "2"}}`: `"a" is given twice, with different values`,
		`{"url": "a", "URI": "b"}`:           `"URI" is given twice, with different values`,
	} {
		_, diagnostics := decode[everything](t, "s.json", text)
		assert.Len(t, diagnostics, 1, text)
		assert.ErrorContains(t, diagnostics.Err(), want)
	}
}

func TestDecodeWarns(t *testing.T) {
	for text, want := range map[string]string{
		`{"gruop": true}`:                    `did you mean "group"`,
		`{"raw": [1], "raw": [1]}`:           `"raw" is given twice`,
		`{"tuning": 1, "tuning": 2}`:         `"tuning" is given twice`,
		`{"criteria": {"a": "1", "a": "1"}}`: `"a" is given twice`,
	} {
		for _, name := range []string{"s.json", "s.yaml"} {
			_, diagnostics := decode[everything](t, name, text)
			assert.NoError(t, diagnostics.Err())
			assert.Contains(t, diagnostics.Error(), want)
		}
	}
}

func TestDecodeLargeMap(t *testing.T) {
	var text strings.Builder
	for i := range 20000 {
		fmt.Fprintf(&text, "tag%d: r.a == %[1]d\n", i)
	}
	got, diagnostics := decode[script.Map[script.Text]](t, "s.yaml", text.String())
	require.Empty(t, diagnostics)
	require.Len(t, got, 20000)
	assert.Equal(t, "s.yaml:20000:11", got[19999].Value.Span.Position().String())
}

func TestSettingsDescribeAStruct(t *testing.T) {
	settings := script.Settings(reflect.TypeFor[everything]())
	require.Len(t, settings, 13)
	assert.Equal(t, []string{"inner", "left"}, settings[0].Choices)
	assert.Equal(t, []any{"url", "Where.", []string{"uri"}}, []any{settings[1].Key, settings[1].Doc, settings[1].Older})
}

func TestCanonical(t *testing.T) {
	same := parse(t, "s.yaml", "# note\na: 'é'\nb:\n  - 1\n  - true\nc:\n").Canonical()
	assert.Equal(t, same, parse(t, "s.json", `{"a": "\u00e9", "b": [1, true]}`).Canonical())
	for _, other := range []string{`{"b": [1, true], "a": "é"}`, `{"a": "é", "b": ["1", true]}`, `{"a": "é", "b": [[1], true]}`} {
		assert.NotEqual(t, same, parse(t, "s.json", other).Canonical())
	}
}
