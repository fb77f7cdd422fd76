package process

import (
	"os/exec"
	"runtime"
	"syscall"
)

// startWithoutShell starts a server where no watchdog can run, as in a minimal
// container. The kernel kills the process when the app ends.
func startWithoutShell(cmd *exec.Cmd) (*family, error) {
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	started, released := make(chan error), make(chan struct{})
	go func() {
		// The signal comes when the thread that started the process ends, so we keep that thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		if started <- err; err == nil {
			<-released
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return &family{cmd.Process.Pid, func() { close(released) }}, nil
}
