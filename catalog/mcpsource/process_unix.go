//go:build unix

package mcpsource

import (
	"os/exec"
	"syscall"
)

// inheritedVariables are all that a server gets of the app's environment.
const inheritedVariables = "HOME LANG LC_ALL LC_CTYPE LOGNAME PATH SHELL TERM TMPDIR TZ USER"

// A family is a process and its descendants: here, a process group.
type family struct{ group int }

func startFamily(cmd *exec.Cmd) (*family, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &family{cmd.Process.Pid}, nil
}

func (f *family) terminate() { _ = syscall.Kill(-f.group, syscall.SIGTERM) }

func (f *family) kill() { _ = syscall.Kill(-f.group, syscall.SIGKILL) }
