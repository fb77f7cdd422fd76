package discovery

import (
	"context"
	"slices"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/plain"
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

// preload finds the tools for the user's message at the end of the step's history. If the history ends in
// anything else, it finds nothing.
func (s *Search) preload(ctx context.Context) (Found, error) {
	for _, m := range slices.Backward(s.step.History) {
		if m.Role != binder.RoleUser {
			break
		}
		if text := m.Text(); text != "" {
			_, found, err := s.find(ctx, s.query(plain.Cut(text, selector.MaxQueryBytes), nil), true)
			return found, err
		}
	}
	return Found{}, nil
}

// keepPreloaded unbinds the matches that are not to be preloaded. Those that stay are the confident ones,
// unless none of the new ones among them is sure enough to risk the cache for.
func (s *Search) keepPreloaded(matches []selector.Match) {
	isNew := func(m selector.Match) bool { return !s.loaded(m.Tool) && !s.pinned(m.Tool) }
	var surest float64 // of the new tools
	for _, m := range matches {
		if m.Confident && isNew(m) {
			surest = max(surest, m.Confidence)
		}
	}
	changing := surest > 0 && s.worthTheCache(surest)
	for i, m := range matches {
		matches[i].Bound = m.Confident && (changing || !isNew(m))
	}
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
