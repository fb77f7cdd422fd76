package chat

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/filestore"
)

var errNotSaved = errors.New("cannot save the conversation")

// reserveWait outlasts another program's save, but not another chat.
const reserveWait = time.Second

// UseFiles continues the conversation in the file resume, and saves it to the new
// file save, or else where it came from. Either may be "". Until release is called,
// nobody else can save there.
func (s *Session) UseFiles(ctx context.Context, resume, save string) (release func(), err error) {
	if resume == "" && save == "" {
		return func() {}, nil
	}
	if resume != "" {
		if _, err := os.Stat(resume); err != nil {
			return nil, err
		}
	}
	inPlace := save == "" || filepath.Clean(save) == filepath.Clean(resume)
	if inPlace {
		save = resume
	}
	// The file is reserved before it is read, so that no other chat can add a turn in between.
	file := filestore.New(save)
	waiting, cancel := context.WithTimeout(ctx, reserveWait)
	defer cancel()
	if release, err = file.Reserve(waiting); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("%s is in use by another toolcrib command; end that one, or write to another file", save)
	} else if err != nil {
		return nil, err
	}

	if _, missing := os.Lstat(save); !inPlace && missing == nil {
		err = fmt.Errorf("%s exists; continue it with --resume, or --save to another file", save)
	} else if resume != "" {
		err = s.load(ctx, resume, inPlace)
	}
	if err != nil {
		release()
		return nil, err
	}
	s.Loop.Store = labelledFile{file}
	return release, nil
}

func (s *Session) load(ctx context.Context, path string, inPlace bool) error {
	conv := &s.Conversation
	err := conv.Load(ctx, filestore.New(path))
	switch {
	case err != nil && strings.Contains(err.Error(), path):
		return err
	case err != nil:
		return fmt.Errorf("%s: %w", path, err)
	case conv.Revision() == 0 && conv.Messages() == nil:
		return fmt.Errorf("%s holds no conversation; start one with --save", path)
	case inPlace:
		return nil
	}
	// A conversation that has been through JSON is next saved whole, as a new file needs.
	data, err := conv.MarshalJSON()
	if err != nil {
		return err
	}
	return conv.UnmarshalJSON(data)
}

// A labelledFile marks its failures, since a session must not outlast them.
type labelledFile struct{ *filestore.File }

func (f labelledFile) Append(ctx context.Context, record binder.Record) error {
	if err := f.File.Append(ctx, record); err != nil {
		return fmt.Errorf("%w: %w", errNotSaved, err)
	}
	return nil
}
