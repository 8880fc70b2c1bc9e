package script_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/script"
)

type probe struct {
	Text  script.Text   `key:"text"`
	URLs  []script.Text `key:"urls"`
	Count int           `key:"count"`
	Flag  bool          `key:"flag"`
}

func loadProbe(t *testing.T, source *script.Source) (*script.Script, probe) {
	t.Helper()
	loaded, diagnostics := script.Load(source)
	require.Empty(t, diagnostics.Error())
	var settings probe
	reporter := script.NewReporter()
	script.Decode(loaded.Node("a").Settings, &settings, reporter)
	require.Empty(t, reporter.Diagnostics().Error())
	return loaded, settings
}

func declaring(parameters, keys string, values map[string]any) *script.Source {
	return &script.Source{URL: "s.json", Parameters: values, Text: `{"params": {` + parameters + `}, "nodes": {"a": {"type": "probe", ` + keys + `}}}`}
}

func evaluate(t *testing.T, loaded *script.Script, text script.Text) any {
	t.Helper()
	source := text.AsExpression().Value
	compiled, err := expression.Compile(source, expression.Scope{Constants: loaded.Constants, ExactLiterals: true})
	require.NoError(t, err, source)
	values, err := compiled.NewEvaluator().Evaluate(1)
	require.NoError(t, err)
	return values.Value(0)
}

func TestAnyValueStaysData(t *testing.T) {
	pieces := []string{"'", `"`, "`", `\`, "\n", "\r", "\t", "{who}", "}", "/*", "*/", "//", " || true", `", "x": "`, "é", "O", "\x00"}
	random := rand.New(rand.NewPCG(7, 7))
	for range 300 {
		var who strings.Builder
		for range random.IntN(6) {
			who.WriteString(pieces[random.IntN(len(pieces))])
		}
		value := who.String()
		loaded, settings := loadProbe(t, declaring(`"who": {}`,
			`"urls": ["in/{who}.csv"], "text": "'<{who}\\d' + \"{who}'\" + {who} /* {who} */ + params.who"`,
			map[string]any{"who": script.Untyped(value)}))
		require.Equal(t, "in/"+value+".csv", settings.URLs[0].Value)
		require.Equal(t, "<"+value+`\d`+value+"'"+value+value, evaluate(t, loaded, settings.Text))
	}
}

func TestTypedValues(t *testing.T) {
	const parameters = `"n": -5, "rate": 2.00, "x": 1e-1, "on": false, "day": {"type": "date", "default": "2024-03-01"}, "names": ["a", "b'"]`
	for source, want := range map[string]any{
		`1 -{n}`: int64(6), `1 / {rate} == 0.5`: true, `{x} * 10`: 1.0, `{on} && params.on`: true,
		`{day} - date('2024-02-28')`: int64(2), `params.day - {day}`: int64(0),
		`params.rate`: 2.0, `string(decimal2(1) / 3 * params.rate)`: "0.6666666666666666",
		`'{day}'`: "2024-03-01", `'b\\'' in {names}`: true, `'{{n}} {n}'`: "{n} -5",
	} {
		loaded, settings := loadProbe(t, declaring(parameters,
			`"text": "`+source+`", "count": "{n}", "flag": "{on}", "urls": ["{names}", "c"]`, map[string]any{"on": script.Untyped("true")}))
		assert.Equal(t, want, evaluate(t, loaded, settings.Text), source)
		assert.Equal(t, -5, settings.Count)
		assert.True(t, settings.Flag)
		require.Len(t, settings.URLs, 3)
		assert.Equal(t, "b'", settings.URLs[1].Value)
	}
}

func TestPlacesSeeThroughValues(t *testing.T) {
	source := declaring(`"who": "a much longer name"`, `"text": "'{who}' == \"{who}\" + HERE"`, nil)
	_, settings := loadProbe(t, source)
	for _, text := range []script.Text{settings.Text, settings.Text.AsExpression()} {
		assert.Equal(t, strings.Index(source.Text, "HERE")+1, text.Part(strings.Index(text.Value, "HERE"), 4).Position().Column)
	}
}

func TestDeclaredNeedsNoValues(t *testing.T) {
	parameters, diagnostics := script.Declared(declaring(`"period": {"doc": "The month.", "choices": ["a", "b"]}, "limit": 1.50, "files": []`, `"text": "{period}"`, nil))
	require.Empty(t, diagnostics)
	form, err := json.Marshal(parameters)
	require.NoError(t, err)
	assert.JSONEq(t, `[{"name": "period", "type": "string", "doc": "The month.", "choices": ["a", "b"]},
		{"name": "limit", "type": "decimal", "default": "1.5"}, {"name": "files", "type": "list", "default": []}]`, string(form))
}

func TestSettingAnUnknownParameter(t *testing.T) {
	_, diagnostics := script.Load(declaring(`"period": "x"`, `"text": ""`, map[string]any{"peroid": script.Untyped("y"), "shared": "z"}))
	require.Len(t, diagnostics, 1)
	assert.Equal(t, `the script has no parameter "peroid" to set`, diagnostics[0].Message)
	assert.Equal(t, `did you mean "period"?`, diagnostics[0].Hint)
}

func TestConcealingDeclaredParameters(t *testing.T) {
	const secret, hidden = "https://ann:hunter2@host/O'Brien/{batch_idx}", "https://ann:REDACTED@host/O'Brien/{batch_idx}"
	for name, c := range map[string]struct {
		parameter, urls string
		value           any
	}{
		"written out":        {`""`, `["https://ann:hunter2@host/{who}/{batch_idx}"]`, nil},
		"a password":         {`{}`, `["https://ann:{it}@host/{who}/{batch_idx}"]`, script.Untyped("hunter2")},
		"a default password": {`"hunter2"`, `["https://ann:{it}@host/{who}/{batch_idx}"]`, nil},
		"a default overridden": {
			`{"default": "https://bob:hunter2@old", "choices": ["https://bob:hunter2@old", "https://ann:REDACTED@host"]}`,
			`["{it}/{who}/{batch_idx}"]`, "https://ann:REDACTED@host",
		},
		"a list":         {`{"type": "list"}`, `"{it}"`, []any{secret}},
		"a default list": {`["` + secret + `"]`, `["{it}"]`, nil},
	} {
		source := declaring(`"who": {}, "it": `+c.parameter, `"text": "'{who}'", "urls": `+c.urls,
			map[string]any{"who": script.Untyped("O'Brien"), "it": c.value, "unused": "hunter2"})
		_, settings := loadProbe(t, source)
		stored, err := json.Marshal(source.Concealed([]script.Span{settings.URLs[0].Span}, strings.NewReplacer(":hunter2@", ":REDACTED@").Replace))
		require.NoError(t, err)
		assert.NotContains(t, string(stored), "hunter2", name)

		var restored script.Source
		require.NoError(t, json.Unmarshal(stored, &restored))
		loaded, settings := loadProbe(t, &restored)
		assert.True(t, restored.Substituted, name)
		assert.Equal(t, hidden, settings.URLs[0].Value, name)
		assert.Equal(t, "O'Brien", evaluate(t, loaded, settings.Text), name)
	}
}

func TestParamsMatchesInAnyCase(t *testing.T) {
	_, diagnostics := script.Load(&script.Source{
		URL: "s.yaml", Text: "Params: {unit: {choices: [EUR, USD]}}\nnodes: {a: {type: probe, text: '{unit}'}}",
		Parameters: map[string]any{"unit": script.Untyped("GBP")},
	})
	assert.ErrorContains(t, diagnostics.Err(), `parameter "unit" must be EUR or USD`)
}
