package keyboard

import (
	"os"

	"golang.org/x/sys/windows"
)

// passKeysAtOnce turns off the console's own line editing and echo. Ctrl-C is still a signal.
func passKeysAtOnce(in *os.File) (restore func() error, err error) {
	console := windows.Handle(in.Fd())
	var before uint32
	if err := windows.GetConsoleMode(console, &before); err != nil {
		return nil, err
	}
	mode := before&^(windows.ENABLE_LINE_INPUT|windows.ENABLE_ECHO_INPUT) | windows.ENABLE_VIRTUAL_TERMINAL_INPUT
	restore = func() error { return windows.SetConsoleMode(console, before) }
	return restore, windows.SetConsoleMode(console, mode)
}
