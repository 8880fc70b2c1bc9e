package stored

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// step is a line of a transcript, "$ ARGUMENTS" or "! ARGUMENTS", and what it printed.
type step struct{ line, output string }

var stepLine = regexp.MustCompile(`(?m)^[$!] .*\n`)

func readTranscript(t *testing.T, file string) (steps []step) {
	text := string(readFile(t, file))
	outputs := stepLine.Split(text, -1)[1:]
	for i, line := range stepLine.FindAllString(text, -1) {
		steps = append(steps, step{strings.TrimSpace(line), outputs[i]})
	}
	require.NotEmpty(t, steps)
	return steps
}

func readFile(t *testing.T, file string) []byte {
	content, err := os.ReadFile(file)
	require.NoError(t, err)
	return content
}

// changing lists the places in JSON output that differ each time: an import gives its run a new id.
var changing = []string{".id"}

// run returns the output that later versions are held to. The command may end waiting for approval.
func (s step) run(t *testing.T, p *harness.Project) string {
	command, file, redirected := strings.Cut(s.line[2:], " > ")
	process := p.Start(strings.Fields(command)...)
	said := process.Output
	require.Contains(t, []int{0, 3}, process.Wait().ExitCode(), "%s\n%s", s.line, said().Stderr)
	switch {
	case redirected:
		p.Write(file, said().Stdout)
		return ""
	case s.line[0] == '!':
		return ""
	case strings.HasSuffix(command, "--json"):
		decoder := json.NewDecoder(strings.NewReader(said().Stdout))
		decoder.UseNumber()
		var value any
		require.NoError(t, decoder.Decode(&value))
		return strings.Join(flatten("", value), "")
	}
	return said().Stdout
}

// flatten returns a line for each value within a JSON value, and for each list's length.
func flatten(path string, value any) (lines []string) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if !slices.Contains(changing, path+"."+key) {
				lines = append(lines, flatten(path+"."+key, value[key])...)
			}
		}
	case []any:
		lines = append(lines, fmt.Sprintf("%s.# %d\n", path, len(value)))
		for i, item := range value {
			lines = append(lines, flatten(fmt.Sprint(path, ".", i), item)...)
		}
	case nil:
	default:
		lines = append(lines, fmt.Sprintf("%s %q\n", path, fmt.Sprint(value)))
	}
	return lines
}

// replay requires the same output of each step, except that JSON may have gained keys.
func replay(t *testing.T, p *harness.Project, steps []step) {
	for _, s := range steps {
		output := s.run(t, p)
		if !strings.HasSuffix(s.line, "--json") {
			assert.Equal(t, s.output, output, s.line)
			continue
		}
		printed := strings.Split(output, "\n")
		lost := slices.DeleteFunc(strings.Split(s.output, "\n"), func(line string) bool { return slices.Contains(printed, line) })
		assert.Empty(t, lost, "%s now prints:\n%s", s.line, output)
	}
}
