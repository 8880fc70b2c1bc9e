package docs

import (
	"regexp"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	// typed matches the arguments of a command in a block, up to what the shell takes.
	typed = regexp.MustCompile(`(?m)(?:(?:^|[ (]|cmd/)runnel|--rm toolbelt) ([a-z-](?:'[^']*'|"[^"]*"|[^#>&|)\n])*)`)
	// commandTable matches the rows of a table of commands.
	commandTable = regexp.MustCompile(`(?m)^\| Command \|.*\n((?:\|.*\n)+)`)
	firstCell    = regexp.MustCompile(`(?m)^\|((?:\\\||[^|])*)`)
	word         = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|\S)+`)
	placeholder  = regexp.MustCompile(`\b[A-Z]+\b`)
)

func TestCommandLinesParse(t *testing.T) {
	p := harness.Local(t)
	require.Empty(t, mistakeIn(p, "version"), "the checks below would run their commands")
	for _, wrong := range []string{"walk", "query walk", "run", "run A B", "run A --fast", "show A --limit many", "reject 1 A"} {
		require.NotEmpty(t, mistakeIn(p, wrong), wrong)
	}
	onEveryPage(t, func(t *testing.T, on page) {
		p := harness.Local(t)
		for _, line := range on.commandLines() {
			assert.Empty(t, mistakeIn(p, line), line)
		}
		// Prose leaves out a command's arguments, so only its name and flags are checked.
		for _, span := range codeSpan.FindAllStringSubmatch(on.prose, -1) {
			if line, found := strings.CutPrefix(span[1], "runnel "); found && !strings.HasPrefix(line, "COMMAND") {
				p.Run(append(arguments(line), "--help")...)
			}
		}
	})
}

// commandLines returns the whole commands in a page's blocks and tables, less the program's name.
func (p page) commandLines() (lines []string) {
	for _, b := range p.blocks {
		if b.language == "sh" || b.language == "console" || b.language == "" {
			for _, match := range typed.FindAllStringSubmatch(b.text, -1) {
				lines = append(lines, match[1])
			}
		}
	}
	if p.name() == "contributing" { // Its tables hold other programs' commands.
		return lines
	}
	for _, table := range commandTable.FindAllStringSubmatch(p.prose, -1) {
		for _, cell := range firstCell.FindAllStringSubmatch(table[1], -1) {
			for _, span := range codeSpan.FindAllStringSubmatch(cell[1], -1) {
				lines = append(lines, alternatives(strings.TrimPrefix(span[1], "runnel "))...)
			}
		}
	}
	return lines
}

// alternatives returns a line for each choice in a synopsis's first word like a\|b, and so on.
func alternatives(synopsis string) (lines []string) {
	choices := regexp.MustCompile(`[\w-]+(\\\|[\w-]+)+`).FindString(synopsis)
	if choices == "" {
		return []string{synopsis}
	}
	for choice := range strings.SplitSeq(choices, `\|`) {
		lines = append(lines, alternatives(strings.Replace(synopsis, choices, choice, 1))...)
	}
	return lines
}

// arguments takes all that a synopsis allows, with a value in each placeholder.
func arguments(line string) []string {
	line = strings.NewReplacer("[", "", "]", "", "…", "", "SHELL", "bash").Replace(line)
	return word.FindAllString(placeholder.ReplaceAllStringFunc(line, func(name string) string {
		if name == "AGE" || name == "TIME" || name == "INTERVAL" {
			return "1s"
		}
		return "1"
	}), -1)
}

// mistakeIn returns what the program says against a command line. The log level
// is the last thing checked before a command runs, so a bad one stops a good line.
func mistakeIn(p *harness.Project, line string) string {
	process := p.Start(append(arguments(line), "--log-level", "parse-only")...)
	process.Wait()
	if said := process.Output(); !strings.Contains(said.Stderr, `the log level "parse-only"`) {
		return said.Stderr + said.Stdout
	}
	return ""
}
