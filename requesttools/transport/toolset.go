package transport

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/requesttools"
	"github.com/toolcrib/toolcrib/requesttools/internal/discovery"
	"github.com/toolcrib/toolcrib/selector"
)

// A toolset offers an index's tools while one request's history is replayed. Unlike a [requesttools.Toolset], it
// remembers what it has found, and leaves it to the app to end a run in which the model searches without end.
type toolset struct {
	*index
	// stop ends the replay if the ranker fails. The model would otherwise be told of the failure, in a result
	// that the next request would not repeat.
	stop context.CancelCauseFunc
}

// Offer implements [binder.Toolset].
func (t toolset) Offer(ctx context.Context, step binder.Step) (binder.Offer, error) {
	search, err := t.finder.Open(ctx, step)
	if err != nil {
		return binder.Offer{}, err
	}
	search.Select = t.selectOrStop
	tool, _, err := search.Tool()
	if err != nil {
		return binder.Offer{}, err
	}
	offer := search.Offer
	offer.Fixed = []*catalog.Entry{tool.WithHandler(func(ctx context.Context, arguments json.RawMessage) (catalog.Result, error) {
		found, err := search.Answer(ctx, arguments)
		if err == nil {
			err = binder.Bind(ctx, report(ctx, found)...)
		}
		return catalog.TextResult(found.Text), err
	})}

	for _, use := range search.Uses() {
		binder.Emit(ctx, requesttools.UseEvent(use))
	}

	// In the deferred mode, only the result of a search can add a tool and keep the cache.
	if step.Preparing && t.finder.Options().Preload && (step.First || step.Mode != binder.ModeDeferred) {
		found, err := search.Preload(ctx)
		if err != nil {
			return binder.Offer{}, err
		}
		offer.Bind = report(ctx, found)
	}
	return offer, nil
}

// report emits the event of a search, and returns the IDs of the tools that it found.
func report(ctx context.Context, found discovery.Found) []string {
	if found.Event != nil {
		binder.Emit(ctx, requesttools.SearchEvent(*found.Event))
	}
	return found.IDs()
}

func (t toolset) selectOrStop(ctx context.Context, sel *selector.Selector, q selector.Query) (selector.Result, error) {
	result, err := t.memo.find(ctx, t.number, sel, q)
	if err != nil && !errors.Is(err, selector.ErrQueryTooLong) {
		t.stop(fmt.Errorf("the ranker failed: %w", err))
	}
	return result, err
}
