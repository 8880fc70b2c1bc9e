//go:build unix

package worker

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/test/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func newPool(t *testing.T) *Pool {
	t.Helper()
	if _, err := exec.LookPath("python3"); err != nil {
		testenv.Missing(t, "python3 is not on PATH")
	}
	pool := NewPool(Options{})
	t.Cleanup(pool.Close)
	return pool
}

func codeOf(text string) *Code { return NewCode([]File{{Name: "code.py", Text: text}}) }

func quiet() *node.Attempt { return &node.Attempt{Progress: func(int) {}} }

func open(t *testing.T, pool *Pool, code string) *Session {
	t.Helper()
	session, err := pool.Open(t.Context(), codeOf(code), quiet())
	require.NoError(t, err)
	return session
}

func TestWorkersAreReusedByCode(t *testing.T) {
	pool := newPool(t)
	first, second := open(t, pool, "a = 1"), open(t, pool, "a = 1")
	assert.NotSame(t, first.worker, second.worker)
	first.Close()
	other, again := open(t, pool, "a = 2"), open(t, pool, "a = 1")
	assert.NotSame(t, first.worker, other.worker)
	assert.Same(t, first.worker, again.worker)

	again.Close()
	again.worker.kill()
	<-again.worker.exited
	assert.True(t, open(t, pool, "a = 1").worker.alive(), "one that died while idle is replaced")

	pool.Close()
	assert.False(t, second.worker.alive())
	_, err := pool.Open(t.Context(), codeOf(""), quiet())
	assert.ErrorIs(t, err, errClosed)
}

func TestASpareWorkerServesOneBodyOfCode(t *testing.T) {
	pool := newPool(t)
	pool.StartSpare()
	require.Len(t, pool.idle, 1)
	spare := pool.idle[0].process
	first := open(t, pool, "a = 1")
	assert.Same(t, spare, first.worker)
	first.Close()
	assert.NotSame(t, spare, open(t, pool, "a = 2").worker)

	pool.StartSpare()
	unused := pool.idle[len(pool.idle)-1].process
	assert.Same(t, spare, open(t, pool, "a = 1").worker, "one that has the code comes first")
	_, err := pool.Open(t.Context(), codeOf("1 / 0"), quiet())
	require.ErrorContains(t, err, "ZeroDivisionError", "a spare still loads the code")
	<-unused.exited

	pool.Close()
	pool.StartSpare()
	assert.Empty(t, pool.idle)
}

func TestWhatASparePrintedReachesItsFirstLogAlone(t *testing.T) {
	var printed output
	var first, second strings.Builder
	_, _ = printed.Write([]byte("an early warning\n"))
	printed.sendTo(zerolog.New(&first))
	printed.sendTo(zerolog.New(&second))
	assert.Contains(t, first.String(), "an early warning")
	assert.Empty(t, second.String())
}

func TestIdleWorkersAreBoundedAndRetired(t *testing.T) {
	pool := newPool(t)
	pool.mostIdle = 1
	first, second := open(t, pool, ""), open(t, pool, "")
	first.Close()
	second.Close()
	<-first.worker.exited
	third := open(t, pool, "")
	assert.Same(t, second.worker, third.worker)
	pool.idleTime = time.Millisecond
	third.Close()
	<-third.worker.exited
}

func TestCrashes(t *testing.T) {
	for code, want := range map[string]string{
		"import os; print('bye'); os._exit(3)":                             "exit status 3; its last output was:\nbye",
		"import os; os.kill(os.getpid(), 9)":                               "signal: killed",
		"import os; os.kill(os.getpid(), 11)":                              `File "code.py", line 1`,
		"import os, time\nif os.fork() == 0: time.sleep(600)\nos._exit(4)": "exit status 4",
	} {
		_, err := newPool(t).Open(t.Context(), codeOf(code), quiet())
		assert.ErrorIs(t, err, node.ErrRetry)
		assert.ErrorContains(t, err, want)
	}
}

func TestInterpreterThatIsNotPython(t *testing.T) {
	pool := NewPool(Options{Interpreter: "/bin/sh", Arguments: []string{"-c", "echo broken >&2; exit 2"}})
	defer pool.Close()
	_, err := pool.Open(t.Context(), codeOf(""), quiet())
	assert.ErrorContains(t, err, "/bin/sh ended with exit status 2; its last output was:\nbroken")
	assert.NotErrorIs(t, err, node.ErrRetry)
}

func TestOutputFromBeforeTheFirstSessionExplainsACrash(t *testing.T) {
	var printed output
	_, _ = printed.Write([]byte("broken\n"))
	printed.sendTo(quiet().Log)
	assert.Equal(t, "broken", printed.last())
	printed.sendTo(quiet().Log)
	assert.Empty(t, printed.last())
}

