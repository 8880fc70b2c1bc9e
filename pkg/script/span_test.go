package script_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/script"
)

// underlined returns the source text that a rendered diagnostic has carets under.
func underlined(diagnostic script.Diagnostic) string {
	lines := strings.Split(diagnostic.String(), "\n")
	return string([]rune(lines[1])[strings.Index(lines[2], "^"):len(lines[2])])
}

func TestPartFindsTheSourceText(t *testing.T) {
	for _, each := range []struct{ url, scalar, want string }{
		{"s.json", `"a + HERE"`, "HERE"},
		{"s.json", `"\"é\\\n\u00e9\ud83d\ude00\/ HERE"`, "HERE"},
		{"s.json", `"a H\u0045RE"`, `H\u0045RE`},
		{"s.json", `"{long}{empty}{long} {empty}HERE{empty} {long}"`, "HERE"},
		{"s.json", `"{long} {inside} b"`, "{inside}"},
		{"s.yaml", `a + HERE # note`, "HERE"},
		{"s.yaml", `{long} HERE`, "HERE"},
		{"s.yaml", `'it''s ''HERE'''`, "HERE"},
		{"s.yaml", `&anchor !!str "\x41\U0001F600\t\  HERE"`, "HERE"},
		{"s.yaml", "\"a \\\n      b\n\n      HERE\"", "HERE"},
		{"s.yaml", "a &&\r\n      HERE", "HERE"},
		{"s.yaml", ">- # note\n      a &&\n        b\n\n      c HERE", "HERE"},
		{"s.yaml", "|\r\n      \"a\\\r\n      HERE", "HERE"},
	} {
		text := `{"nodes": {"é": {"type": ` + each.scalar + `}}}`
		if each.url == "s.yaml" {
			text = "nodes:\n  é:\n    type: " + each.scalar + "\n"
		}
		loaded, diagnostics := script.Load(&script.Source{
			URL: each.url, Text: text, Parameters: map[string]any{"long": "much longer than its name", "empty": "", "inside": "a HERE b"},
		})
		require.Empty(t, diagnostics.Error())
		setting := loaded.Nodes[0].Type
		reporter := script.NewReporter()
		reporter.Errorf(setting.Part(strings.Index(setting.Value, "HERE"), len("HERE")), "wrong")
		diagnostic := reporter.Diagnostics()[0]
		assert.Equal(t, each.want, underlined(diagnostic), each.scalar)
		line := []rune(strings.Split(text, "\n")[diagnostic.Line-1])
		assert.True(t, strings.HasPrefix(string(line[diagnostic.Column-1:]), each.want), each.scalar)
	}
}

func TestRedactSeesTheLineBeforeItIsClipped(t *testing.T) {
	secret := "https://user:" + strings.Repeat("hunter2", 30) + "@host"
	_, diagnostics := script.Load(&script.Source{
		URL: secret + "/s.json", Text: `{"nodes": {"a": {"type": "x", "desc": "` + secret + `", "start_policy": "soon"}}}`,
	})
	require.Contains(t, diagnostics.Error(), "hunter2")
	diagnostics = diagnostics.Redact(func(text string) string { return strings.ReplaceAll(text, secret, "https://***@host") })
	assert.NotContains(t, diagnostics.Error(), "hunter2")
	assert.Equal(t, `"soon"`, underlined(diagnostics[0]))
}

func TestDiagnosticWithoutAPlace(t *testing.T) {
	reporter := script.NewReporter()
	reporter.For("a").Warnf(script.Text{Value: "made up"}.Part(1, 2), "odd").Hint = "look"
	assert.Equal(t, "warning: node \"a\": odd\n  look", reporter.Diagnostics().Error())
	assert.False(t, reporter.Failed())
}
