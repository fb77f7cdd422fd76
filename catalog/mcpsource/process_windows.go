package mcpsource

import (
	"fmt"
	"os/exec"
	"sync"
	"syscall"

	"golang.org/x/sys/windows"
)

// inheritedVariables are all that a server gets of the app's environment.
const inheritedVariables = `APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATH PATHEXT PROCESSOR_ARCHITECTURE
	PROGRAMDATA PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE WINDIR`

// A family is a process and its descendants: here, a job object.
type family struct {
	job  windows.Handle
	once sync.Once
}

func startFamily(cmd *exec.Cmd) (*family, error) {
	// A group of its own keeps the app's Ctrl-C from reaching the server.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err == nil {
		var assignErr error
		err = cmd.Process.WithHandle(func(process uintptr) {
			assignErr = windows.AssignProcessToJobObject(job, windows.Handle(process))
		})
		if err == nil {
			err = assignErr
		}
		if err == nil {
			return &family{job: job}, nil
		}
		_ = windows.CloseHandle(job)
	}
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	return nil, fmt.Errorf("putting the process in a job: %w", err)
}

// terminate kills, since Windows has no gentler signal for a process without a window.
func (f *family) terminate() { f.kill() }

func (f *family) kill() {
	f.once.Do(func() {
		_ = windows.TerminateJobObject(f.job, 1)
		_ = windows.CloseHandle(f.job)
	})
}
