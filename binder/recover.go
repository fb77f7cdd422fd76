package binder

// When a provider refuses a request, the binder tries it again with something
// left out. That is a trial. What it leaves out stays out only if a reply comes.

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"

	"github.com/toolcrib/toolcrib/catalog"
)

// A RecoveryEvent reports that a request which the provider had refused was
// answered once something was left out. Later requests to that model leave it
// out too, but the conversation keeps it. A tool gets another chance when it is bound again.
type RecoveryEvent struct {
	// Err is the provider's first refusal. A [State] that is saved and loaded in between loses it, or its words.
	Err error
	// Tools holds the IDs of the tools that are not declared.
	Tools []string
	// Results holds the call IDs of the results that were set aside.
	Results []string
	// Images and Messages count the images, and the oldest messages, that were set aside.
	Images, Messages int
}

// Log implements [Event].
func (e RecoveryEvent) Log(withText bool) (slog.Level, string, []slog.Attr) {
	attrs := []slog.Attr{slog.Any("tools", e.Tools), slog.Any("results", e.Results), slog.Int("images", e.Images), slog.Int("messages", e.Messages)}
	if withText && e.Err != nil {
		attrs = append(attrs, slog.String("error", e.Err.Error()))
	}
	return slog.LevelWarn, "left out of a refused request", attrs
}

// A trial is a recovery that has had no reply yet.
type trial struct {
	// Before and WasEdited are the ledger's Omitted and Sent.Edited to go back to.
	Before    omissions  `json:"before,omitzero"`
	WasEdited bool       `json:"was_edited,omitempty"`
	Tools     toolSearch `json:"tools,omitzero"`

	refusal error
}

// isRefusal reports whether a provider refused what a request held, and not, say, its key or its URL.
func isRefusal(err error) bool {
	failed, ok := errors.AsType[*ModelError](err)
	if !ok {
		return false
	}
	// A context can also fill up in the middle of a reply, which is another fault.
	if errors.Is(err, ErrContextFull) || errors.Is(err, ErrImageRefused) {
		return true
	}
	// An error inside a stream has no status.
	blamesContent := slices.Contains([]int{0, http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}, failed.Status)
	return failed.Fault == FaultRejected && blamesContent && !blamesSomethingElse(failed.Error())
}

// leaveOutMore starts or continues a trial, after the provider has refused d.
// It returns nil if the request is worth drafting and sending again, and
// otherwise the error to give up with.
func (r *run) leaveOutMore(ctx context.Context, d draft, refusal error) error {
	if r.NoRecovery || !isRefusal(refusal) {
		return refusal
	}
	l := r.ledger
	if l.Trial == nil {
		l.Trial = &trial{Before: l.Omitted, WasEdited: l.Sent.Edited, refusal: refusal}
	}
	l.Omitted.Model = modelDigest(r.Wire)

	var changed bool
	switch {
	case errors.Is(refusal, ErrContextFull):
		var err error
		if changed, err = r.makeRoom(ctx, d); err != nil {
			return errors.Join(refusal, err)
		}
		// With nothing else to set aside, it is the new definitions that do not fit.
		changed = changed || r.leaveOutTools(d, refusal)
	case errors.Is(refusal, ErrImageRefused) && aboutImageCount.MatchString(refusal.Error()):
		changed = r.leaveOutOldestImages(d.history)
	case errors.Is(refusal, ErrImageRefused):
		changed = r.leaveOutNewImages(d.history) || r.leaveOutOldImages(d.history)
	default:
		changed = r.leaveOutTools(d, refusal) || r.leaveOutNewImages(d.history)
	}
	if changed {
		return nil
	}
	// If the provider's complaint is of the same kind, its first one describes the app's real request.
	if first := l.Trial.refusal; first != nil && errors.Is(first, ErrContextFull) == errors.Is(refusal, ErrContextFull) {
		return first
	}
	return refusal
}

// leaveOutNewImages leaves out the images that no answered request has had, and reports whether there were any.
func (r *run) leaveOutNewImages(history []Message) bool {
	return r.leaveOutImages(history[lastReply(history)+1:])
}

// leaveOutOldImages leaves out the other images. A model may take none.
func (r *run) leaveOutOldImages(history []Message) bool {
	changed := r.leaveOutImages(history)
	if changed {
		r.ledger.markEdited()
	}
	return changed
}

// leaveOutOldestImages leaves out the older half of the images, for a model that takes only so many.
func (r *run) leaveOutOldestImages(history []Message) bool {
	images := r.imagesSent(history)
	r.ledger.markEdited()
	return r.ledger.Omitted.addImages(images[:(len(images)+1)/2], "")
}

func (r *run) leaveOutImages(messages []Message) bool {
	return r.ledger.Omitted.addImages(r.imagesSent(messages), "")
}

// imagesSent returns the images of messages that are not left out yet, oldest first.
func (r *run) imagesSent(messages []Message) []catalog.Part {
	var parts []catalog.Part
	for _, m := range r.ledger.Omitted.replaceContent(messages) {
		parts = append(parts, m.Parts...)
		for _, result := range m.Results {
			parts = append(parts, result.Parts...)
		}
	}
	return slices.DeleteFunc(parts, func(p catalog.Part) bool { return !p.IsImage() })
}

// abandonTrial takes back what a trial has left out, if one is open.
func (l *ledger) abandonTrial() {
	if t := l.Trial; t != nil {
		l.Omitted, l.Sent.Edited, l.Trial = t.Before, t.WasEdited, nil
	}
}

// confirmTrial keeps what a trial has left out, if one is open, and reports it.
func (r *run) confirmTrial(ctx context.Context) {
	t, now := r.ledger.Trial, r.ledger.Omitted
	if t == nil {
		return
	}
	r.ledger.Trial = nil
	event := RecoveryEvent{Err: t.refusal, Images: len(now.Images) - len(t.Before.Images), Messages: now.Messages - t.Before.Messages}
	for _, tool := range now.Tools {
		if !slices.Contains(t.Before.Tools, tool) {
			event.Tools = append(event.Tools, tool.ID)
		}
	}
	earlier := t.Before.resultsByKey()
	for _, result := range now.Results {
		if _, old := earlier[resultKey{result.CallID, result.Bytes}]; !old {
			event.Results = append(event.Results, result.CallID)
		}
	}
	r.emit(ctx, event)
}
