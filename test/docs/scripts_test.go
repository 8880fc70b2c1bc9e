package docs

import (
	"bytes"
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/test/harness"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"
)

var wholeScript = regexp.MustCompile(`(?m)^\{?"?(nodes|queries)"?:`)

// These have tests of their own, which run each of their scripts.
var runElsewhere = []string{"nodes", "tutorial"}

func TestScriptsAndExcerptsFitTheSchema(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(harness.Root(), "docs", "script.schema.json"))
	require.NoError(t, err)
	onEveryPage(t, func(t *testing.T, on page) {
		if slices.Contains(runElsewhere, on.name()) {
			return
		}
		for _, b := range on.blocks {
			if script := b.asScript(t); script != nil {
				assert.NoError(t, schema.Validate(script), b.text)
			}
		}
	})
}

// asScript returns a block as a script, or nil if it is not one, nor a node or some named nodes.
func (b block) asScript(t *testing.T) any {
	if b.language != "yaml" && b.language != "json" {
		return nil
	}
	text := b.text
	if strings.HasPrefix(text, `"`) {
		text = "{" + text + "}"
	}
	var keys map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(text), &keys), b.text)
	isNode := func(value any) bool { node, _ := value.(map[string]any); return node["r"] != nil }
	switch {
	case wholeScript.MatchString(text):
	case isNode(keys):
		keys = map[string]any{"nodes": map[string]any{"node": keys}}
	case slices.ContainsFunc(slices.Collect(maps.Values(keys)), isNode):
		keys = map[string]any{"nodes": keys}
	default:
		return nil
	}
	encoded, err := json.Marshal(keys)
	require.NoError(t, err)
	script, err := jsonschema.UnmarshalJSON(bytes.NewReader(encoded))
	require.NoError(t, err)
	return script
}
