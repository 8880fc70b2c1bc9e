//go:build unix

package worker

import (
	"os/exec"
	"sync"
	"syscall"
)

// startTethered starts a command so that it and its children die when kill is
// called or this process ends, and so that a terminal's Ctrl-C does not reach them.
//
// They share a process group with a shell that waits for its stdin to close, as
// it does however this process ends, and then kills the group. A thread inside
// Python could not do that while C code holds the interpreter's lock; Pdeathsig
// exists only on Linux, follows a thread and not the process, and spares children.
func startTethered(command *exec.Cmd) (kill func(), err error) {
	watchdog := exec.Command("/bin/sh", "-c", "trap '' HUP INT TERM; read line; kill -s KILL 0")
	watchdog.Env, watchdog.SysProcAttr = []string{}, &syscall.SysProcAttr{Setpgid: true}
	if _, err := watchdog.StdinPipe(); err != nil {
		return nil, err
	}
	if err := watchdog.Start(); err != nil {
		return nil, err
	}
	group := watchdog.Process.Pid
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	err = command.Start()
	kill = sync.OnceFunc(func() {
		// Until the shell is waited for, no other group can take its number.
		_ = syscall.Kill(-group, syscall.SIGKILL)
		_ = watchdog.Wait()
		if command.Process != nil { // It may have left the group.
			_ = command.Process.Kill()
		}
	})
	if err != nil {
		kill()
	}
	return kill, err
}