func TestOutputBeforeTheWorkerStartsIsSkipped(t *testing.T) {
	pool := newPool(t)
	pool.options = Options{Interpreter: "/bin/sh", Arguments: []string{"-c", `printf banner; python3 "$@"`, "wrapper"}}
	assert.True(t, open(t, pool, "").worker.alive())
}

// busy never returns to the interpreter, so no Python thread or signal handler could run.
const busy = "import itertools; sum(itertools.repeat(0))"

func TestBusyWorkerReportsProgressAndIsCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	pulses := 0
	_, err := newPool(t).Open(ctx, codeOf(busy), &node.Attempt{Progress: func(int) {
		if pulses++; pulses == 3 {
			cancel()
		}
	}})
	assert.ErrorIs(t, err, context.Canceled)
	assert.NotErrorIs(t, err, node.ErrRetry)
}

func TestWaitingWorkerShowsNoActivity(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells whether a process has run")
	}
	worker, seen := open(t, newPool(t), "").worker, ""
	assert.Eventually(t, func() bool {
		before := seen
		seen = worker.activity()
		return seen != "" && seen == before
	}, 10*time.Second, 20*time.Millisecond)
}

func TestOutputIsLoggedWithinBounds(t *testing.T) {
	var log strings.Builder
	pool, attempt := newPool(t), quiet()
	attempt.Log = zerolog.New(&log)
	_, err := pool.Open(t.Context(), codeOf("print('hello')\nfor i in range(1000): print('x' * 5000)"), attempt)
	require.NoError(t, err)
	pool.Close()
	assert.Contains(t, log.String(), `"output":"hello"`)
	assert.Contains(t, log.String(), "any more are dropped")
	assert.Less(t, log.Len(), mostLines*(longestLine+100))
}

func TestEnvironment(t *testing.T) {
	for _, name := range []string{"RUNNEL_STORE", "CAPI_AMQP10_URL", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "SSH_AUTH_SOCK", "LC_TIME"} {
		t.Setenv(name, "withheld-value")
	}
	t.Setenv("MY_RATE", "5")
	t.Setenv("TZ", "Asia/Tokyo")
	t.Setenv("PYTHONHASHSEED", "random")
	t.Setenv("PYTHONPATH", t.TempDir())
	require.NoError(t, os.WriteFile(filepath.Join(os.Getenv("PYTHONPATH"), "installed.py"), nil, 0o600))
	open(t, newPool(t), `
import installed, locale, os, sys, time
assert "withheld-value" not in os.environ.values()
assert os.environ["MY_RATE"] == "5"
assert time.localtime(0).tm_hour == 0
assert not sys.flags.hash_randomization
assert locale.getpreferredencoding().lower() == "utf-8"
`)
}

// The daemon is this test in another process. Its worker and the worker's child
// hold a named pipe open, which therefore ends only when both are gone.
func TestNoWorkerOutlivesItsDaemon(t *testing.T) {
	const variable = "WORKER_TEST_PIPE"
	pool := newPool(t)
	if pipe := os.Getenv(variable); pipe != "" {
		open(t, pool, fmt.Sprintf("import os; pipe = os.open(%q, os.O_WRONLY)\nif os.fork(): os.write(pipe, b'%%d\\n' %% os.getpgrp())\n%s", pipe, busy))
	}
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
		pipe := filepath.Join(t.TempDir(), "pipe")
		require.NoError(t, syscall.Mkfifo(pipe, 0o600))
		daemon := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		daemon.Env, daemon.SysProcAttr = append(os.Environ(), variable+"="+pipe), &syscall.SysProcAttr{Setpgid: true}
		require.NoError(t, daemon.Start())
		held, err := os.Open(pipe)
		require.NoError(t, err)
		defer held.Close()
		group, err := bufio.NewReader(held).ReadString('\n')
		require.NoError(t, err)
		assert.NotEqual(t, fmt.Sprintln(daemon.Process.Pid), group, "a terminal's signals must not reach Python")

		// A shell may have started these tests with SIGINT ignored.
		defer time.AfterFunc(2*time.Second, func() { _ = daemon.Process.Kill() }).Stop()
		require.NoError(t, syscall.Kill(-daemon.Process.Pid, signal))
		assert.Error(t, daemon.Wait())
		_ = held.SetReadDeadline(time.Now().Add(20 * time.Second))
		_, err = io.ReadAll(held)
		assert.NoError(t, err)
	}
}
