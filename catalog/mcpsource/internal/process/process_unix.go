//go:build unix

package process

import (
	"os"
	"os/exec"
	"syscall"
)

// inheritedVariables are all that a server gets of the app's environment.
const inheritedVariables = "HOME LANG LC_ALL LC_CTYPE LOGNAME PATH SHELL TERM TMPDIR TZ USER"

const shell = "/bin/sh"

// watchdogScript waits for its input to end, which happens when the app ends in
// any way. It then gives the server a moment to leave, and ends its own process
// group. No signal that a kernel sends on a parent's death would do, because that
// reaches only a launcher such as npx, and not the server that it started.
const watchdogScript = `trap '' HUP INT TERM; read -r line; sleep 1; kill -s TERM 0; sleep 2; kill -s KILL 0`

// A family is a process and its descendants: here, a process group.
type family struct {
	group   int
	release func() // frees what ties the group to the app's life
}

func startFamily(cmd *exec.Cmd) (*family, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := os.Stat(shell); err != nil {
		return startWithoutShell(cmd)
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &family{cmd.Process.Pid, startWatchdog(cmd.Process.Pid)}, nil
}

// startWatchdog adds a watchdog to a process group. If it cannot, as when the
// server has ended already, the server is still ended by [Process.Close].
func startWatchdog(group int) (release func()) {
	watchdog := exec.Command(shell, "-c", watchdogScript)
	watchdog.Dir, watchdog.Env = "/", []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	// The command holds the other end of this pipe until Wait closes it.
	if _, err := watchdog.StdinPipe(); err != nil || watchdog.Start() != nil {
		return func() {}
	}
	return func() { _ = watchdog.Wait() }
}

func (f *family) terminate() { _ = syscall.Kill(-f.group, syscall.SIGTERM) }

func (f *family) kill() {
	_ = syscall.Kill(-f.group, syscall.SIGKILL)
	f.release()
}
