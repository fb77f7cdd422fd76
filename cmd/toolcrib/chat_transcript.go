package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/textfile"
)

var errNotSaved = errors.New("cannot save the conversation")

// A transcript is the file that a conversation is saved to.
type transcript struct {
	path string
	last []byte // what the file holds, unless someone else has written it; nil before it exists
}

// openTranscript loads resume, if given, into conv, and returns where to save, if anywhere.
func openTranscript(resume, save string, conv *binder.Conversation) (*transcript, error) {
	t := &transcript{path: cmp.Or(save, resume)}
	if t.path == "" {
		return nil, nil
	}
	if resume != "" {
		text, err := textfile.Read(resume)
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(text, conv); err != nil {
			return nil, textfile.JSONError(resume, text, err)
		}
		if filepath.Clean(t.path) == filepath.Clean(resume) {
			t.last = text
			t.path, err = filepath.EvalSymlinks(t.path)
			return t, err
		}
	}
	if _, err := os.Lstat(save); err == nil {
		return nil, fmt.Errorf("%s exists; continue it with --resume, or --save to another file", save)
	}
	_, err := os.Stat(filepath.Dir(save))
	return t, err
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
