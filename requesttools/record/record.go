// Package record saves an agent's searches as labelled cases, for "toolcrib tune" and "toolcrib eval".
//
// Start with [Open], and give [Recorder.OnEvent] to a [binder.Loop], the transport or the MCP server. A case is
// what the model searched for, with the tools that it then called. That text may be private, so only the file's
// owner can read it.
//
// In a loop and in the transport, a call is joined to its search from the history, within one turn and 32 messages. OpenAI's
// APIs do not mark a failed call, so there the transport counts every call as a success. The MCP server joins a call to the
// caller's searches of the last five minutes, in the same process, and writes nothing if two different ones found the tool.
// Over HTTP, clients that have no session and the same credentials count as one caller. On Windows, the file has its
// folder's permissions.
package record

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"log/slog"
	"path/filepath"
	"sync"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/requesttools"
	"github.com/toolcrib/toolcrib/requesttools/internal/discovery"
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
	tasks  *taskLog        // nil if searches are recorded
	err    error           // why recording has stopped
}

// Open returns a recorder for the cases file at path, which it creates or adds to. Where files have Unix
// permissions, it takes away everyone's but the owner's. It refuses a file that holds anything but lines of cases,
// except that it drops a line that a crash has cut short.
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

// OnEvent writes a case for a [requesttools.UseEvent], or saves the conversation if the recorder is for tasks.
//
// A failure to write never fails the agent. It ends the recording, is logged once through slog's default logger,
// and is returned by [Recorder.Close]. So does a file that has reached 32 MiB.
func (r *Recorder) OnEvent(ctx context.Context, event binder.Event) {
	switch event := event.(type) {
	case requesttools.UseEvent:
		if r.tasks == nil {
			r.addSearch(ctx, event)
		}
	case discovery.TaskEvent:
		if r.tasks != nil {
			r.addTask(ctx, event)
		}
	}
}

func (r *Recorder) addSearch(ctx context.Context, use requesttools.UseEvent) {
	line := plain.JSON(tune.Case{Query: use.Operation, Tools: use.ToolIDs, Tags: use.Tags}) + "\n"
	hash := maphash.String(r.seed, line)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed || r.err != nil || r.has[hash] || r.stopIf(ctx, r.makeRoom(line)) {
		return
	}
	r.has[hash] = true
	r.stopIf(ctx, appendLines(r.path, line))
}

// makeRoom counts a line towards the file's limit.
func (r *Recorder) makeRoom(line string) error {
	if r.size += len(line); r.size > maxBytes {
		return fmt.Errorf("%s has reached the limit of %d MiB", r.path, maxBytes>>20)
	}
	return nil
}

// stopIf ends the recording if there is an error, and reports whether there is.
func (r *Recorder) stopIf(ctx context.Context, err error) bool {
	if err != nil {
		r.err = err
		slog.WarnContext(ctx, "toolcrib: cases are no longer being recorded", "error", err)
	}
	return err != nil
}

// Close ends the recording, and reports why it had stopped early if it had. Each search is written as it comes,
// so none is lost if the program ends without a call to Close.
func (r *Recorder) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	if r.tasks != nil {
		r.err = errors.Join(r.err, r.tasks.save(r.path))
	}
	if r.err != nil {
		return fmt.Errorf("record: %w", r.err)
	}
	return nil
}
