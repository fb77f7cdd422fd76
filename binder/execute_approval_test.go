package binder_test

import (
	"context"
	"errors"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testagent"
)

func TestNoCallRunsWithoutTheApprovalItNeeds(t *testing.T) {
	refuse := func(context.Context, binder.Invocation) (bool, error) { return false, nil }
	for _, approve := range []func(context.Context, binder.Invocation) (bool, error){nil, refuse} {
		r := newRig(t, useAll("grave"), load("risky"), useAll("risky"), use("call_tool", `{"name":"risky"}`), say("done"))
		r.Scripted.Mode, r.Approve = binder.ModeDispatch, approve
		r.Pin("grave")
		r.Tell("go")
		testkit.Equal(t, r.Ran, nil)
		testkit.Equal(t, r.Outcomes(), []binder.Outcome{binder.OutcomeRefused, binder.OutcomeSucceeded, binder.OutcomeRefused, binder.OutcomeRefused})
		testkit.Equal(t, errors.Is(testagent.EventsOf[binder.CallEvent](r.Agent)[0].Err, binder.ErrNoApprover), approve == nil)
	}
}

// pausedRig has run a, and holds risky (r1), b, grave (g) and risky (r2).
func pausedRig(t *testing.T) *rig {
	r := newRig(t, load("a", "b", "risky", "grave"), bindertest.Reply{Calls: []bindertest.Call{
		{Name: "a"}, {ID: "r1", Name: "risky", Arguments: `{"n":1}`}, {Name: "b"}, {ID: "g", Name: "grave"}, {ID: "r2", Name: "risky", Arguments: `{"n":2}`},
	}}, say("done"))
	r.Approve = binder.Pause
	testkit.Equal(t, r.Try("go"), binder.ErrPaused)
	r.Restart()
	testkit.Equal(t, r.Ran, []string{"a"})
	testkit.Equal(t, r.Conv.Pending(), []binder.PendingCall{
		{CallID: "r1", ToolID: "app/risky", Arguments: `{"n":1}`}, {CallID: "g", ToolID: "app/grave", Arguments: "{}"}, {CallID: "r2", ToolID: "app/risky", Arguments: `{"n":2}`},
	})
	return r
}

func TestDecisionsInAnyOrderRunEachApprovedCallOnce(t *testing.T) {
	decisions := []binder.Decision{{CallID: "r1", Approve: true}, {CallID: "g", Reason: "too grave"}, {CallID: "r2", Approve: true}}
	for _, order := range [][3]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		r := pausedRig(t)
		for _, i := range order[:2] {
			testkit.Equal(t, r.Resume(decisions[i]), binder.ErrPaused)
			r.Restart()
		}
		testkit.Equal(t, r.Resume(decisions[order[2]]), nil)
		testkit.Equal(t, r.Ran, []string{"a", `risky{"n":1}`, "b", `risky{"n":2}`})
		testkit.Contains(t, r.Results()[4], "refused", "too grave")
	}
}

func TestADecisionForNoPendingCallChangesNothing(t *testing.T) {
	r := pausedRig(t)
	testkit.Equal(t, r.Resume(binder.Decision{CallID: "r1", Approve: true}, binder.Decision{CallID: "typo", Approve: true}),
		binder.ErrNotPending)
	testkit.Equal(t, r.Resume(binder.Decision{CallID: "r1", Approve: true}, binder.Decision{CallID: "r1"}), binder.ErrNotPending)
	testkit.Equal(t, r.Resume(), binder.ErrPaused)
	testkit.Equal(t, len(r.Conv.Pending()), 3)
	testkit.Equal(t, r.Ran, []string{"a"})
}

