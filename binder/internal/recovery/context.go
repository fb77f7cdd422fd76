package recovery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/binder/internal/plan"
	"github.com/toolcrib/toolcrib/binder/internal/transcript"
	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// makeRoom sets aside part of a history that does not fit the model's context,
// and reports whether it found anything. Providers do not say in one way by how
// much a request is too long, so it frees about a third, and is called again if
// that was too little. What the model needs least goes first.
func (r *Recoverer) makeRoom(ctx context.Context, d plan.Draft) (bool, error) {
	c := newCrowding(d.History, &r.Log.Omitted)
	newest := transcript.LastReply(c.sent) + 1
	idle, finished := r.idleTools(d), r.Log.Omitted.finishedCalls(d.History)

	type step func() (bool, error)
	var (
		oldResults  step = func() (bool, error) { return r.setAsideLarge(ctx, c, 0, newest) }
		oldMessages step = func() (bool, error) { return r.setAsideOldest(ctx, c, c.cut()) }
		oldTools    step = func() (bool, error) { return r.setAsideTools(idle), nil }
		oldCalls    step = func() (bool, error) { return r.Log.Omitted.unlistOldest(finished), nil }
		newResults  step = func() (bool, error) { return r.setAsideLarge(ctx, c, newest, len(c.sent)) }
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
	case len(describeCalls(finished)) > c.size:
		steps = []step{oldCalls}
	case transcript.MessagesSize(c.sent[newest:]) > c.size/2:
		// The newest messages are the trouble, and no older ones should go for them.
		steps = slices.Concat([]step{newResults}, old, []step{oldTools, oldCalls, allButNew})
	default:
		steps = slices.Concat(old, []step{oldTools, oldCalls, newResults, allButNew})
	}
	for _, try := range steps {
		if changed, err := try(); changed || err != nil {
			r.Cache.MarkEdited()
			return changed, err
		}
	}
	return false, nil
}

// idleTools returns the additions of the tools that were bound before the last
// reply and are not pinned, the least recently used first.
func (r *Recoverer) idleTools(d plan.Draft) []wire.Change {
	told := plan.DeclaredIn(d.History)
	var idle []wire.Change
	for _, id := range r.Bindings.BoundIDs() {
		tool := d.Offer.Lookup(id)
		if tool == nil || r.Bindings.IsFresh(id) || slices.Contains(d.Offer.Pinned, id) {
			continue
		}
		if c, ok := told.Get(tool.Definition().Name); ok && !c.Fixed && !r.Log.Omitted.hasTool(c) {
			idle = append(idle, c)
		}
	}
	return idle
}

// setAsideTools leaves out the first half of idle, and reports whether there were any.
func (r *Recoverer) setAsideTools(idle []wire.Change) bool {
	o := &r.Log.Omitted
	for _, c := range idle[:(len(idle)+1)/2] {
		t := omitTool(c)
		t.Idle = true
		o.Tools = append(slices.Clip(o.Tools), t)
	}
	return len(idle) > 0
}

func definitionsSize(additions []wire.Change) int {
	size := 0
	for _, c := range additions {
		size += len(c.Definition.Description) + len(c.Definition.Schema)
	}
	return size
}

// A crowding is a history that does not fit, without its tool changes and the messages that are already skipped.
type crowding struct {
	// whole and sent are the same messages, as the history has them and as requests do.
	whole, sent []wire.Message
	// images are those that each of them is sent with.
	images [][]image
	// size is that of sent, and target is how many bytes to free.
	size, target int
}

func newCrowding(history []wire.Message, o *omissions) crowding {
	whole := transcript.WithoutChanges(history)
	images := make([][]image, len(whole))
	for _, im := range o.sentImages(whole) {
		images[im.message] = append(images[im.message], im)
	}
	sent := o.replaceContent(whole)[o.Messages:]
	size := transcript.MessagesSize(sent)
	return crowding{whole: whole[o.Messages:], sent: sent, images: images[o.Messages:], size: size, target: max(size/3, 1)}
}

// setAsideLarge sets aside the large results, and the user's images, of the messages between two indexes, oldest first.
func (r *Recoverer) setAsideLarge(ctx context.Context, c crowding, from, to int) (changed bool, _ error) {
	o := &r.Log.Omitted
	already := o.resultsByKey()
	freed := 0
	for i := from; i < to && freed < c.target; i++ {
		if m := c.sent[i]; m.Role == wire.RoleUser && o.leaveOutImages(c.images[i], false) {
			freed, changed = freed+transcript.PartsSize(m.Parts)-len(m.Text()), true
		}
		for j, result := range c.sent[i].Results {
			key, size := keyOfResult(c.whole[i].Results[j]), transcript.PartsSize(result.Parts)
			if _, done := already[key]; done || size < transcript.LargeBytes || freed >= c.target {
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
func withItsCall(before []wire.Message, result wire.Result) []wire.Message {
	reply := wire.Message{Role: wire.RoleAssistant}
	if i := transcript.LastReply(before); i >= 0 {
		reply.Calls = slices.DeleteFunc(slices.Clone(before[i].Calls), func(c wire.Call) bool { return c.ID != result.CallID })
	}
	return []wire.Message{reply, {Role: wire.RoleTool, Results: []wire.Result{result}}}
}

// setAsideOldest skips the messages before cut.
func (r *Recoverer) setAsideOldest(ctx context.Context, c crowding, cut int) (bool, error) {
	if !r.MaySkip || cut == 0 {
		return false, nil
	}
	o := &r.Log.Omitted
	going := c.sent[:cut]
	if o.Summary != "" {
		going = slices.Concat([]wire.Message{transcript.UserText(transcript.TextSkipped(o.Summary))}, going)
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
	for i, m := range c.sent[:min(transcript.LastReply(c.sent)+2, len(c.sent))] {
		if replied && m.Role != wire.RoleTool {
			if cut = i; freed >= c.target {
				break
			}
		}
		freed += transcript.MessagesSize(c.sent[i : i+1])
		replied = replied || m.Role == wire.RoleAssistant
	}
	// A question goes together with its last answer, where that is the next message.
	if cut > 0 && cut+1 < len(c.sent) && c.sent[cut].Role == wire.RoleAssistant && c.sent[cut+1].Role == wire.RoleUser {
		cut++
	}
	return cut
}

// cutAtNewMessage is the last resort. It returns how many messages come before
// what the user has written since the last reply, or 0 if that is nothing.
// They include the results that the model has not read.
func (c crowding) cutAtNewMessage() int {
	last := transcript.LastReply(c.sent)
	if last < 0 {
		return 0
	}
	for i := last + 1; i < len(c.sent); i++ {
		if c.sent[i].Role == wire.RoleUser {
			return i
		}
	}
	return 0
}

// summarize returns the app's summary of messages, or "" if it has none.
func (r *Recoverer) summarize(ctx context.Context, messages []wire.Message) (string, error) {
	if r.Summarize == nil {
		return "", nil
	}
	summary, err := r.Summarize(ctx, transcript.Clone(messages))
	if errors.Is(err, wire.ErrContextFull) {
		return "", nil // They would be too long for it at every later attempt too.
	} else if err != nil {
		return "", fmt.Errorf("binder: summarizing: %w", err)
	}
	return strings.TrimSpace(plain.Valid(summary)), nil
}
