package webapi_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// A constant that package run gains must reach the document, or clients would meet a value that their types lack.
func TestEnumsHaveEveryConstant(t *testing.T) {
	text, err := os.ReadFile("openapi.json")
	require.NoError(t, err)
	var document struct {
		Components struct {
			Schemas map[string]struct{ Enum []string }
		}
	}
	require.NoError(t, json.Unmarshal(text, &document))

	files, err := filepath.Glob("../pkg/run/*.go")
	require.NoError(t, err)
	constant := regexp.MustCompile(`(?m)^(?:\t|const )[A-Z]\w* +([A-Z]\w*) += "(.*)"$`)
	declared := map[string][]string{}
	for _, name := range files {
		source, err := os.ReadFile(name)
		require.NoError(t, err)
		for _, match := range constant.FindAllStringSubmatch(string(source), -1) {
			declared[match[1]] = append(declared[match[1]], match[2])
		}
	}
	declared["RunState"] = declared["State"]
	delete(declared, "State")
	require.NotEmpty(t, declared["RunState"])
	for name, values := range declared {
		if schema, published := document.Components.Schemas[name]; published {
			require.ElementsMatch(t, values, schema.Enum, "the values of %s in enums.go", name)
		}
	}
}
