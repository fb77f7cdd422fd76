// Package record saves an agent's searches as labelled cases, for "toolcrib tune" and "toolcrib eval".
//
// Start with [Open], and give [Recorder.OnEvent] to a [binder.Loop], the transport or the MCP server. A case is
// what the model searched for, with the tools that it then called. That text may be private, so only the file's
// owner can read it.
package record

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/textfile"
	"github.com/toolcrib/toolcrib/requesttools"
	"github.com/toolcrib/toolcrib/selector/tune"
)

const (
	ownerOnly = 0o600
	// maxBytes is the size at which recording stops. It is well within what tune.ReadCases reads.
	maxBytes = 32 << 20
)

// A Recorder adds cases to a file, one to a line, and leaves out those that it has already.
// It is safe for concurrent use. Make one and share it.
type Recorder struct {
	mu   sync.Mutex
	file *os.File // nil once closed
	size int
	seed maphash.Seed
	has  map[uint64]bool // the hashes of the file's lines
	err  error           // why recording has stopped
}

// Open returns a recorder for the cases file at path, which it creates or adds to. Where files have Unix
// permissions, it takes away everyone's but the owner's. It refuses a file that holds anything but lines of cases.
func Open(path string) (*Recorder, error) {
	r := &Recorder{seed: maphash.MakeSeed(), has: map[uint64]bool{}}
	if err := r.open(path); err != nil {
		return nil, fmt.Errorf("record: %w", err)
	}
	return r, nil
}

func (r *Recorder) open(path string) error {
	text, err := existingLines(path)
	if err != nil {
		return err
	}
	for line := range bytes.Lines(text) {
		r.has[maphash.Bytes(r.seed, line)] = true
	}
	r.size = len(text)
	if r.file, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, ownerOnly); err != nil {
		return err
	}
	err = os.Chmod(path, ownerOnly)
	if err == nil && len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		_, err = r.file.WriteString("\n")
	}
	if err != nil {
		return errors.Join(err, r.file.Close())
	}
	return nil
}

// existingLines returns what the file at path holds, or an error if adding lines would spoil it.
func existingLines(path string) ([]byte, error) {
	if slices.Contains([]string{".csv", ".tsv"}, strings.ToLower(filepath.Ext(path))) {
		return nil, fmt.Errorf("%s: cases are recorded as JSON Lines; use a name that ends in .jsonl", path)
	}
	switch info, err := os.Stat(path); {
	case errors.Is(err, os.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > textfile.MaxBytes:
		return nil, fmt.Errorf("%s: %w", path, textfile.ErrTooLarge)
	}
	text, err := os.ReadFile(path)
	start := bytes.TrimLeft(text, "\uFEFF \t\r\n")
	if err != nil || len(start) == 0 {
		return text, err
	}
	if start[0] != '{' {
		return nil, fmt.Errorf("%s holds something other than lines of cases in UTF-8; record to another file", path)
	}
	if _, err := tune.ReadCases(path); err != nil {
		return nil, fmt.Errorf("cannot add to a file that is not all cases: %w", err)
	}
	return text, nil
}

// OnEvent writes a case for a [requesttools.UseEvent], and ignores all other events.
//
// A failure to write never fails the agent. It ends the recording, is logged once through slog's default logger,
// and is returned by [Recorder.Close]. So does a file that has reached 32 MiB.
func (r *Recorder) OnEvent(ctx context.Context, event binder.Event) {
	use, ok := event.(requesttools.UseEvent)
	if !ok {
		return
	}
	line := plain.JSON(tune.Case{Query: use.Operation, Tools: use.ToolIDs, Tags: use.Tags}) + "\n"
	hash := maphash.String(r.seed, line)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.file == nil || r.err != nil || r.has[hash] {
		return
	}
	r.has[hash] = true
	if r.size += len(line); r.size > maxBytes {
		r.err = fmt.Errorf("%s has reached the limit of %d MiB", r.file.Name(), maxBytes>>20)
	} else {
		_, r.err = r.file.WriteString(line) // One write for each line lets processes share the file.
	}
	if r.err != nil {
		slog.WarnContext(ctx, "toolcrib: cases are no longer being recorded", "error", r.err)
	}
}

// Close ends the recording, and reports why it had stopped early if it had. Each case is written as it comes,
// so none is lost if the program ends without a call to Close.
func (r *Recorder) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.file != nil {
		r.err, r.file = errors.Join(r.err, r.file.Close()), nil
	}
	if r.err != nil {
		return fmt.Errorf("record: %w", r.err)
	}
	return nil
}
