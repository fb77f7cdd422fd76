package binder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// largeBytes is the size from which a result is worth setting aside.
const largeBytes = 1024

// makeRoom sets aside part of a history that does not fit the model's context,
// and reports whether it found anything. Providers do not say in one way by how
// much a request is too long, so it frees about a third, and is called again if
// that was too little. What the model needs least goes first.
func (r *run) makeRoom(ctx context.Context, d draft) (bool, error) {
	c := newCrowding(d.history, &r.ledger.Omitted)
	unread := lastReply(c.sent) + 1
	idle := r.idleTools(d)

	type step func() (bool, error)
	var (
		oldResults  step = func() (bool, error) { return r.setAsideLarge(ctx, c, 0, unread) }
		oldMessages step = func() (bool, error) { return r.setAsideOldest(ctx, c, c.cut()) }
		oldTools    step = func() (bool, error) { return r.setAsideTools(idle), nil }
		newResults  step = func() (bool, error) { return r.setAsideLarge(ctx, c, unread, len(c.sent)) }
		allButNew   step = func() (bool, error) { return r.setAsideOldest(ctx, c, c.cutAtNewMessage()) }
	)
	old := []step{oldResults, oldMessages}
	if r.Summarize != nil {
		// One summary of the oldest messages serves better than one for each result.
		old = []step{oldMessages, oldResults}
	}
	var steps []step
	switch {
	case definitionsSize(idle) > c.size:
		steps = []step{oldTools} // The next attempt weighs what is left afresh.
	case messagesSize(c.sent[unread:]) > c.size/2:
		// The newest messages are the trouble, and no older ones should go for them.
		steps = slices.Concat([]step{newResults}, old, []step{oldTools, allButNew})
	default:
		steps = slices.Concat(old, []step{oldTools, newResults, allButNew})
	}
	for _, try := range steps {
		if changed, err := try(); changed || err != nil {
			r.ledger.markEdited()
			return changed, err
		}
	}
	return false, nil
}

// idleTools returns the additions of the tools that were bound before the last
// reply and are not pinned, the least recently used first.
func (r *run) idleTools(d draft) []Change {
	told := declaredIn(d.history)
	var idle []Change
	for _, id := range r.ledger.boundIDs() {
		tool := d.offer.lookup(id)
		if tool == nil || r.ledger.binding(id).Fresh || slices.Contains(d.offer.Pinned, id) {
			continue
		}
		if c, ok := told.get(tool.Definition().Name); ok && !c.Fixed && !r.ledger.Omitted.hasTool(c) {
			idle = append(idle, c)
		}
	}
	return idle
}

// setAsideTools leaves out the first half of idle, and reports whether there were any.
func (r *run) setAsideTools(idle []Change) bool {
	o := &r.ledger.Omitted
	for _, c := range idle[:(len(idle)+1)/2] {
		t := omitTool(c)
		t.Idle = true
		o.Tools = append(slices.Clip(o.Tools), t)
	}
	return len(idle) > 0
}

func definitionsSize(additions []Change) int {
	size := 0
	for _, c := range additions {
		size += len(c.Definition.Description) + len(c.Definition.Schema)
	}
	return size
}

// A crowding is a history that does not fit, without its tool changes and the messages that are already skipped.
type crowding struct {
	// whole and sent are the same messages, as the history has them and as requests do.
	whole, sent []Message
	// size is that of sent, and target is how many bytes to free.
	size, target int
}

func newCrowding(history []Message, o *omissions) crowding {
	whole := withoutChanges(history)
	whole = whole[min(o.Messages, len(whole)):]
	sent := o.replaceContent(whole)
	size := messagesSize(sent)
	return crowding{whole: whole, sent: sent, size: size, target: max(size/3, 1)}
}

func messagesSize(messages []Message) int {
	total := 0
	for _, m := range messages {
		size := partsSize(m.Parts)
		for _, call := range m.Calls {
			size += len(call.Arguments)
		}
		for _, result := range m.Results {
			size += partsSize(result.Parts)
		}
		total += max(size, len(m.Native.JSON))
	}
	return total
}

