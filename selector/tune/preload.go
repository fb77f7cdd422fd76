package tune

// This file says why preload did not bring a tool.

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector"
)

// A PreloadMiss is a tool that was needed and had not been preloaded, so that the model would have to search for it.
// It is a plain value.
type PreloadMiss struct {
	Case Case
	// Turn counts the turns of a task from 1. It is 0 for a single request.
	Turn int
	Tool *catalog.Entry
	// Cause is for people to read. Its wording may change.
	Cause string
}

// whyNotPreloaded asks preload again with its limits lifted, to see which of them kept a choice out.
func whyNotPreloaded(ctx context.Context, sel *selector.Selector, q selector.Query, want choice) (string, error) {
	q.MaxTokens = math.MaxInt32
	unbudgeted, err := sel.Preload(ctx, q)
	if err != nil {
		return "", err
	}
	q.Limit = depth
	deep, err := sel.Preload(ctx, q)
	if err != nil {
		return "", err
	}
	hasConfidence := func(m selector.Match) bool { return m.Confidence > 0 }
	isBound := func(m selector.Match) bool { return m.Bound }
	switch rank := want.index(deep.Matches); {
	case slices.ContainsFunc(unbudgeted.Tools(), want.has):
		return "it did not fit the budget of tokens", nil
	case rank >= top:
		return fmt.Sprintf("the message ranks it at %d", rank+1), nil
	case rank >= 0 && deep.Matches[rank].Confidence > 0:
		confidence := math.Floor(1000*deep.Matches[rank].Confidence) / 1000 // Rounded up, it could seem to reach the threshold.
		return fmt.Sprintf("its confidence is %.3f, and the threshold %.2f", confidence, sel.PreloadThreshold()), nil
	case rank >= 0 && !slices.ContainsFunc(deep.Matches, hasConfidence):
		return "the message does not clearly ask for any tool", nil
	case rank > 0:
		return fmt.Sprintf("it is at rank %d, too far behind %s", rank+1, deep.Matches[0].Tool.ID()), nil
	case rank == 0:
		return "it is the best match, but the message does not clearly ask for it", nil
	case slices.ContainsFunc(deep.Matches, isBound) || len(q.Context.Called) > 0:
		return "the message does not match it, and no other tool is known to need it", nil
	}
	return "the message does not match it", nil
}
