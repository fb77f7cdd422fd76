package record

import (
	"bytes"
	"context"
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/textfile"
	"github.com/toolcrib/toolcrib/requesttools/internal/discovery"
	"github.com/toolcrib/toolcrib/selector/tune"
)

// saveDelay is how long a task waits to be written. A conversation's line is replaced as it grows, which means rewriting
// the file, and no request should wait for that.
const saveDelay = 2 * time.Second

// OpenTasks is [Open] for a recorder that saves whole conversations as tasks, in place of searches. A task has all that
// the user wrote, the model's answers, and the tools that were called, without their arguments or results.
// The MCP server sees no conversation, and so records none. Call [Recorder.Close] to save the last two seconds.
func OpenTasks(path string) (*Recorder, error) {
	r, err := Open(path)
	if err == nil {
		r.tasks = &taskLog{lines: map[uint64]string{}, outgrown: map[string]bool{}}
	}
	return r, err
}

// A taskLog holds the latest form of each conversation. Conversations have no identity behind the transport,
// so one is known by its beginning: a task replaces any that it continues.
type taskLog struct {
	lines    map[uint64]string // by the hash of the task's messages and calls
	unsaved  []string
	outgrown map[string]bool // lines to take out of the file
	timer    *time.Timer     // nil if nothing waits to be saved
}

// addTask notes the conversation of an event, and has it saved soon.
func (r *Recorder) addTask(ctx context.Context, event discovery.TaskEvent) {
	turns := turnsOf(event)
	if len(turns) == 0 {
		return
	}
	line, beginnings := plain.JSON(tune.Case{Turns: turns})+"\n", r.hashesAtCalls(turns)
	r.mu.Lock()
	defer r.mu.Unlock()
	log, whole := r.tasks, beginnings[len(beginnings)-1]
	if r.closed || r.err != nil || log.lines[whole] != "" || r.has[maphash.String(r.seed, line)] {
		return
	}
	if r.stopIf(ctx, r.makeRoom(line)) {
		return
	}
	for _, hash := range beginnings {
		if shorter, ok := log.lines[hash]; ok {
			log.outgrown[shorter], r.size = true, r.size-len(shorter)
			delete(log.lines, hash)
		}
	}
	delete(log.outgrown, line)
	log.lines[whole], log.unsaved = line, append(slices.DeleteFunc(log.unsaved, func(l string) bool { return log.outgrown[l] }), line)
	if log.timer == nil {
		log.timer = time.AfterFunc(saveDelay, func() {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.stopIf(context.WithoutCancel(ctx), log.save(r.path))
		})
	}
}

// turnsOf returns a conversation up to its last call.
func turnsOf(event discovery.TaskEvent) (turns []tune.Turn) {
	end, answered := 0, true
	for m, called := range event.Messages() {
		text := strings.TrimSpace(m.Text())
		if m.Role == binder.RoleUser && text != "" && answered {
			turns, answered = append(turns, tune.Turn{Calls: []tune.Call{}}), false
		}
		if len(turns) == 0 {
			continue
		}
		switch turn := &turns[len(turns)-1]; m.Role {
		case binder.RoleUser:
			turn.User = strings.TrimSpace(turn.User + "\n\n" + text)
		case binder.RoleAssistant:
			answered, turn.Reply = true, text
			for _, id := range called {
				turn.Calls, end = append(turn.Calls, tune.Call{Tool: id}), len(turns)
			}
		}
	}
	return turns[:end]
}

// hashesAtCalls returns a hash of the task as it stood after each of its calls.
func (r *Recorder) hashesAtCalls(turns []tune.Turn) (hashes []uint64) {
	var h maphash.Hash
	h.SetSeed(r.seed)
	for _, turn := range turns {
		maphash.WriteComparable(&h, turn.User)
		for _, call := range turn.Calls {
			maphash.WriteComparable(&h, call)
			hashes = append(hashes, h.Sum64())
		}
	}
	return hashes
}

// save writes what has changed, and keeps whatever else the file now holds.
func (l *taskLog) save(path string) error {
	if l.timer == nil {
		return nil
	}
	l.timer.Stop()
	unsaved, outgrown := l.unsaved, l.outgrown
	l.timer, l.unsaved, l.outgrown = nil, nil, map[string]bool{}
	return textfile.Update(path, ownerOnly, func(old []byte) (text []byte, _ error) {
		for line := range bytes.Lines(old) {
			if line := strings.TrimSuffix(string(line), "\n") + "\n"; !outgrown[line] && !slices.Contains(unsaved, line) {
				text = append(text, line...)
			}
		}
		return append(text, strings.Join(unsaved, "")...), nil
	})
}
