package transport

import (
	"context"
	"errors"
	"fmt"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/requesttools/internal/discovery"
	"github.com/toolcrib/toolcrib/selector"
)

// A toolset offers an index's tools while one request's history is replayed. Unlike a requesttools.Toolset, it
// remembers what it has found, and leaves it to the app to end a run in which the model searches without end.
type toolset struct {
	*index
	// stop ends the replay if the ranker fails. The model would otherwise be told of the failure, in a result
	// that the next request would not repeat.
	stop context.CancelCauseFunc
}

// Offer implements [binder.Toolset].
func (t toolset) Offer(ctx context.Context, step binder.Step) (binder.Offer, error) {
	return t.finder.Offer(ctx, step, discovery.Door{AppRuns: true, Select: t.selectOrStop})
}

func (t toolset) selectOrStop(ctx context.Context, sel *selector.Selector, q selector.Query) (selector.Result, error) {
	result, err := t.memo.find(ctx, t.number, sel, q)
	if err != nil && !errors.Is(err, selector.ErrQueryTooLong) {
		t.stop(fmt.Errorf("the ranker failed: %w", err))
	}
	return result, err
}