func TestANewMessageRefusesWhatIsPending(t *testing.T) {
	r := pausedRig(t)
	testkit.Equal(t, r.Resume(binder.Decision{CallID: "r2", Approve: true}), binder.ErrPaused)
	r.Tell("stop, leave it")
	testkit.Equal(t, r.Ran, []string{"a"})
	testkit.Equal(t, len(r.Results()), 6)
	testkit.Equal(t, r.Conv.Pending(), nil)

	r = pausedRig(t)
	_, err := r.Send(t.Context(), &r.Conv, binder.Input{Parts: []catalog.Part{catalog.Text("just that one")}, Decisions: []binder.Decision{{CallID: "g", Approve: true}}})
	testkit.Equal(t, err, nil)
	testkit.Equal(t, r.Ran, []string{"a", "grave"})
}

func TestTheGateIsPassedAgainAfterApproval(t *testing.T) {
	var hidden []string
	r := newRig(t, useAll("risky", "grave"), say("done"))
	r.SetPolicy(binder.Policy{Pinned: ids("risky", "grave"), Visible: testagent.Hide(&hidden)})
	r.Approve = func(_ context.Context, call binder.Invocation) (bool, error) {
		if call.Tool.Name() == "risky" {
			hidden = []string{"risky"}
		} else {
			swapped := r.Tool("grave")
			swapped.Schema = []byte(`{"title":"another"}`)
			r.Stock(swapped)
		}
		return true, nil
	}
	r.Tell("go")
	testkit.Equal(t, r.Ran, nil)
	testkit.Equal(t, r.Outcomes(), []binder.Outcome{binder.OutcomeRejected, binder.OutcomeRejected})
}

func TestAnApproversErrorRunsNothingAndAsksAgain(t *testing.T) {
	r := newRig(t, useAll("risky"), say("done"))
	r.Pin("risky")
	failure := errors.New("no one there")
	r.Approve = func(context.Context, binder.Invocation) (bool, error) { return true, failure }
	testkit.Equal(t, r.Try("go"), failure)
	testkit.Equal(t, r.Ran, nil)
	failure = nil
	testkit.Equal(t, r.Resume(), nil)
	testkit.Equal(t, r.Ran, []string{"risky"})
}

func TestMiddlewareCanAskForApproval(t *testing.T) {
	r := newRig(t, use("a", `{"amount":900}`), say("done"))
	r.Pin("a")
	r.Approve = binder.Pause
	r.Middleware = []binder.Middleware{func(ctx context.Context, call binder.Invocation, next next) (catalog.Result, error) {
		if !call.Approved {
			return catalog.Result{}, binder.ErrNeedsApproval
		}
		return next(ctx)
	}}
	testkit.Equal(t, r.Try("go"), binder.ErrPaused)
	r.Restart()
	testkit.Equal(t, r.Ran, nil)
	testkit.Equal(t, r.Resume(binder.Decision{CallID: r.Conv.Pending()[0].CallID, Approve: true}), nil)
	testkit.Equal(t, r.Ran, []string{`a{"amount":900}`})
}

func TestAPauseSurvivesCompaction(t *testing.T) {
	r := pausedRig(t)
	r.Conv.Compact(binder.Compaction{Summary: "so far", MaxTools: 1})
	r.Restart()
	testkit.Equal(t, r.Resume(binder.Decision{CallID: "r1", Approve: true}, binder.Decision{CallID: "g"}, binder.Decision{CallID: "r2"}),
		nil)
	testkit.Equal(t, r.Ran, []string{"a", `risky{"n":1}`, "b"})
}

func TestACallThatMiddlewareHoldsForApprovalIsNotSavedAsStarted(t *testing.T) {
	r := newRig(t, useAll("a"), say("done"))
	r.Pin("a")
	var saved []byte
	r.Checkpoint = func(_ context.Context, snapshot binder.Snapshot) error {
		saved = snapshot.JSON
		return nil
	}
	r.Middleware = []binder.Middleware{func(context.Context, binder.Invocation, func(context.Context) (catalog.Result, error)) (catalog.Result, error) {
		return catalog.Result{}, binder.ErrNeedsApproval
	}}
	r.Approve = func(context.Context, binder.Invocation) (bool, error) {
		testkit.Lacks(t, string(saved), `"started"`)
		return false, nil
	}
	r.Tell("go")
	testkit.Contains(t, r.Results()[0], "approval was refused")
}
