//go:build unix && !linux

package process

import "os/exec"

// startWithoutShell starts a server where no watchdog can run.
func startWithoutShell(cmd *exec.Cmd) (*family, error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &family{cmd.Process.Pid, func() {}}, nil
}
