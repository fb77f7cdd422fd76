package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"unsafe"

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
	job, err := newJob(cmd.Process)
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return nil, fmt.Errorf("putting the process in a job: %w", err)
	}
	return &family{job: job}, nil
}

// newJob puts a process in a job that ends when the app does, in whatever way.
func newJob(process *os.Process) (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	// The call takes the address as a number, so the value must not move.
	var pinned runtime.Pinner
	pinned.Pin(&limits)
	defer pinned.Unpin()
	_, limitErr := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))

	var assignErr error
	handleErr := process.WithHandle(func(handle uintptr) { assignErr = windows.AssignProcessToJobObject(job, windows.Handle(handle)) })
	if err := errors.Join(limitErr, handleErr, assignErr); err != nil {
		_ = windows.CloseHandle(job)
		return 0, err
	}
	return job, nil
}

// terminate kills, since Windows has no gentler signal for a process without a window.
func (f *family) terminate() { f.kill() }

func (f *family) kill() {
	f.once.Do(func() {
		_ = windows.TerminateJobObject(f.job, 1)
		_ = windows.CloseHandle(f.job)
	})
}
