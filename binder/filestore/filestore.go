// Package filestore keeps a conversation in a file, and writes only what has changed.
//
// Give [New] a path, load the conversation with [binder.Conversation.Load], and
// set [binder.Loop.Store]. A crash at any moment leaves the last checkpoint or
// the one before. Several processes can share a file: of two that save the same
// revision, one gets [binder.ErrConflict].
//
// The file has one JSON object on each line: the whole conversation, and then
// its updates. A file that holds one conversation saved with encoding/json is
// therefore a store too. An empty file with the suffix ".lock" stays beside it.
package filestore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"

	"github.com/toolcrib/toolcrib/binder"
)

// lockRetry is how often a writer tries for a lock that another one holds.
const lockRetry = 5 * time.Millisecond

// A File is a [binder.Store] for one conversation or state. It is safe for
// concurrent use, and holds nothing open unless it is reserved.
type File struct {
	path string

	mu sync.Mutex
	// reserved is the lock, for as long as the file is reserved.
	reserved *flock.Flock
	// written is the file as this File left it, and revision is that of its last
	// record. While the file is still the same, an append need not read it.
	written  fs.FileInfo
	revision int64
}

// New returns the store at path. The first checkpoint creates the file, which only its owner can read.
func New(path string) *File { return &File{path: path} }

// Records implements [binder.Store]. A file that does not exist has none.
func (f *File) Records(context.Context) ([][]byte, error) {
	// No lock is needed. An append that is under way looks like one that a crash cut short.
	c, err := read(f.path)
	return c.records, err
}

// Append implements [binder.Store].
func (f *File) Append(ctx context.Context, record binder.Record) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	path := f.target()
	if f.reserved == nil {
		lock, err := f.lock(ctx, path)
		if err != nil {
			return err
		}
		defer lock.Close()
	}

	current := contents{revision: f.revision, appendable: true}
	if !f.isAsWritten(path) {
		var err error
		if current, err = read(path); err != nil {
			return err
		}
	}
	follows := !current.empty && current.revision == record.Revision-1
	if starts := current.empty && record.Whole; !follows && !starts {
		return fmt.Errorf("%s is at revision %d, not %d: %w", f.path, current.revision, record.Revision-1, binder.ErrConflict)
	}

	f.written = nil
	var err error
	switch {
	case record.Whole:
		err = replace(path, record.JSON)
	case current.appendable:
		err = appendLine(path, record.JSON)
	default:
		err = replace(path, append(current.records, record.JSON)...)
	}
	if err != nil {
		return fmt.Errorf("saving %s: %w", f.path, err)
	}
	if info, err := os.Stat(path); err == nil {
		f.written, f.revision = info, record.Revision
	}
	return nil
}

// Reserve makes every other writer of the file wait until release is called, as
// a program needs that talks to one person for a long time. It waits its own turn until ctx ends.
func (f *File) Reserve(ctx context.Context) (release func(), _ error) {
	lock, err := f.lock(ctx, f.target())
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.reserved = lock
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.reserved == lock {
			f.reserved = nil
		}
		_ = lock.Close() // The system releases it in the end, whatever happens here.
	}, nil
}

// target follows links. To replace a link would leave its target behind, and two names would have two locks.
func (f *File) target() string {
	if target, err := filepath.EvalSymlinks(f.path); err == nil {
		return target
	}
	return f.path
}

// lock locks a file beside target. The file itself cannot carry the lock, because a whole record replaces it.
func (f *File) lock(ctx context.Context, target string) (*flock.Flock, error) {
	lock := flock.New(target + ".lock")
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return nil, fmt.Errorf("locking %s: %w", f.path, err)
	}
	return lock, nil
}

func (f *File) isAsWritten(path string) bool {
	now, err := os.Stat(path)
	return err == nil && f.written != nil &&
		os.SameFile(now, f.written) && now.Size() == f.written.Size() && now.ModTime().Equal(f.written.ModTime())
}

// replace makes records the file's whole content, atomically.
func replace(path string, records ...[]byte) error {
	if err := atomic.WriteFile(path, bytes.NewReader(lines(records))); err != nil {
		return err
	}
	// The new name survives a power cut only once its folder is synced. Not every system can do that.
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
	return nil
}

// appendLine adds a record to the end of the file, or else tries to leave the file as it was.
func appendLine(path string, record []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if _, err = file.WriteAt(slices.Concat(record, newline), info.Size()); err == nil {
		err = file.Sync()
	}
	if err != nil {
		return errors.Join(err, file.Truncate(info.Size()))
	}
	return nil
}