// setAsideLarge sets aside the large results, and the user's images, of the messages between two indexes, oldest first.
func (r *run) setAsideLarge(ctx context.Context, c crowding, from, to int) (changed bool, _ error) {
	o := &r.ledger.Omitted
	already := o.resultsByKey()
	freed := 0
	for i := from; i < to && freed < c.target; i++ {
		if m := c.sent[i]; m.Role == RoleUser && o.addImages(m.Parts, messageKey(c.whole[i])) {
			freed, changed = freed+partsSize(m.Parts)-len(m.Text()), true
		}
		for j, result := range c.sent[i].Results {
			key, size := keyOfResult(c.whole[i].Results[j]), partsSize(result.Parts)
			if _, done := already[key]; done || size < largeBytes || freed >= c.target {
				continue
			}
			summary, err := r.summarize(ctx, withItsCall(c.sent[:i], result))
			if err != nil {
				return false, err
			}
			if len(summary) >= size {
				summary = "" // It would free nothing.
			}
			o.Results = append(slices.Clip(o.Results), omittedResult{CallID: key.callID, Bytes: key.bytes, Summary: summary})
			freed, changed = freed+size-len(summary), true
		}
	}
	return changed, nil
}

// withItsCall returns a result as a short history: its call, which is in the last reply of before, and itself.
func withItsCall(before []Message, result Result) []Message {
	reply := Message{Role: RoleAssistant}
	if i := lastReply(before); i >= 0 {
		reply.Calls = slices.DeleteFunc(slices.Clone(before[i].Calls), func(c Call) bool { return c.ID != result.CallID })
	}
	return []Message{reply, {Role: RoleTool, Results: []Result{result}}}
}

// setAsideOldest skips the messages of a [Conversation] before cut. An app's own loop trims its own.
func (r *run) setAsideOldest(ctx context.Context, c crowding, cut int) (bool, error) {
	if _, ours := r.holder.(*Conversation); !ours || cut == 0 {
		return false, nil
	}
	o := &r.ledger.Omitted
	going := c.sent[:cut]
	if o.Summary != "" {
		going = slices.Concat([]Message{userText(textSkipped(o.Summary))}, going)
	}
	summary, err := r.summarize(ctx, going)
	if err != nil {
		return false, err
	}
	o.Messages, o.Summary = o.Messages+cut, cmp.Or(summary, o.Summary)
	return true, nil
}

// cut returns how many of the oldest messages to skip, or 0 if none can go. It
// never parts a call from its result, and keeps all that the model has yet to answer.
func (c crowding) cut() int {
	var cut, freed int
	replied := false
	for i, m := range c.sent[:min(lastReply(c.sent)+2, len(c.sent))] {
		if replied && m.Role != RoleTool {
			if cut = i; freed >= c.target {
				break
			}
		}
		freed += messagesSize(c.sent[i : i+1])
		replied = replied || m.Role == RoleAssistant
	}
	// A question goes together with its last answer, where that is the next message.
	if cut > 0 && cut+1 < len(c.sent) && c.sent[cut].Role == RoleAssistant && c.sent[cut+1].Role == RoleUser {
		cut++
	}
	return cut
}

// cutAtNewMessage is the last resort. It returns how many messages come before
// what the user has written since the last reply, or 0 if that is nothing.
// They include the results that the model has not read.
func (c crowding) cutAtNewMessage() int {
	last := lastReply(c.sent)
	if last < 0 {
		return 0
	}
	for i := last + 1; i < len(c.sent); i++ {
		if c.sent[i].Role == RoleUser {
			return i
		}
	}
	return 0
}

// summarize returns the app's summary of messages, or "" if it has none.
func (r *run) summarize(ctx context.Context, messages []Message) (string, error) {
	if r.Summarize == nil {
		return "", nil
	}
	summary, err := r.Summarize(ctx, cloneMessages(messages))
	if errors.Is(err, ErrContextFull) {
		return "", nil // They would be too long for it at every later attempt too.
	} else if err != nil {
		return "", fmt.Errorf("binder: summarizing: %w", err)
	}
	return strings.TrimSpace(plain.Valid(summary)), nil
}
