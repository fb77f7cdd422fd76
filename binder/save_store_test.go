package binder_test

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testagent"
)

// useThenEcho is a script that calls a tool, and then repeats its result.
func useThenEcho(name string) bindertest.Script {
	return func(p bindertest.Prompt) bindertest.Reply {
		if results := p.Messages[len(p.Messages)-1].Results; len(results) > 0 {
			return say("saw: " + results[0].Text[:min(len(results[0].Text), 20)])
		}
		return useAll(name)
	}
}

func (r *rig) play(script bindertest.Script) {
	r.Scripted = bindertest.NewModel(script)
	r.Model = r.Scripted
}

func TestAStoreIsGivenLittleMoreThanTheConversation(t *testing.T) {
	var db testagent.Store
	r := newRig(t)
	r.Stock(toolFunc("a", func(context.Context) (string, error) { return strings.Repeat("x", 2000), nil }))
	r.Pin("a")
	r.play(useThenEcho("a"))
	snapshots := 0
	r.Checkpoint = func(_ context.Context, s binder.Snapshot) error { snapshots += len(s.JSON); return nil }
	for range 100 {
		r.Tell("go")
	}
	r.Conv, r.Checkpoint, r.Store = binder.Conversation{}, nil, &db
	for turn := range 100 {
		if r.Tell("go"); turn%30 == 0 {
			r.Conv = db.Load(t)
		}
	}
	whole := testagent.Marshal(t, r.Conv)
	testkit.Equal(t, testagent.Marshal(t, db.Load(t)), whole)
	t.Logf("a conversation of %d bytes wrote %d to a store, and %d in snapshots", len(whole), db.Written, snapshots)
	if db.Written > 3*len(whole) {
		t.Error("that is too much")
	}
}

func TestAStoreFollowsWhateverHappensToAConversation(t *testing.T) {
	var db testagent.Store
	r := newRig(t, load("a", "risky"), useAll("a", "risky"), say("1"), bindertest.Reply{Fault: bindertest.FaultServerError}, say("2"), say("3"), say("4"), say("5"))
	r.Store, r.Approve = &db, binder.Pause
	same := func() { t.Helper(); testkit.Equal(t, db.Load(t).Messages(), r.Conv.Messages()) }
	testkit.Equal(t, r.Try("go"), binder.ErrPaused)
	r.Conv = db.Load(t)
	testkit.Equal(t, r.Resume(binder.Decision{CallID: r.Conv.Pending()[0].CallID, Approve: true}), nil)
	same()
	if r.Try("this is taken back") == nil {
		t.Error("no error")
	}
	r.Tell("again")
	same()
	r.Conv.Compact(binder.Compaction{Keep: 2})
	testkit.Equal(t, r.Resume(), nil)
	same()
	r.Tell("with a new opening")
	same()

	r.Store = nil
	r.Tell("behind the store's back")
	r.Store = &db
	testkit.Equal(t, r.Try("too late"), binder.ErrConflict)
	r.Checkpoint = new(store).save
	testkit.Contains(t, fmt.Sprint(r.Try("both")), "both set")
}

func TestAFinishedResultIsSavedBeforeTheApproverIsAsked(t *testing.T) {
	var db store
	r := newRig(t, useAll("a", "risky"), say("done"))
	r.Pin("a", "risky")
	r.Checkpoint = db.save
	r.Approve = func(context.Context, binder.Invocation) (bool, error) {
		testkit.Equal(t, gjson.GetBytes(db.data, "batch.#.status").Raw, `["done","queued"]`)
		return true, nil
	}
	r.Tell("go")
	testkit.Equal(t, r.Ran, []string{"a", "risky"})
}

func TestAFinishedResultIsSavedWhileAParallelCallRuns(t *testing.T) {
	saved := make(chan []byte, 1)
	var atCrash []byte
	r := newRig(t, bindertest.Reply{Calls: slices.Concat(useAll("slow").Calls, load("a").Calls)}, say("done"), say("done"))
	r.Stock(r.Tool("a"), toolFunc("slow", func(context.Context) (string, error) { atCrash = <-saved; return "", nil }))
	r.Pin("slow")
	r.ParallelAll = true
	r.Checkpoint = func(_ context.Context, s binder.Snapshot) error {
		if gjson.GetBytes(s.JSON, "batch.#.status").Raw == `["started","done"]` {
			saved <- s.JSON
		}
		return nil
	}
	r.Tell("go")
	testkit.Equal(t, r.Conv.UnmarshalJSON(atCrash), nil)
	testkit.Equal(t, r.Resume(), nil)
	testkit.Equal(t, r.Results()[1], "ok")
	testkit.Equal(t, r.Conv.Bound(), ids("a"))
}

// unseeing is a model that does not read its requests, which may be huge.
type unseeing struct{}

func (unseeing) Wire() (binder.Wire, error) { return binder.Wire{Mode: binder.ModeAppend}, nil }

func (unseeing) Generate(_ context.Context, req *binder.Request) (binder.Response, error) {
	if req.Turns[len(req.Turns)-1].Role == binder.RoleUser {
		return binder.Response{Message: called("", "give", "{}")}, nil
	}
	return binder.Response{Message: said("ok")}, nil
}

func TestContentWithinItsLimitsNeverMakesAConversationUnsavable(t *testing.T) {
	page := catalog.Image("image/png", slices.Concat(png.Data, bytes.Repeat([]byte{1}, 2500<<10)))
	for _, c := range []struct {
		give []catalog.Part
		want binder.DiscardEvent
	}{
		{slices.Repeat([]catalog.Part{page}, 20), binder.DiscardEvent{Images: 11}},
		{[]catalog.Part{catalog.Text(strings.Repeat("<", 11<<20))}, binder.DiscardEvent{Results: 1}},
	} {
		r := newRig(t)
		r.Stock(catalog.Func("give", "", func(context.Context, struct{}) ([]catalog.Part, error) { return c.give, nil }))
		r.Pin("give")
		r.Model, r.MaxResultBytes = unseeing{}, 20<<20
		r.Tell("one")
		earlier := r.Conv
		r.Tell("two")
		testkit.Equal(t, testagent.EventsOf[binder.DiscardEvent](r.Agent), []binder.DiscardEvent{c.want})
		testkit.Contains(t, r.Results()[0], "discarded")
		_, err := r.Conv.MarshalJSON()
		testkit.Equal(t, err, nil)
		if strings.Contains(r.Results()[1]+earlier.Messages()[3].Results[0].Text(), "discarded") {
			t.Error("the newest result or a copy of the conversation lost content")
		}
	}
}
