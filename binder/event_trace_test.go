package binder_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

func TestATracerCanNestSpansAndEndsEachOnce(t *testing.T) {
	type spanKey struct{}
	spanOf := func(ctx context.Context) string { path, _ := ctx.Value(spanKey{}).(string); return path }
	r := newRig(t, useAll("where", "nothing"), bindertest.Reply{Fault: bindertest.FaultServerError})
	r.Stock(toolFunc("where", func(ctx context.Context) (string, error) { return spanOf(ctx), nil }))
	r.Pin("where")
	r.Approve = func(context.Context, binder.Invocation) (bool, error) { return true, nil }
	r.Middleware = []binder.Middleware{func(ctx context.Context, call binder.Invocation, next next) (catalog.Result, error) {
		if !call.Approved {
			return catalog.Result{}, binder.ErrNeedsApproval
		}
		return next(ctx)
	}}
	var ended, instants []string
	r.Trace = func(ctx context.Context, start binder.Event) (context.Context, func(binder.Event)) {
		path := spanOf(ctx)
		switch e := start.(type) {
		case binder.RunStartEvent:
			path += "run"
		case binder.RequestStartEvent:
			path += "/" + e.Wire.Model
		case binder.CallStartEvent:
			path += "/" + e.Call.Name
		}
		return context.WithValue(ctx, spanKey{}, path), func(end binder.Event) {
			switch e := end.(type) {
			case binder.RunEndEvent:
				ended = append(ended, fmt.Sprint(path, " ", e.Reply.Steps, e.Err != nil))
			case binder.RequestEndEvent:
				ended = append(ended, fmt.Sprint(path, " ", e.Usage.Input > 0, e.Err != nil))
			case binder.CallEvent:
				ended = append(ended, fmt.Sprint(path, " ", e.Outcome))
			default:
				instants = append(instants, fmt.Sprintf("%s %T", path, e))
			}
		}
	}
	if r.Try("go") == nil {
		t.Error("no error")
	}
	testkit.Equal(t, ended, []string{"run/script true false", "run/where awaiting", "run/where succeeded", "run/nothing rejected", "run/script false true", "run 1 true"})
	testkit.Equal(t, instants, []string{"run binder.ChangeEvent", "run binder.ChangeEvent", "run/script binder.UsageEvent"})
	testkit.Equal(t, r.Results()[0], "run/where")
	testkit.Equal(t, r.Outcomes(), []binder.Outcome{binder.OutcomeSucceeded, binder.OutcomeRejected})
	testkit.Equal(t, fmt.Sprintf("%T %T", r.Events[0], r.Events[len(r.Events)-1]), "binder.RunStartEvent binder.RunEndEvent")
}
