package harness

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/runnel-etl/runnel/test/testenv"
	"github.com/stretchr/testify/require"
)

// Project is a working folder and the environment of the commands run in it.
type Project struct {
	Folder string
	Env    map[string]string
	// Binary is the program to run; by default the one that Main built.
	Binary string

	t *testing.T
}

// Local returns a project that uses the local store and the in-process queue.
func Local(t *testing.T) *Project {
	home := t.TempDir()
	p := &Project{Folder: t.TempDir(), Binary: binary, t: t}
	p.Env = map[string]string{"HOME": home, "USERPROFILE": home, "AWS_EC2_METADATA_DISABLED": "true"}
	for _, name := range []string{"PATH", "TMPDIR", "SYSTEMROOT", "TEMP"} {
		p.Env[name] = os.Getenv(name)
	}
	return p
}

// Inherit passes on variables that test/services sets, or skips the test.
func (p *Project) Inherit(names ...string) {
	p.t.Helper()
	for _, name := range names {
		p.Env[name] = testenv.Require(p.t, name)
	}
}

// NeedPython skips the test if there is no python3.
func NeedPython(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("python3"); err != nil {
		testenv.Missing(t, "python3 is not in PATH")
	}
}

// Path returns the absolute path of a file in the project.
func (p *Project) Path(name string) string { return filepath.Join(p.Folder, name) }

// Write saves a file, making its folders.
func (p *Project) Write(name, content string) {
	p.t.Helper()
	require.NoError(p.t, os.MkdirAll(filepath.Dir(p.Path(name)), 0o700))
	require.NoError(p.t, os.WriteFile(p.Path(name), []byte(content), 0o600))
}

// Read returns a file's content.
func (p *Project) Read(name string) string {
	p.t.Helper()
	content, err := os.ReadFile(p.Path(name))
	require.NoError(p.t, err)
	return string(content)
}

// Remove deletes a file or a folder.
func (p *Project) Remove(name string) {
	p.t.Helper()
	require.NoError(p.t, os.RemoveAll(p.Path(name)))
}

// Copy copies a folder's content to a folder of the project.
func (p *Project) Copy(from, to string) {
	p.t.Helper()
	require.NoError(p.t, os.CopyFS(p.Path(to), os.DirFS(from)))
}

// Exits runs a command, which must end with that exit code.
func (p *Project) Exits(code int, args ...string) Result {
	p.t.Helper()
	return p.Start(args...).Exits(code)
}

// Run runs a command, which must succeed, and returns its standard output.
func (p *Project) Run(args ...string) string {
	p.t.Helper()
	return p.Exits(0, args...).Stdout
}

// JSON runs a command with --json and decodes what it prints.
func JSON[T any](p *Project, args ...string) (value T) {
	p.t.Helper()
	require.NoError(p.t, json.Unmarshal([]byte(p.Run(append(args, "--json")...)), &value))
	return value
}
