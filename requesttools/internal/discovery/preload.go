package discovery

import (
	"context"
	"slices"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector"
)

const (
	// maxCaution is the share of a prompt's price that the cache saves. At that confidence, what a preload is likely
	// to save equals what it is likely to lose, however long the prompt.
	maxCaution = 0.9
	// roundTripBytes is what a search costs beyond reading the cached prompt, as a length of prompt at the full price.
	// It stands for the call that the model writes, and for the user's wait.
	roundTripBytes = 4000
)

// preload finds the tools for the user's message at the end of the step's history or, if that ends in results,
// those of a source that has just come into use.
func (s *Search) preload(ctx context.Context) (outcome, error) {
	message, before := lastSaid(s.recent(), binder.RoleUser)
	q := s.question(message, nil)
	q.Preload = true
	if message != "" {
		q.Context.Reply, before = lastSaid(before, binder.RoleAssistant)
		q.Context.Message = previousMessage(before)
	} else if s.step.Mode == binder.ModeAppend || !s.enteredASource(q.Context.Called) {
		return outcome{}, nil
	}
	found, err := s.ask(ctx, q)
	if err != nil {
		return outcome{}, err
	}
	if !s.worthTheCache(s.surestNew(found.Matches)) {
		found.keepOnly(func(tool *catalog.Entry) bool { return s.loaded(tool) || s.pinned(tool) })
	}
	if message != "" {
		found.report(ctx)
	}
	return found, nil
}

// enteredASource reports whether the latest reply has called a tool of another source than the call before it.
// If not, that source has had its turn.
func (s *Search) enteredASource(called []*catalog.Entry) bool {
	latest := 0 // how many calls the reply has
	for _, m := range slices.Backward(s.recent()) {
		if latest += len(m.Calls); latest > 0 && m.Role != binder.RoleAssistant {
			break
		}
	}
	if len(called) <= latest {
		return len(called) > 0
	}
	before := called[len(called)-latest-1].Source()
	return slices.ContainsFunc(called[len(called)-latest:], func(tool *catalog.Entry) bool { return tool.Source() != before })
}

// surestNew returns the highest confidence among the bound matches that the model lacks, or 0.
func (s *Search) surestNew(matches []selector.Match) (surest float64) {
	for _, m := range matches {
		if m.Bound && !s.loaded(m.Tool) && !s.pinned(m.Tool) {
			surest = max(surest, m.Confidence)
		}
	}
	return surest
}

// worthTheCache reports whether a match is sure enough to change the conversation's tools for.
//
// In append mode a new tool makes the provider read the whole prompt again at the full price. If the tool is needed,
// nothing is lost, since a search would do the same and add a request. If it is not, the loss grows with the prompt.
// So the confidence needed rises from nothing towards maxCaution as the conversation grows.
func (s *Search) worthTheCache(confidence float64) bool {
	if s.step.Mode != binder.ModeAppend || s.step.First || confidence >= maxCaution {
		return true
	}
	if confidence == 0 {
		return false
	}
	// A prompt of n bytes needs a confidence of maxCaution × n / (n + roundTripBytes). We solve that for n.
	longest := roundTripBytes * confidence / (maxCaution - confidence)
	return float64(promptSize(s.step, longest)) <= longest
}

// promptSize estimates the bytes of a step's system text and history, with the tools that it has declared.
// It stops counting once it is past limit, since a door that replays a conversation asks at each message.
func promptSize(step binder.Step, limit float64) int {
	size := len(step.System)
	for _, m := range step.History {
		if float64(size) > limit {
			break
		}
		written := len(m.Text())
		for _, call := range m.Calls {
			written += len(call.Arguments)
		}
		for _, result := range m.Results {
			written += len(result.Text())
		}
		for _, change := range m.Changes {
			written += len(change.Definition.Description) + len(change.Definition.Schema)
		}
		size += max(written, len(m.Native.JSON)) // An own loop's system text is only in the latter.
	}
	return size
}
