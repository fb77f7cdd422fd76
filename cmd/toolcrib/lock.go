package main

import (
	"fmt"
	"path/filepath"

	"github.com/gofrs/flock"
)

// lockBeside keeps every other toolcrib command from writing path. It locks a hidden file next to it, because
// each save replaces path itself.
func lockBeside(path string) (*flock.Flock, error) {
	folder, name := filepath.Split(path)
	lock := flock.New(filepath.Join(folder, "."+name+".lock"))
	switch locked, err := lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	case !locked:
		return nil, fmt.Errorf("%s is in use by another toolcrib command; end that one, or write to another file", path)
	}
	return lock, nil
}
