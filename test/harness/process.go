package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// patience is how long anything may take before it counts as hung.
const patience = 3 * time.Minute

// Result is what a command printed.
type Result struct{ Stdout, Stderr string }

// Process is a running command. It is killed when its test ends.
type Process struct {
	t              *testing.T
	command        *exec.Cmd
	stdout, stderr string
	ended          chan struct{}
}

// Start starts a command without waiting for it.
func (p *Project) Start(args ...string) *Process {
	p.t.Helper()
	return p.StartOn(nil, args...)
}

// StartOn is Start with standard error on a terminal, unless that is nil.
func (p *Project) StartOn(terminal *os.File, args ...string) *Process {
	p.t.Helper()
	folder := p.t.TempDir()
	stdout, err := os.Create(filepath.Join(folder, "stdout"))
	require.NoError(p.t, err)
	stderr, err := os.Create(filepath.Join(folder, "stderr"))
	require.NoError(p.t, err)
	defer func() { _, _ = stdout.Close(), stderr.Close() }()

	command := exec.Command(p.Binary, args...)
	command.Dir, command.Stdout, command.Stderr = p.Folder, stdout, stderr
	if terminal != nil {
		command.Stderr = terminal
	}
	for name, value := range p.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	require.NoError(p.t, command.Start())
	process := &Process{t: p.t, command: command, stdout: stdout.Name(), stderr: stderr.Name(), ended: make(chan struct{})}
	go func() {
		_ = command.Wait()
		close(process.ended)
	}()
	p.t.Cleanup(func() {
		if process.Kill(); p.t.Failed() && args[0] == "daemon" {
			p.t.Log("a daemon's log:\n", process.Output().Stderr)
		}
	})
	return process
}

// Daemon starts a daemon.
func (p *Project) Daemon(args ...string) *Process {
	p.t.Helper()
	return p.Start(append([]string{"daemon"}, args...)...)
}

// Output returns what the process has printed so far.
func (p *Process) Output() Result {
	stdout, _ := os.ReadFile(p.stdout)
	stderr, _ := os.ReadFile(p.stderr)
	return Result{string(stdout), string(stderr)}
}

// Says waits for some text on standard error.
func (p *Process) Says(text string) {
	p.t.Helper()
	Await(p.t, "the text "+text, func() bool { return strings.Contains(p.Output().Stderr, text) })
}

// Interrupt is Ctrl-C.
func (p *Process) Interrupt() {
	p.t.Helper()
	p.Signal(os.Interrupt)
}

// Signal sends the process a signal.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	require.NoError(p.t, p.command.Process.Signal(signal))
}

// Ended returns a channel that closes when the process has ended.
func (p *Process) Ended() <-chan struct{} { return p.ended }

// Wait waits for the process, however long it takes.
func (p *Process) Wait() *os.ProcessState {
	<-p.ended
	return p.command.ProcessState
}

// Kill is kill -9. It returns once the process has ended.
func (p *Process) Kill() {
	_ = p.command.Process.Kill()
	<-p.ended
}

// Exits waits for the process, which must end with that exit code.
func (p *Process) Exits(code int) Result {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		p.Kill()
	}
	result := p.Output()
	require.Equal(p.t, code, p.command.ProcessState.ExitCode(), "%v\n%s\n%s", p.command.Args[1:], result.Stdout, result.Stderr)
	return result
}

// Await polls for something that another process brings about.
func Await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(20 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "gave up waiting for %s", what)
	}
}
