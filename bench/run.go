package main

import (
	"context"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/requesttools"
)

// A run is what came of one prompt.
type run struct {
	prompt
	requests  []request
	calls     []binder.CallEvent
	ran       []string // the catalog's tools whose handlers ran
	preloaded []string
	answer    string
	duration  time.Duration
	err       error
}

// A request is one call to the model.
type request struct {
	binder.Usage
	// changed says that the model's tools differ from those of the request before.
	changed bool
}

// ask sends a prompt, and records the run whether or not it fails.
func ask(ctx context.Context, loop binder.Loop, conv *binder.Conversation, cat *catalog.Catalog, p prompt) run {
	r := run{prompt: p}
	changed := false
	loop.OnEvent = func(_ context.Context, event binder.Event) {
		switch e := event.(type) {
		case binder.ChangeEvent:
			changed = true
		case binder.UsageEvent:
			r.requests, changed = append(r.requests, request{e.Usage, changed}), false
		case binder.CallEvent:
			r.calls = append(r.calls, e)
			if e.Outcome == binder.OutcomeSucceeded && cat.Lookup(e.ToolID) != nil && !slices.Contains(r.ran, e.ToolID) {
				r.ran = append(r.ran, e.ToolID)
			}
		case requesttools.SearchEvent:
			if e.Preload {
				r.preloaded = append(r.preloaded, e.Bound()...)
			}
		}
	}
	start := time.Now()
	reply, err := loop.Run(ctx, conv, p.text)
	r.answer, r.err, r.duration = reply.Text, err, time.Since(start)
	return r
}

// right is the article's "tool choice": the expected tool ran, or none did where none was needed.
func (r run) right() bool {
	if r.tool == "" {
		return len(r.ran) == 0
	}
	return slices.Contains(r.ran, r.tool)
}

// runs are the runs of one arm on one workload.
type runs []run

func (rs runs) requests() (all []request) {
	for _, r := range rs {
		all = append(all, r.requests...)
	}
	return all
}

func (rs runs) usage() (sum binder.Usage) {
	for _, r := range rs.requests() {
		sum = sum.Plus(r.Usage)
	}
	return sum
}

// tokens is input plus output, cached or not, as the article counts.
func (rs runs) tokens() float64 {
	u := rs.usage()
	return float64(u.Input + u.Output)
}

func (rs runs) mean() float64 { return rs.tokens() / float64(len(rs)) }

func (rs runs) where(keep func(run) bool) runs {
	return slices.DeleteFunc(slices.Clone(rs), func(r run) bool { return !keep(r) })
}

func needsTool(r run) bool { return r.tool != "" }
func needsNone(r run) bool { return r.tool == "" }
