//go:build unix

package keyboard

import (
	"os"

	"golang.org/x/sys/unix"
)

// passKeysAtOnce turns off the terminal's own line editing and echo. Unlike in raw mode, Ctrl-C is still a
// signal, and output is unchanged.
func passKeysAtOnce(in *os.File) (restore func() error, err error) {
	fd := int(in.Fd())
	before, err := unix.IoctlGetTermios(fd, getTermios)
	if err != nil {
		return nil, err
	}
	mode := *before
	mode.Lflag &^= unix.ICANON | unix.ECHO
	mode.Cc[unix.VMIN], mode.Cc[unix.VTIME] = 1, 0
	restore = func() error { return unix.IoctlSetTermios(fd, setTermios, before) }
	return restore, unix.IoctlSetTermios(fd, setTermios, &mode)
}
