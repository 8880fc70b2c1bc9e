package script_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/script"
)

func TestConcealed(t *testing.T) {
	conceal := strings.NewReplacer(":hunter2@", ":REDACTED@").Replace
	concealed := func(url string) *script.Source {
		source := &script.Source{
			URL: "s.yaml", Parameters: map[string]any{"password": "hunter2", "folder": "in"},
			Text: `nodes: {a: {type: file_table, desc: "x:hunter2@y", url: "` + url + `", w: {name: t}}}`,
		}
		loaded, diagnostics := script.Load(source)
		require.NotNil(t, loaded, diagnostics)
		var settings struct {
			URL    script.Text    `key:"url"`
			Writer script.Ignored `key:"w"`
		}
		script.Decode(loaded.Node("a").Settings, &settings, script.NewReporter())
		defer func() { assert.Len(t, source.Parameters, 2, "the original is left alone") }()
		return source.Concealed([]script.Span{settings.URL.Span, settings.URL.Span}, conceal)
	}
	for _, url := range []string{"https://ann:hunter2@host/in", "https://ann:{password}@host/{folder}"} {
		source := concealed(url)
		assert.Contains(t, source.Text, `desc: "x:hunter2@y", url: "https://ann:REDACTED@host/in", w`)
		assert.True(t, source.Substituted)
		assert.Empty(t, source.Parameters)
	}
	harmless := concealed("{folder}/a.csv")
	assert.Contains(t, harmless.Text, "{folder}/a.csv")
	assert.Equal(t, map[string]any{"folder": "in"}, harmless.Parameters, "an unused parameter may be a secret")
}
