package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// maxUpdateTries is how often [Update] starts again because someone else has changed the file.
const maxUpdateTries = 10

// Update replaces the text of the file at path, atomically, with what edit makes of it. A file that does not exist
// has no text, and is created with perm. One that exists keeps its permissions, and the links that lead to it.
//
// If the file changes while the new text is being written, edit is called again with what it then holds.
func Update(path string, perm fs.FileMode, edit func(old []byte) ([]byte, error)) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	for range maxUpdateTries {
		old, err := readIfThere(path)
		if err != nil {
			return err
		}
		text, err := edit(old)
		if err != nil || bytes.Equal(text, old) {
			return err
		}
		switch replaced, err := replaceIfStill(path, old, text, perm); {
		case err != nil:
			return fmt.Errorf("writing %s: %w", path, err)
		case replaced:
			return nil
		}
	}
	return fmt.Errorf("%s: another program keeps changing it", path)
}

func readIfThere(path string) ([]byte, error) {
	text, err := Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}

// replaceIfStill writes text beside the file, which is the slow part, and only then checks that the file still holds old.
func replaceIfStill(path string, old, text []byte, perm fs.FileMode) (replaced bool, _ error) {
	if info, err := os.Stat(path); err == nil {
		perm = info.Mode().Perm()
	}
	next, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return false, err
	}
	defer os.Remove(next.Name())
	_, err = next.Write(text)
	if err := errors.Join(err, next.Chmod(perm), next.Sync(), next.Close()); err != nil {
		return false, err
	}
	if now, err := readIfThere(path); err != nil || !bytes.Equal(now, old) {
		return false, err
	}
	return true, atomic.ReplaceFile(next.Name(), path)
}
