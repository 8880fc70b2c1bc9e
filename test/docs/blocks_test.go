//go:build unix

package docs

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/test/harness"
	"github.com/runnel-etl/runnel/test/testenv"
	"github.com/stretchr/testify/require"
)

// preamble makes any failure end the shell, but for a run that waits for approval.
const preamble = `set -ex
runnel() { "$PROGRAM" "$@" || [ $? = 3 ]; }
curl() { command curl --silent --fail-with-body --noproxy '*' --retry 20 --retry-delay 1 --retry-connrefused "$@"; }
`

const defaultAddress = "127.0.0.1:6543"

var (
	// notToRun matches a synopsis, a command for the checkout or for the machine, and a server that would never end.
	notToRun = regexp.MustCompile(` \[-|^(go|make|sudo|docker) |^runnel (daemon|serve|demo)\b[^&]*$`)
	url      = regexp.MustCompile(`\w+://[^/\s]*`)
)

func TestCommandsRunAndScriptsAreValid(t *testing.T) {
	for _, program := range []string{"bash", "curl"} {
		if _, err := exec.LookPath(program); err != nil {
			testenv.Missing(t, program+" is not in PATH")
		}
	}
	onEveryPage(t, func(t *testing.T, on page) {
		p := harness.Local(t)
		scripts := slices.DeleteFunc(slices.Clone(on.blocks), func(b block) bool { return !wholeScript.MatchString(b.text) })
		if before, err := os.ReadFile(filepath.Join("testdata", on.name()+".sh")); err == nil {
			if len(scripts) > 0 {
				p.Write("page.yaml", scripts[0].text)
			}
			runShell(t, p, preamble+string(before)+on.runnableLines())
		}
		for _, b := range scripts {
			// To validate a script that reads a database is to connect to it.
			if !slices.Contains(runElsewhere, on.name()) && !strings.Contains(b.text, "postgres://") {
				p.Write("block."+b.language, b.text)
				p.Run(append([]string{"validate", "block." + b.language}, parameters(b.text)...)...)
			}
		}
	})
}

func (p page) runnableLines() (lines string) {
	isElsewhere := func(server string) bool { return server != "http://"+defaultAddress }
	for _, b := range p.blocks {
		for line := range strings.Lines(b.text) {
			if b.language == "sh" && !notToRun.MatchString(line) && !slices.ContainsFunc(url.FindAllString(line, -1), isElsewhere) {
				lines += line
			}
		}
	}
	return lines
}

// parameters gives a value to those that the manual's scripts leave open.
func parameters(script string) (flags []string) {
	for _, name := range []string{"month", "period", "folder"} {
		if strings.Contains(script, "{"+name+"}") {
			flags = append(flags, "--set", name+"=2026-10")
		}
	}
	return flags
}

// runShell gives any server a free port in place of the default one, and ends it.
func runShell(t *testing.T, p *harness.Project, commands string) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, free.Close())
	address := free.Addr().String()
	output, err := os.Create(filepath.Join(t.TempDir(), "output"))
	require.NoError(t, err)
	defer output.Close()

	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	shell := exec.CommandContext(ctx, "bash", "-c", strings.ReplaceAll(commands, defaultAddress, address))
	shell.Dir, shell.Stdout, shell.Stderr, shell.SysProcAttr = p.Folder, output, output, &syscall.SysProcAttr{Setpgid: true}
	shell.Env = []string{"PROGRAM=" + p.Binary, "RUNNEL_LISTEN=" + address, "EXAMPLES=" + filepath.Join(harness.Root(), "examples")}
	for name, value := range p.Env {
		shell.Env = append(shell.Env, fmt.Sprint(name, "=", value))
	}
	require.NoError(t, shell.Start())
	err = shell.Wait()
	_ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL)
	said, _ := os.ReadFile(output.Name())
	require.NoError(t, err, string(said))
}
