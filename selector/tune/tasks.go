package tune

// This file replays whole tasks, as a model would do them that knows which tools it wants.

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/words"
	"github.com/toolcrib/toolcrib/selector"
)

// TaskMetrics say how often whole tasks find their tools ready, with preload on. It is a plain value.
type TaskMetrics struct {
	Tasks int `json:"tasks"`
	// NoSearch is the share, from 0 to 1, of the turns with calls in which every tool was ready.
	NoSearch float64 `json:"no_search"`
	// SearchesMean is the mean number of searches in a task.
	SearchesMean float64 `json:"searches_mean"`
	// TokensMean is the mean size of the definitions that are bound when a task ends, at four bytes to a token.
	TokensMean float64 `json:"tokens_mean"`
}

// A replay is one task as it is played.
type replay struct {
	sel     *selector.Selector
	context selector.Context
	bound   map[string]*catalog.Entry // by ID

	turns, readyTurns, searches int
	lacked                      []PreloadMiss
}

// replay makes the task's calls in order. For a tool that is not bound, it searches as a model might:
// by the words of the tool's name, and then by the name itself.
func (c labelled) replay(ctx context.Context, sel *selector.Selector) (*replay, error) {
	r := &replay{sel: sel, bound: map[string]*catalog.Entry{}}
	for i, turn := range c.Turns {
		opening := selector.Query{Text: turn.User, Context: r.context}
		if err := r.bind(sel.Preload(ctx, opening)); err != nil {
			return nil, fmt.Errorf("tune: %s: %w", c.Origin, err)
		}
		searchesBefore := r.searches
		for _, want := range c.calls[i] {
			if err := r.call(ctx, want, opening, PreloadMiss{Case: c.Case, Turn: i + 1}); err != nil {
				return nil, fmt.Errorf("tune: %s: %w", c.Origin, err)
			}
		}
		if len(turn.Calls) > 0 {
			if r.turns++; r.searches == searchesBefore {
				r.readyTurns++
			}
		}
		r.context.Message, r.context.Reply = turn.User, turn.Reply
	}
	return r, nil
}

// call has the model call one of a choice. If it has to search first, that is noted as a miss of the turn's opening preload.
func (r *replay) call(ctx context.Context, want choice, opening selector.Query, miss PreloadMiss) (err error) {
	if r.ready(want) == nil {
		miss.Tool = want[0]
		if miss.Cause, err = whyNotPreloaded(ctx, r.sel, opening, want); err != nil {
			return err
		}
		r.lacked = append(r.lacked, miss)
	}
	for _, operation := range []string{new(words.Splitter).Spaced(want[0].Name()), want[0].Definition().Name} {
		if r.ready(want) != nil {
			break
		}
		r.searches++
		if err := r.bind(r.sel.Select(ctx, r.afterCalls(operation))); err != nil {
			return err
		}
	}
	r.context.Called = append(r.context.Called, r.ready(want))
	return r.bind(r.sel.Preload(ctx, r.afterCalls("")))
}

func (r *replay) afterCalls(text string) selector.Query {
	return selector.Query{Text: text, Context: selector.Context{Called: r.context.Called}}
}

// ready returns one of a choice that is bound, or nil.
func (r *replay) ready(want choice) *catalog.Entry {
	if i := slices.IndexFunc(want, func(tool *catalog.Entry) bool { return r.bound[tool.ID()] != nil }); i >= 0 {
		return r.bound[want[i].ID()]
	}
	return nil
}

func (r *replay) bind(result selector.Result, err error) error {
	for _, tool := range result.Tools() {
		r.bound[tool.ID()] = tool
	}
	return ownResult(result, err)
}

// replayAll plays each task, and calls step after it.
func replayAll(ctx context.Context, sel *selector.Selector, tasks []labelled, step func()) (replays []*replay, _ error) {
	for _, task := range tasks {
		r, err := task.replay(ctx, sel)
		if err != nil {
			return nil, err
		}
		replays = append(replays, r)
		step()
	}
	return replays, nil
}

func measureTasks(replays []*replay) TaskMetrics {
	var turns, ready, searches, tokens int
	for _, r := range replays {
		turns, ready, searches = turns+r.turns, ready+r.readyTurns, searches+r.searches
		tokens += tokensOf(slices.Collect(maps.Values(r.bound)))
	}
	mean := func(sum, count int) float64 { return float64(sum) / float64(max(count, 1)) }
	return TaskMetrics{len(replays), mean(ready, turns), mean(searches, len(replays)), mean(tokens, len(replays))}
}
