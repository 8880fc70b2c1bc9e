// Package harness lets a test use Runnel as a user does: the real binary, in a
// folder of its own, with a clean environment. Every process, Cassandra keyspace
// and queue that a test makes is gone when the test ends.
package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

var binary string

// Main builds the binary once and runs a package's tests. Call it from TestMain.
func Main(m *testing.M) {
	folder, err := os.MkdirTemp("", "runnel-binary")
	if err != nil {
		panic(err)
	}
	binary = filepath.Join(folder, "runnel.exe") // Windows needs the suffix, and nothing else minds it.
	build := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "./cmd/runnel")
	build.Dir, build.Stderr = Root(), os.Stderr
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // As it is released. The stacks of cgo's threads would count against a test's limit on memory.
	code := 1
	if err := build.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "building runnel:", err)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(folder)
	os.Exit(code)
}

// Root returns the folder of Runnel's module.
func Root() string { return root }

// root is found before any test changes the working folder.
var root = func() string {
	file, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		panic(err)
	}
	return filepath.Dir(string(file))
}()

// Binary returns the program that Main built, for a benchmark, which has no Project.
func Binary() string { return binary }
