package binder_test

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// A journal is a [binder.Store] in memory, which counts the bytes that it is given.
type journal struct {
	mu       sync.Mutex
	revision int64
	records  [][]byte
	written  int
}

func (j *journal) Append(_ context.Context, record binder.Record) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if record.Revision != j.revision+1 && (j.records != nil || !record.Whole) {
		return binder.ErrConflict
	}
	if record.Whole {
		j.records = nil
	}
	j.revision, j.records = record.Revision, append(j.records, record.JSON)
	j.written += len(record.JSON)
	return nil
}

func (j *journal) Records(context.Context) ([][]byte, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.records), nil
}

func (j *journal) load(t testing.TB) (conv binder.Conversation) {
	t.Helper()
	if err := conv.Load(t.Context(), j); err != nil {
		t.Fatal(err)
	}
	return conv
}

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
	r.model = bindertest.NewModel(script)
	r.Model = r.model
}

func TestAStoreIsGivenLittleMoreThanTheConversation(t *testing.T) {
	var db journal
	r := newRig(t)
	r.stock(toolFunc("a", func(context.Context) (string, error) { return strings.Repeat("x", 2000), nil }))
	r.pin("a")
	r.play(useThenEcho("a"))
	snapshots := 0
	r.Checkpoint = func(_ context.Context, s binder.Snapshot) error { snapshots += len(s.JSON); return nil }
	for range 100 {
		r.run("go")
	}
	r.conv, r.Checkpoint, r.Store = binder.Conversation{}, nil, &db
	for turn := range 100 {
		if r.run("go"); turn%30 == 0 {
			r.conv = db.load(t)
		}
	}
	whole := marshal(t, r.conv)
	testkit.Equal(t, marshal(t, db.load(t)), whole)
	t.Logf("a conversation of %d bytes wrote %d to a store, and %d in snapshots", len(whole), db.written, snapshots)
	if db.written > 3*len(whole) {
		t.Error("that is too much")
	}
}

func TestAStoreFollowsWhateverHappensToAConversation(t *testing.T) {
	var db journal
	r := newRig(t, load("a", "risky"), useAll("a", "risky"), say("1"), bindertest.Reply{Fault: bindertest.FaultServerError}, say("2"), say("3"), say("4"), say("5"))
	r.Store, r.Approve = &db, binder.Pause
	same := func() { t.Helper(); testkit.Equal(t, db.load(t).Messages(), r.conv.Messages()) }
	testkit.Equal(t, r.try("go"), binder.ErrPaused)
	r.conv = db.load(t)
	testkit.Equal(t, r.resume(binder.Decision{CallID: r.conv.Pending()[0].CallID, Approve: true}), nil)
	same()
	if r.try("this is taken back") == nil {
		t.Error("no error")
	}
	r.run("again")
	same()
	r.conv.Compact(binder.Compaction{Keep: 2})
	testkit.Equal(t, r.resume(), nil)
	same()
	r.run("with a new opening")
	same()

	r.Store = nil
	r.run("behind the store's back")
	r.Store = &db
	testkit.Equal(t, r.try("too late"), binder.ErrConflict)
	r.Checkpoint = new(store).save
	testkit.Contains(t, fmt.Sprint(r.try("both")), "both set")
}

func TestAStoreKeepsAState(t *testing.T) {
	onBothAPIs(t, func(t *testing.T, a *app) {
		var db journal
		a.Store = &db
		a.write("go")
		for step := range 4 {
			if step == 3 {
				a.dropFirst(3)
			}
			testkit.Equal(t, a.request(t.Context()), nil)
			testkit.Equal(t, a.execute(), nil)
			want := marshal(t, a.State)
			testkit.Equal(t, a.State.Load(t.Context(), &db), nil)
			testkit.Equal(t, marshal(t, a.State), want)
		}
		lacks(t, string(db.records[len(db.records)-1]), "schema\":\"{")
	}, load("a"), load("b"), useAll("a"), useAll("b"))
}

func TestAFinishedResultIsSavedBeforeTheApproverIsAsked(t *testing.T) {
	var db store
	r := newRig(t, useAll("a", "risky"), say("done"))
	r.pin("a", "risky")
	r.Checkpoint = db.save
	r.Approve = func(context.Context, binder.Invocation) (bool, error) {
		testkit.Equal(t, gjson.GetBytes(db.data, "batch.#.status").Raw, `["done","queued"]`)
		return true, nil
	}
	r.run("go")
	testkit.Equal(t, r.ran, []string{"a", "risky"})
}

func TestAFinishedResultIsSavedWhileAParallelCallRuns(t *testing.T) {
	saved := make(chan []byte, 1)
	var atCrash []byte
	r := newRig(t, bindertest.Reply{Calls: slices.Concat(useAll("slow").Calls, load("a").Calls)}, say("done"), say("done"))
	r.stock(r.tool("a"), toolFunc("slow", func(context.Context) (string, error) { atCrash = <-saved; return "", nil }))
	r.pin("slow")
	r.ParallelAll = true
	r.Checkpoint = func(_ context.Context, s binder.Snapshot) error {
		if gjson.GetBytes(s.JSON, "batch.#.status").Raw == `["started","done"]` {
			saved <- s.JSON
		}
		return nil
	}
	r.run("go")
	testkit.Equal(t, r.conv.UnmarshalJSON(atCrash), nil)
	testkit.Equal(t, r.resume(), nil)
	testkit.Equal(t, r.results()[1], "ok")
	testkit.Equal(t, r.conv.Bound(), ids("a"))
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
		r.stock(catalog.Func("give", "", func(context.Context, struct{}) ([]catalog.Part, error) { return c.give, nil }))
		r.pin("give")
		r.Model, r.MaxResultBytes = unseeing{}, 20<<20
		r.run("one")
		earlier := r.conv
		r.run("two")
		testkit.Equal(t, eventsOf[binder.DiscardEvent](r), []binder.DiscardEvent{c.want})
		testkit.Contains(t, r.results()[0], "discarded")
		_, err := r.conv.MarshalJSON()
		testkit.Equal(t, err, nil)
		if strings.Contains(r.results()[1]+earlier.Messages()[3].Results[0].Text(), "discarded") {
			t.Error("the newest result or a copy of the conversation lost content")
		}
	}
}
