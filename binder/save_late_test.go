package binder_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testagent"
)

// moveToAnotherMachine hides the locks that runs have taken so far.
func moveToAnotherMachine(t *testing.T) {
	elsewhere := t.TempDir()
	t.Setenv("TMPDIR", elsewhere)
	t.Setenv("TMP", elsewhere)
}

// slowRefund starts a run whose approved refund goes on until finish is called.
func slowRefund(t *testing.T, r *rig, load func(testing.TB) binder.Conversation) (finish func() error) {
	started, release, done := make(chan bool), make(chan bool), make(chan error)
	r.Stock(toolFunc("refund", func(context.Context) (string, error) {
		close(started)
		<-release
		return "issued re_123", nil
	}).WithApproval())
	r.Pin("refund")
	r.play(useThenEcho("refund"))
	r.Approve, r.OnEvent = binder.Pause, func(context.Context, binder.Event) {}
	testkit.Equal(t, r.Try("go"), binder.ErrPaused)
	winner, loser := load(t), load(t)
	yes := binder.Input{Decisions: []binder.Decision{{CallID: winner.Pending()[0].CallID, Approve: true}}}
	go func() {
		_, err := r.Send(t.Context(), &winner, yes)
		done <- err
	}()
	<-started
	_, err := r.Send(t.Context(), &loser, yes)
	testkit.Contains(t, fmt.Sprint(err), "checkpoint")
	r.Conv = load(t)
	return func() error { close(release); return <-done }
}

func TestAReplicaOnThisMachineLeavesARunningCallAlone(t *testing.T) {
	var db store
	r := newRig(t)
	r.Checkpoint = db.save
	finish := slowRefund(t, r, db.Load)
	testkit.Equal(t, r.Resume(), binder.ErrCallRunning)
	testkit.Equal(t, r.Try("a new message"), binder.ErrCallRunning)
	testkit.Equal(t, finish(), nil)
	r.Conv = db.Load(t)
	testkit.Equal(t, r.Results(), []string{"issued re_123"})
}

func TestAResultReachesTheStoreAfterAnotherMachineTookOver(t *testing.T) {
	var db testagent.Store
	r := newRig(t)
	r.Store = &db
	finish := slowRefund(t, r, db.Load)
	moveToAnotherMachine(t)
	testkit.Equal(t, r.Resume(), nil)
	testkit.Contains(t, r.Results()[0], "Outcome unknown")

	testkit.Equal(t, finish(), binder.ErrConflict)
	r.Conv = db.Load(t)
	r.Script(say("1"), say("2"), say("3"))
	r.Tell("did it work?")
	r.Tell("sure?")
	testkit.Equal(t, strings.Count(fmt.Sprint(r.LastPrompt().Messages), "issued re_123"), 1)
	r.Conv.Compact(binder.Compaction{Keep: 4})
	r.Tell("still?")
	testkit.Equal(t, strings.Count(fmt.Sprint(r.LastPrompt().Messages), "issued re_123"), 1)
}

func TestAResultReachesACheckpointHookAfterAnotherMachineResumed(t *testing.T) {
	var db store
	r := newRig(t)
	r.Checkpoint = db.save
	finish := slowRefund(t, r, db.Load)
	moveToAnotherMachine(t)
	testkit.Equal(t, r.Resume(), nil)
	testkit.Equal(t, db.Load(t).Messages(), r.Conv.Messages()) // Had the call been lost, nothing would be missing.

	testkit.Contains(t, fmt.Sprint(finish()), "checkpoint")
	testkit.Contains(t, fmt.Sprint(r.Resume(), r.Try("from a stale copy")), "checkpoint")
	r.Conv = db.Load(t)
	testkit.Equal(t, r.Results(), []string{"issued re_123"})
}

func TestALateResultNeverReplacesWhatAnotherMachineHasAdded(t *testing.T) {
	message := binder.Input{Parts: []catalog.Part{catalog.Text("hello?")}}
	waiting := make(chan binder.Input, 1)
	waiting <- message
	for name, c := range map[string]struct {
		in    binder.Input
		reply bindertest.Reply
	}{
		"a message":      {message, say("yes")},
		"a later input":  {binder.Input{More: waiting}, say("yes")},
		"a bound tool":   {binder.Input{Bind: ids("refund")}, say("yes")},
		"a call of ours": {binder.Input{}, load("refund")},
	} {
		t.Run(name, func(t *testing.T) {
			var db store
			r := newRig(t)
			r.Checkpoint = db.save
			finish := slowRefund(t, r, db.Load)
			moveToAnotherMachine(t)
			r.Script(c.reply, say("done"))
			_, err := r.Send(t.Context(), &r.Conv, c.in)
			testkit.Equal(t, err, nil)
			testkit.Contains(t, fmt.Sprint(finish()), "checkpoint")
			testkit.Equal(t, testagent.Marshal(t, db.Load(t)), testagent.Marshal(t, r.Conv))
		})
	}
}

func TestAnInputThatIsTakenBackAfterATakeoverKeepsTheRevision(t *testing.T) {
	var db store
	r := newRig(t)
	r.Checkpoint = db.save
	finish := slowRefund(t, r, db.Load)
	moveToAnotherMachine(t)
	r.Script(bindertest.Reply{Fault: bindertest.FaultRejected}, say("yes"))
	waiting := make(chan binder.Input, 1)
	waiting <- binder.Input{Parts: []catalog.Part{catalog.Text("hello?")}}
	_, err := r.Send(t.Context(), &r.Conv, binder.Input{More: waiting})
	testkit.Lacks(t, fmt.Sprint(err), "checkpoint")
	r.Tell("hello again")
	testkit.Contains(t, fmt.Sprint(finish()), "checkpoint")
}

func TestALateResultDoesNotCostTheOtherReplicaItsOwn(t *testing.T) {
	var db testagent.Store
	r := newRig(t)
	r.Store = &db
	finish := slowRefund(t, r, db.Load)
	moveToAnotherMachine(t)
	r.Stock(toolFunc("mail", func(context.Context) (string, error) {
		testkit.Equal(t, finish(), binder.ErrConflict)
		return "mailed m_7", nil
	}))
	r.Pin("mail")
	r.Script(useAll("mail"), say("done"))
	testkit.Equal(t, r.Resume(), binder.ErrConflict)
	r.Conv = db.Load(t)
	testkit.Equal(t, r.Resume(), nil)
	testkit.Contains(t, fmt.Sprint(r.LastPrompt().Messages), "issued re_123", "mailed m_7")
}
