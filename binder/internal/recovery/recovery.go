// Package recovery decides what to leave out of a request that a provider has refused.
//
// The request is tried again without the likely cause. That is an attempt, and
// what it leaves out stays out only if a reply comes. Nothing is cut from the
// history: a [Log] beside it says what requests omit.
package recovery

import (
	"context"
	"errors"
	"slices"

	"github.com/toolcrib/toolcrib/binder/internal/plan"
	"github.com/toolcrib/toolcrib/binder/internal/transcript"
	"github.com/toolcrib/toolcrib/binder/wire"
)

// A Log is what recovery remembers of a conversation. It is stored in this form.
type Log struct {
	// Omitted is what requests leave out.
	Omitted omissions `json:"omitted,omitzero"`
	// Unconfirmed is set while no reply has shown that the latest of that helps.
	Unconfirmed *attempt `json:"trial,omitempty"`
}

// An attempt is a recovery that has had no reply yet.
type attempt struct {
	// Before is what was omitted, and WasEdited what the cache knew, when it began.
	Before    omissions  `json:"before,omitzero"`
	WasEdited bool       `json:"was_edited,omitempty"`
	Tools     toolSearch `json:"tools,omitzero"`

	refusal error
}

// Clone returns a log that can be changed without changing l.
func (l Log) Clone() Log {
	if l.Unconfirmed != nil {
		l.Unconfirmed = new(*l.Unconfirmed)
	}
	return l
}

// Abandon takes back what an attempt has left out, if one is open.
func (l *Log) Abandon(cache *plan.Cache) {
	if a := l.Unconfirmed; a != nil {
		l.Omitted, cache.Answered.Edited, l.Unconfirmed = a.Before, a.WasEdited, nil
	}
}

// UseModel forgets what was left out for any model other than this one.
func (l *Log) UseModel(w wire.Wire) {
	if l.Omitted.Model != modelDigest(w) {
		*l = Log{}
	}
}

// RecordCompaction records that the history now holds only the messages kept.
func (l *Log) RecordCompaction(kept []wire.Message) {
	l.Omitted.Messages, l.Omitted.Summary, l.Omitted.Unlisted = 0, "", 0
	l.Omitted.forgetOthers(kept)
}

// Check reports a log that does not fit the history with which it was stored.
func (l *Log) Check(history []wire.Message) error {
	err := checkSkipped(history, l.Omitted.Messages)
	if l.Unconfirmed != nil && err == nil {
		err = checkSkipped(history, l.Unconfirmed.Before.Messages)
	}
	return err
}

// checkSkipped checks that requests can start after this many of the oldest messages.
func checkSkipped(history []wire.Message, skipped int) error {
	if skipped == 0 {
		return nil
	}
	if messages := transcript.WithoutChanges(history); skipped < 0 || skipped >= len(messages) || messages[skipped].Role == wire.RoleTool {
		return errors.New("the messages that are set aside end in the wrong place")
	}
	return nil
}

// A Recoverer recovers the requests of one conversation. It is a [plan.Omitter].
type Recoverer struct {
	Wire wire.Wire
	Log  *Log
	// Bindings tell which tools are idle, and Cache learns when the messages that are sent change.
	Bindings *plan.Bindings
	Cache    *plan.Cache
	// MaySkip lets the oldest messages be left out. An app's own loop trims its own.
	MaySkip bool
	// Summarize, if set, returns what takes the place of messages that are left out.
	Summarize func(ctx context.Context, messages []wire.Message) (string, error)
}

// GiveChances must come before a request is drafted. It lets back what has been
// left out and is now asked for again, since a refusal may have been a passing fault.
func (r *Recoverer) GiveChances(history []wire.Message, offer plan.Offer) {
	userWrote := len(history) > 0 && history[len(history)-1].Role == wire.RoleUser
	r.retryImages(history, userWrote)
	if userWrote {
		r.Log.retryPinned(offer.Pinned)
	}
	r.Log.RetryBound(offer.Bind)
}

// LeaveOutMore starts or continues an attempt, after the provider has refused d.
// It returns nil if the request is worth drafting and sending again, and
// otherwise the error to give up with.
func (r *Recoverer) LeaveOutMore(ctx context.Context, d plan.Draft, refusal error) error {
	if !IsRefusal(refusal) {
		return refusal
	}
	l := r.Log
	firstRefusal := l.Unconfirmed == nil
	if firstRefusal {
		l.Unconfirmed = &attempt{Before: l.Omitted, WasEdited: r.Cache.Answered.Edited, refusal: refusal}
	}
	l.Omitted.Model = modelDigest(r.Wire)

	var changed bool
	switch causeOf(refusal) {
	case wire.CauseContextFull:
		var err error
		if changed, err = r.makeRoom(ctx, d); err != nil {
			return errors.Join(refusal, err)
		}
		// With nothing else to set aside, it is the new definitions that do not fit.
		changed = changed || r.leaveOutTools(d, refusal)
	case wire.CauseImageCount:
		changed = r.leaveOutOldestImages(d.History)
	case wire.CauseImage:
		changed = r.leaveOutRefusedImages(d.History, refusal)
	default:
		changed = r.leaveOutTools(d, refusal) || r.suspectImages(d.History, firstRefusal)
	}
	if changed {
		return nil
	}
	// If the provider's complaint is of the same kind, its first one describes the app's real request.
	if first := l.Unconfirmed.refusal; first != nil && errors.Is(first, wire.ErrContextFull) == errors.Is(refusal, wire.ErrContextFull) {
		return first
	}
	return refusal
}

// A Report says what an attempt has left out. binder.RecoveryEvent describes its fields.
type Report struct {
	Err              error
	Tools, Results   []string
	Images, Messages int
}

// Confirm follows a reply. If an attempt is open, it keeps what that has left out, and reports it.
func (r *Recoverer) Confirm() (report Report, leftOut bool) {
	a, now := r.Log.Unconfirmed, r.Log.Omitted
	if a == nil {
		return Report{}, false
	}
	r.Log.Unconfirmed = nil
	report = Report{Err: a.refusal, Images: len(now.Images) - len(a.Before.Images), Messages: now.Messages - a.Before.Messages}
	for _, tool := range now.Tools {
		if !slices.Contains(a.Before.Tools, tool) {
			report.Tools = append(report.Tools, tool.ID)
		}
	}
	earlier := a.Before.resultsByKey()
	for _, result := range now.Results {
		if _, old := earlier[resultKey{result.CallID, result.Bytes}]; !old {
			report.Results = append(report.Results, result.CallID)
		}
	}
	return report, len(report.Tools)+len(report.Results)+report.Images+report.Messages > 0 || now.Unlisted > a.Before.Unlisted
}
