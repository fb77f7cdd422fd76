// Package record saves an agent's searches as labelled cases, for "toolcrib tune" and "toolcrib eval".
//
// Start with [Open], and give [Recorder.OnEvent] to a [binder.Loop], the transport or the MCP server. A case is
// what the model searched for, with the tools that it then called. That text may be private, so only the file's
// owner can read it.
package record

import (
	"bytes"
	"context"
	"fmt"
	"hash/maphash"
	"log/slog"
	"path/filepath"
	"sync"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/requesttools"
	"github.com/toolcrib/toolcrib/selector/tune"
)

// maxBytes is the size at which recording stops. It is well within what tune.ReadCases reads.
const maxBytes = 32 << 20

// A Recorder adds cases to a file, one to a line, and leaves out those that it has already.
// It is safe for concurrent use. Make one and share it.
type Recorder struct {
	path   string
	mu     sync.Mutex
	closed bool
	size   int
	seed   maphash.Seed
	has    map[uint64]bool // the hashes of the file's lines
	err    error           // why recording has stopped
}

// Open returns a recorder for the cases file at path, which it creates or adds to. Where files have Unix
// permissions, it takes away everyone's but the owner's. It refuses a file that holds anything but lines of cases,
// except that it drops a last line that a crash has cut short.
func Open(path string) (*Recorder, error) {
	text, err := prepareFile(path)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return nil, fmt.Errorf("record: %w", err)
	}
	r := &Recorder{path: path, size: len(text), seed: maphash.MakeSeed(), has: map[uint64]bool{}}
	for line := range bytes.Lines(text) {
		r.has[maphash.Bytes(r.seed, line)] = true
	}
	return r, nil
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
	if r.closed || r.err != nil || r.has[hash] {
		return
	}
	r.has[hash] = true
	if r.size += len(line); r.size > maxBytes {
		r.err = fmt.Errorf("%s has reached the limit of %d MiB", r.path, maxBytes>>20)
	} else {
		r.err = appendLines(r.path, line)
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
	r.closed = true
	if r.err != nil {
		return fmt.Errorf("record: %w", r.err)
	}
	return nil
}
