package script_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/script"
)

func TestSubstitution(t *testing.T) {
	type untyped = script.Untyped
	for _, each := range []struct {
		text  string
		value any
		want  string
	}{
		{`"a{x}b{x|string}{ x | string }"`, "V", `"aVbVV"`},
		{`"{x}"`, "one\ntwo \\\"raw\\\"", `"one\ntwo \"raw\""`},
		{`{x} {{x}}`, "{x}", `{x} {{x}}`},
		{`["{x|number}","{ x | number }"]`, 7, `[7,7]`},
		{`"{x|number}"`, 7.0, `7`},
		{`"{x|number}"`, -1.5, `-1.500000`},
		{`"{x|number}"`, 0.00000012, `0.00000012`},
		{`"{x|number}"`, json.Number("1e3"), `1000`},
		{`"{x|number}"`, json.Number("9007199254740993"), `9007199254740993`},
		{`"{x|number}"`, json.Number("12345678901234567.89"), `12345678901234567.890000`},
		{`"{x|bool}"`, true, `true`},
		{`"{x|stringlist}"`, []any{"a", `\"b`}, `["a","\"b"]`},
		{`"{x|stringlist}"`, []string{}, `[]`},
		{`"{x|stringlist}"`, script.Untyped("DE, New York ,"), `["DE","New York"]`},
		{`"{x}" "{x|number}" "{x|stringlist}"`, untyped("010"), `"010" 10 ["010"]`},
		{`"{x|bool}"`, untyped("False"), `false`},
		{`"{x|stringlist}"`, untyped("a,b,"), `["a","b"]`},
		{`"{x|stringlist}"`, untyped(""), `[]`},
		{`\d{2} {2,3} {'k':%d} {} {a b} {yes|no} {x`, "V", `\d{2} {2,3} {'k':%d} {} {a b} {yes|no} {x`},
		{`{batch_idx} { batch_idx|string} {run_id|string}`, "V", `{batch_idx} {batch_idx} {run_id}`},
		{`n: {x|number}`, 1, `n: {x|number}`},
		{`"{x|number}"{x|number}"`, 1, `1{x|number}"`},
	} {
		source := script.Source{Text: each.text, Parameters: map[string]any{"x": each.value, "unused": nil}}
		assert.Equal(t, each.want, source.Expanded(), each.text)
	}
}

func TestParametersThatDoNotFit(t *testing.T) {
	for kind, values := range map[string][]any{
		"string":     {1, true, nil, []any{"a"}, map[string]any{}},
		"number":     {"1", true, script.Untyped("ten"), script.Untyped("NaN"), script.Untyped("1e999")},
		"bool":       {"true", 1, script.Untyped("maybe")},
		"stringlist": {"a", []any{1}, nil},
	} {
		for _, value := range values {
			_, diagnostics := script.Load(&script.Source{Text: `{"nodes": "{x|` + kind + `}"}`, Parameters: map[string]any{"x": value}})
			require.Len(t, diagnostics, 1)
			assert.ErrorContains(t, diagnostics.Err(), `parameter "x" must be`, "%s %v", kind, value)
		}
	}
}

func TestGivenParametersOutrankBuiltInsAndCounts(t *testing.T) {
	source := script.Source{Text: `{run_id} {2} {3} {batch_idx} {unset} {run_id}`, Parameters: map[string]any{"run_id": "r", "2": "two", "spare": ""}}
	assert.Equal(t, `r two {3} {batch_idx} unset r`, source.Expanded())
	assert.Equal(t, []string{"2", "run_id", "unset"}, source.UsedParameters())
}

func TestReadParameters(t *testing.T) {
	want := map[string]any{
		"day": "2016-01-01", "big": json.Number("123456789012345678901"), "on": true, "list": []any{"a"}, "raw": "{x}", "word": "no",
	}
	for name, text := range map[string]string{
		"p.json": "\ufeff" + `{"day": "2016-01-01", "big": 123456789012345678901, "on": true, "list": ["a"], "raw": "{x}", "word": "no", "on": true}`,
		"p.yml":  "day: 2016-01-01\r\nbig: 123456789012345678901\r\non: True\r\nlist: [a]\r\nraw: '{x}'\r\nword: no\r\nabsent:",
	} {
		parameters, err := script.ReadParameters(name, []byte(text))
		require.NoError(t, err)
		assert.Equal(t, want, parameters)
	}
	for text, want := range map[string]string{`[1]`: "must be an object", `{"a": 1, "a": 2}`: "given twice", `{"a": }`: "p.json:1:7"} {
		_, err := script.ReadParameters("p.json", []byte(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestSourceSurvivesJSON(t *testing.T) {
	source := script.Source{
		URL: "s.json", Text: inUTF16("<é>"), Directory: "/caf\xe9",
		Parameters: map[string]any{
			"big": json.Number("9007199254740993"), "typed": "1", "untyped": script.Untyped("1"), "list": []any{"a"}, "on": true,
		},
		Attachments: map[string]string{"a.py": "# caf\xe9\x00", "b.py": `{"base64": ""}`},
	}
	stored, err := json.Marshal(source)
	require.NoError(t, err)
	var restored script.Source
	require.NoError(t, json.Unmarshal(stored, &restored))
	assert.Equal(t, source, restored)
	assert.ErrorContains(t, json.Unmarshal([]byte(`{"version": 2}`), &restored), "format 2")
}

func TestACommandLineValueStaysData(t *testing.T) {
	parameters := map[string]any{"x": script.Untyped(`C:\temp "new"`)}
	const text = `{"nodes": {"n": {"type": "own", "desc": "{x}"}}}`
	loaded, diagnostics := script.Load(&script.Source{URL: "s.json", Text: text, Parameters: parameters})
	require.NoError(t, diagnostics.Err())
	assert.Equal(t, `C:\temp "new"`, loaded.Nodes[0].Description)
	_, diagnostics = script.Load(&script.Source{URL: "s.yaml", Text: text, Parameters: parameters})
	assert.ErrorContains(t, diagnostics.Err(), `parameter "x" holds a backslash`)
}

func TestLeadingZeroIsNotOctal(t *testing.T) {
	parameters, err := script.ReadParameters("p.yaml", []byte("a: 0100\nb: -010\nc: 0_10\nd: 0x1f\ne: 0o17\nf: 00"))
	require.NoError(t, err)
	for name, want := range map[string]json.Number{"a": "100", "b": "-10", "c": "10", "d": "31", "e": "15", "f": "0"} {
		assert.Equal(t, want, parameters[name], name)
	}
	_, settings := loadProbe(t, &script.Source{URL: "s.yaml", Text: "nodes: {a: {type: probe, count: 010}}"})
	assert.Equal(t, 10, settings.Count)
}
