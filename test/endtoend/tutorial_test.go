package endtoend

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/require"
)

var (
	// codeBlock matches a block, and the line that introduces it.
	codeBlock = regexp.MustCompile("(.*)\n\n```(\\w+)\n((?s:.*?))```")
	savedAs   = regexp.MustCompile("([Ss]ave|[Aa]dd) [^`]*`([^`]+)`:$")
	typed     = regexp.MustCompile(`^(runnel|cat) ([^#]*)(?:# exits with (\d))?$`)
)

// TestTutorial saves the tutorial's files and types its commands, which must print what it shows.
func TestTutorial(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(harness.Root(), "docs", "tutorial.md"))
	require.NoError(t, err)
	p, commands := harness.Local(t), 0
	for _, block := range codeBlock.FindAllStringSubmatch(string(page), -1) {
		switch file := savedAs.FindStringSubmatch(block[1]); {
		case block[2] == "console":
			for _, step := range strings.Split("\n"+block[3], "\n$ ")[1:] {
				command, shown, _ := strings.Cut(step, "\n")
				requireShown(t, typeCommand(t, p, command), shown)
				commands++
			}
		case file == nil:
			require.Fail(t, "a block is neither a command nor a file", block[0])
		case strings.EqualFold(file[1], "add"):
			p.Write(file[2], p.Read(file[2])+block[3])
		default:
			p.Write(file[2], block[3])
		}
	}
	require.Equal(t, strings.Count(string(page), "\n$ "), commands)
}

func typeCommand(t *testing.T, p *harness.Project, command string) string {
	parts := typed.FindStringSubmatch(command)
	require.NotNil(t, parts, command)
	if parts[1] == "cat" {
		return p.Read(parts[2])
	}
	code, _ := strconv.Atoi(parts[3])
	said := p.Exits(code, strings.Fields(parts[2])...)
	return said.Stdout + said.Stderr
}

// requireShown compares a whole output, apart from spacing, with one in which … stands for any text.
func requireShown(t *testing.T, output, shown string) {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(squeeze(shown)), "…", ".*") + "$"
	require.True(t, regexp.MustCompile(pattern).MatchString(squeeze(output)), "The tutorial shows:\n%s\nThe output is:\n%s", shown, output)
}
