package binder_test

import (
	"context"
	"errors"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

func TestNoCallRunsWithoutTheApprovalItNeeds(t *testing.T) {
	refuse := func(context.Context, binder.Invocation) (bool, error) { return false, nil }
	for _, approve := range []func(context.Context, binder.Invocation) (bool, error){nil, refuse} {
		r := newRig(t, useAll("grave"), load("risky"), useAll("risky"), use("call_tool", `{"name":"risky"}`), say("done"))
		r.model.Mode, r.Approve = binder.ModeDispatch, approve
		r.pin("grave")
		r.run("go")
		testkit.Equal(t, r.ran, nil)
		testkit.Equal(t, r.outcomes(), []binder.Outcome{binder.OutcomeRefused, binder.OutcomeSucceeded, binder.OutcomeRefused, binder.OutcomeRefused})
		testkit.Equal(t, errors.Is(eventsOf[binder.CallEvent](r)[0].Err, binder.ErrNoApprover), approve == nil)
	}
}

// pausedRig has run a, and holds risky (r1), b, grave (g) and risky (r2).
func pausedRig(t *testing.T) *rig {
	r := newRig(t, load("a", "b", "risky", "grave"), bindertest.Reply{Calls: []bindertest.Call{
		{Name: "a"}, {ID: "r1", Name: "risky", Arguments: `{"n":1}`}, {Name: "b"}, {ID: "g", Name: "grave"}, {ID: "r2", Name: "risky", Arguments: `{"n":2}`},
	}}, say("done"))
	r.Approve = binder.Pause
	testkit.Equal(t, r.try("go"), binder.ErrPaused)
	r.restart()
	testkit.Equal(t, r.ran, []string{"a"})
	testkit.Equal(t, r.conv.Pending(), []binder.PendingCall{
		{CallID: "r1", ToolID: "app/risky", Arguments: `{"n":1}`}, {CallID: "g", ToolID: "app/grave", Arguments: "{}"}, {CallID: "r2", ToolID: "app/risky", Arguments: `{"n":2}`},
	})
	return r
}

func TestDecisionsInAnyOrderRunEachApprovedCallOnce(t *testing.T) {
	decisions := []binder.Decision{{CallID: "r1", Approve: true}, {CallID: "g", Reason: "too grave"}, {CallID: "r2", Approve: true}}
	for _, order := range [][3]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		r := pausedRig(t)
		for _, i := range order[:2] {
			testkit.Equal(t, r.resume(decisions[i]), binder.ErrPaused)
			r.restart()
		}
		testkit.Equal(t, r.resume(decisions[order[2]]), nil)
		testkit.Equal(t, r.ran, []string{"a", `risky{"n":1}`, "b", `risky{"n":2}`})
		testkit.Contains(t, r.results()[4], "refused", "too grave")
	}
}

func TestADecisionForNoPendingCallChangesNothing(t *testing.T) {
	r := pausedRig(t)
	testkit.Equal(t, r.resume(binder.Decision{CallID: "r1", Approve: true}, binder.Decision{CallID: "typo", Approve: true}),
		binder.ErrNotPending)
	testkit.Equal(t, r.resume(binder.Decision{CallID: "r1", Approve: true}, binder.Decision{CallID: "r1"}), binder.ErrNotPending)
	testkit.Equal(t, r.resume(), binder.ErrPaused)
	testkit.Equal(t, len(r.conv.Pending()), 3)
	testkit.Equal(t, r.ran, []string{"a"})
}

func TestANewMessageRefusesWhatIsPending(t *testing.T) {
	r := pausedRig(t)
	testkit.Equal(t, r.resume(binder.Decision{CallID: "r2", Approve: true}), binder.ErrPaused)
	r.run("stop, leave it")
	testkit.Equal(t, r.ran, []string{"a"})
	testkit.Equal(t, len(r.results()), 6)
	testkit.Equal(t, r.conv.Pending(), nil)

	r = pausedRig(t)
	_, err := r.Send(t.Context(), &r.conv, binder.Input{Parts: []catalog.Part{catalog.Text("just that one")}, Decisions: []binder.Decision{{CallID: "g", Approve: true}}})
	testkit.Equal(t, err, nil)
	testkit.Equal(t, r.ran, []string{"a", "grave"})
}

func TestTheGateIsPassedAgainAfterApproval(t *testing.T) {
	var hidden []string
	r := newRig(t, useAll("risky", "grave"), say("done"))
	r.policy(binder.Policy{Pinned: ids("risky", "grave"), Visible: hide(&hidden)})
	r.Approve = func(_ context.Context, call binder.Invocation) (bool, error) {
		if call.Tool.Name() == "risky" {
			hidden = []string{"risky"}
		} else {
			swapped := r.tool("grave")
			swapped.Schema = []byte(`{"title":"another"}`)
			r.stock(swapped)
		}
		return true, nil
	}
	r.run("go")
	testkit.Equal(t, r.ran, nil)
	testkit.Equal(t, r.outcomes(), []binder.Outcome{binder.OutcomeRejected, binder.OutcomeRejected})
}

func TestAnApproversErrorRunsNothingAndAsksAgain(t *testing.T) {
	r := newRig(t, useAll("risky"), say("done"))
	r.pin("risky")
	failure := errors.New("no one there")
	r.Approve = func(context.Context, binder.Invocation) (bool, error) { return true, failure }
	testkit.Equal(t, r.try("go"), failure)
	testkit.Equal(t, r.ran, nil)
	failure = nil
	testkit.Equal(t, r.resume(), nil)
	testkit.Equal(t, r.ran, []string{"risky"})
}

func TestMiddlewareCanAskForApproval(t *testing.T) {
	r := newRig(t, use("a", `{"amount":900}`), say("done"))
	r.pin("a")
	r.Approve = binder.Pause
	r.Middleware = []binder.Middleware{func(ctx context.Context, call binder.Invocation, next next) (catalog.Result, error) {
		if !call.Approved {
			return catalog.Result{}, binder.ErrNeedsApproval
		}
		return next(ctx)
	}}
	testkit.Equal(t, r.try("go"), binder.ErrPaused)
	r.restart()
	testkit.Equal(t, r.ran, nil)
	testkit.Equal(t, r.resume(binder.Decision{CallID: r.conv.Pending()[0].CallID, Approve: true}), nil)
	testkit.Equal(t, r.ran, []string{`a{"amount":900}`})
}

func TestAPauseSurvivesCompaction(t *testing.T) {
	r := pausedRig(t)
	r.conv.Compact(binder.Compaction{Summary: "so far", MaxTools: 1})
	r.restart()
	testkit.Equal(t, r.resume(binder.Decision{CallID: "r1", Approve: true}, binder.Decision{CallID: "g"}, binder.Decision{CallID: "r2"}),
		nil)
	testkit.Equal(t, r.ran, []string{"a", `risky{"n":1}`, "b"})
}
