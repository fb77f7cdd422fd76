// Package modelhub keeps a checked copy of a model from the Hugging Face Hub in a folder. Start with [Model].
package modelhub

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Model is the files of one commit of a repository on the hub.
type Model struct {
	Repository, Commit string
	Files              []File
}

// File is one file of a model. Its name uses slashes.
type File struct {
	Name   string
	Size   int64
	SHA256 string
}

// lockPoll is how often a process looks whether another has finished downloading.
const lockPoll = 100 * time.Millisecond

// Fetch returns a folder that holds the model's files. That is dir, unless only the cache of the hub's own
// client has them all. Files that are missing from dir or damaged are downloaded.
//
// Any number of processes may do so at once: one downloads, and the others wait. If all is there, Fetch writes
// nothing and uses no network. Otherwise it tells progress how many bytes have arrived, starting with zero.
func (m Model) Fetch(ctx context.Context, dir string, progress func(done, total int64)) (string, error) {
	wanted, why := m.lacking(dir)
	if len(wanted) == 0 {
		return dir, nil
	}
	if m.inHubCache() {
		return m.snapshot(), nil
	}
	if isOn("HF_HUB_OFFLINE") {
		return "", fmt.Errorf("%w, and HF_HUB_OFFLINE forbids downloading %s", why, m.Repository)
	}
	if err := m.fetchLocked(ctx, dir, wanted, progress); err != nil {
		return "", fmt.Errorf("%w, and downloading %s failed: %w", why, m.Repository, err)
	}
	return dir, nil
}

func (m Model) fetchLocked(ctx context.Context, dir string, wanted []File, progress func(done, total int64)) error {
	var done, total int64
	for _, file := range wanted {
		total += file.Size
	}
	progress(0, total)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, "download.lock"))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return fmt.Errorf("waiting for another process to download it: %w", err)
	}
	for _, file := range wanted {
		if file.check(dir) != nil { // or else another process has fetched it meanwhile
			if err := m.download(ctx, dir, file, func(n int64) { progress(done+n, total) }); err != nil {
				return err
			}
		}
		done += file.Size
		progress(done, total)
	}
	return nil
}

// lacking returns the files that dir does not hold intact, and what is wrong with the first.
func (m Model) lacking(dir string) (files []File, why error) {
	for _, file := range m.Files {
		if err := file.check(dir); err != nil {
			if files = append(files, file); why == nil {
				why = err
			}
		}
	}
	return files, why
}

func (f File) path(dir string) string { return filepath.Join(dir, filepath.FromSlash(f.Name)) }

// check says what is wrong with the copy of f in dir, if anything.
func (f File) check(dir string) error {
	file, err := os.Open(f.path(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the model is not in %s yet", dir)
	}
	if err != nil {
		return err
	}
	defer file.Close()
	if err := f.verify(file); err != nil {
		return fmt.Errorf("%s: %w", file.Name(), err)
	}
	return nil
}

// verify reads what should be f, and fails if it is anything else. It stops soon after f's size.
func (f File) verify(from io.Reader) error {
	hash := sha256.New()
	if _, err := io.Copy(hash, io.LimitReader(from, f.Size+1)); err != nil {
		return err
	}
	if sum := hex.EncodeToString(hash.Sum(nil)); sum != f.SHA256 {
		return fmt.Errorf("the file is damaged (its SHA-256 is %.12s, not %.12s)", sum, f.SHA256)
	}
	return nil
}
