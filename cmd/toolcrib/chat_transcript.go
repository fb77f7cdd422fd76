package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/textfile"
)

var errNotSaved = errors.New("cannot save the conversation")

// A transcript is the file that a conversation is saved to.
type transcript struct {
	path string
	lock *flock.Flock // keeps every other chat from saving there
	last []byte       // is what the file holds, unless another program has written it; nil before it exists
}

// openTranscript loads resume, if given, into conv, and returns where to save, if anywhere.
// The caller closes the lock.
func openTranscript(resume, save string, conv *binder.Conversation) (_ *transcript, err error) {
	if resume == "" && save == "" {
		return nil, nil
	}
	t := &transcript{path: save}
	inPlace := save == "" || filepath.Clean(save) == filepath.Clean(resume)
	if inPlace {
		if t.path, err = filepath.EvalSymlinks(resume); err != nil {
			return nil, err
		}
	}
	// The lock comes before the reading, or a turn that another chat saves in between would be overwritten.
	if t.lock, err = lockBeside(t.path); err != nil {
		return nil, err
	}
	var loaded []byte
	if resume != "" {
		loaded, err = loadConversation(resume, conv)
	}
	if inPlace {
		t.last = loaded
	} else if _, missing := os.Lstat(save); missing == nil {
		err = fmt.Errorf("%s exists; continue it with --resume, or --save to another file", save)
	}
	if err != nil {
		return nil, errors.Join(err, t.lock.Close())
	}
	return t, nil
}

func loadConversation(path string, conv *binder.Conversation) ([]byte, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, conv); err != nil {
		return nil, textfile.JSONError(path, text, err)
	}
	return text, nil
}

// checkpoint replaces the file whole. A new file can be read by its owner only.
func (t *transcript) checkpoint(_ context.Context, s binder.Snapshot) error {
	now, err := textfile.Read(t.path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
	case err == nil && !bytes.Equal(now, t.last):
		err = errors.New("another program has changed it")
	case len(s.JSON) > textfile.MaxBytes:
		err = textfile.ErrTooLarge
	default:
		err = atomic.WriteFile(t.path, bytes.NewReader(s.JSON))
	}
	if err != nil {
		return fmt.Errorf("%w to %s: %w", errNotSaved, t.path, err)
	}
	t.last = s.JSON
	return nil
}
