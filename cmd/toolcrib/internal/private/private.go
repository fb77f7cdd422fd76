// Package private keeps secrets, such as tokens, in files that only their user can read.
// On Windows that rests on the permissions of the user's profile folder.
package private

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"
)

// lockRetry is how often [Update] tries a lock that another process holds.
const lockRetry = 20 * time.Millisecond

// Path returns the path of a file or folder under toolcrib's folder among the user's settings, such as
// ~/.config/toolcrib. It creates nothing.
func Path(names ...string) (string, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, "toolcrib", filepath.Join(names...)), nil
}

// Read returns a file's content. It refuses a file that other users could have read or changed.
func Read(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		return nil, fmt.Errorf("%s holds a secret, and is open to other users; delete it, or give it mode 600", path)
	}
	return os.ReadFile(path)
}

// Write replaces a file in one step, and makes its folders if need be.
func Write(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// The new file takes the mode of the one that it replaces, and otherwise has mode 600.
	if err := os.Chmod(path, 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return atomic.WriteFile(path, bytes.NewReader(data))
}

// Update gives change the file's content, or nil if there is no file, and then stores and returns what change returns.
// Updates of one file take turns, also across processes. The context limits the wait for a turn.
func Update(ctx context.Context, path string, change func(old []byte) ([]byte, error)) ([]byte, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	defer lock.Close()
	old, err := Read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	data, err := change(old)
	if err != nil || bytes.Equal(data, old) {
		return data, err
	}
	return data, Write(path, data)
}
