package binder_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/sjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testagent"
)

// These fixtures are what version 2 wrote during and after a recovery. Never regenerate them either.
func TestVersion2FilesLoadWhole(t *testing.T) {
	for name, loaded := range map[string]json.Unmarshaler{
		"conversation-refused-tool":  new(binder.Conversation),
		"conversation-refused-image": new(binder.Conversation),
		"state-refusal":              new(binder.State),
		"state-recovering":           new(binder.State),
	} {
		saved, err := os.ReadFile("testdata/" + name + ".v2.json")
		testkit.Equal(t, err, nil)
		testkit.Equal(t, json.Unmarshal(saved, loaded), nil)
		testagent.SameJSON(t, testagent.Marshal(t, loaded), testagent.Migrated(t, saved))
	}
}

// These are what version 3 wrote. Never regenerate them.
func TestVersion3FilesLoadWhole(t *testing.T) {
	for name, loaded := range map[string]json.Unmarshaler{"conversation-crowded": new(binder.Conversation), "state-retrying": new(binder.State)} {
		saved := testkit.Must(os.ReadFile("testdata/" + name + ".v3.json"))
		testkit.Check(t, json.Unmarshal(saved, loaded))
		testagent.SameJSON(t, testagent.Marshal(t, loaded), testagent.Migrated(t, saved))
	}
}

func TestAnImageThatVersion2LeftOutStaysOutUntilItIsAttachedAgain(t *testing.T) {
	r := newRig(t, say("1"), say("2"))
	testkit.Check(t, json.Unmarshal(testkit.Must(os.ReadFile("testdata/conversation-refused-image.v2.json")), &r.Conv))
	r.Tell("go on")
	testkit.Contains(t, r.LastPrompt().Messages, "An image is left out")
	r.show("again", r.Conv.Messages()[5].Results[0].Parts[0])
	testkit.Lacks(t, r.LastPrompt().Messages, "An image is left out")
}

func TestADamagedOrNewerFileIsAnErrorAndLoadsNothing(t *testing.T) {
	saved := string(testagent.Fixture(t, "conversation"))
	set := func(path string, value any) string { s, _ := sjson.Set(saved, path, value); return s }
	drop := func(path string) string { s, _ := sjson.Delete(saved, path); return s }
	for damaged, want := range map[string]string{
		set("version", 4):                     "has version 4",
		drop("version"):                       "no version",
		string(testagent.Fixture(t, "state")): `its format is "toolcrib.state"`,
		"null":                                "not a saved",
		saved[:len(saved)/2]:                  "damaged",
		saved + "{}":                          "text follows",
		set("ran", make([]string, 1_000_001)): "more than the limit",
		drop("messages"):                      "no messages",
		drop("messages.3"):                    "results do not match",
		drop("batch"):                         "open calls",
		set("messages.1.role", "system"):      "message 2",
		set("messages.1.prats", 1):            "unknown field",
		set("messages.0.changes.0.definition.schema", "{"): "malformed",
		set("messages.2.native.json", "["):                 "not JSON",
		set("omitted.messages", 2):                         "set aside",
		set("asked.notes", 1):                              "out of range",
		set("batch.0.status", "maybe"):                     "unknown status",
	} {
		r := newRig(t, say("kept"))
		r.Tell("go")
		before := testagent.Marshal(t, r.Conv)
		testkit.Contains(t, fmt.Sprint(r.Conv.UnmarshalJSON([]byte(damaged))), want)
		testkit.Equal(t, testagent.Marshal(t, r.Conv), before)
	}
}

func TestConversationsShareNothingNotEvenCopies(t *testing.T) {
	r := newRig(t, load("a"), say("1"), load("b"), say("2"), say("3"), say("4"))
	r.Tell("go")
	fork := r.Conv
	r.Tell("the original")
	r.Conv.Messages()[1].Parts[0].Text = "scribble"
	original := r.Conv
	r.Conv = fork
	r.Tell("the copy")
	r.Conv = binder.Conversation{}
	r.Tell("a stranger")
	testkit.Equal(t, r.Declared()[3:], []string{"a b", "a", ""})
	testkit.Lacks(t, string(testagent.Marshal(t, original)), "the copy", "scribble")
}

// A store holds one conversation, and saves only over the revision before.
type store struct {
	mu       sync.Mutex
	revision int64
	data     []byte
}

var errConflict = errors.New("conflict")

func (s *store) save(_ context.Context, snapshot binder.Snapshot) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if snapshot.Revision != s.revision+1 {
		return errConflict
	}
	s.revision, s.data = snapshot.Revision, snapshot.JSON
	return nil
}

func (s *store) Load(t testing.TB) (conv binder.Conversation) {
	t.Helper()
	if err := json.Unmarshal(s.data, &conv); err != nil {
		t.Fatal(err)
	}
	return conv
}

func TestOfConcurrentResumesOneExecutes(t *testing.T) {
	var db store
	r := newRig(t, useAll("risky"), say("done"))
	r.Pin("risky")
	r.Approve, r.Checkpoint = binder.Pause, db.save
	testkit.Equal(t, r.Try("go"), binder.ErrPaused)
	testkit.Equal(t, r.Conv.Revision(), db.revision)

	r.OnEvent = func(context.Context, binder.Event) {}
	replicas := []binder.Conversation{db.Load(t), db.Load(t), db.Load(t), db.Load(t)}
	errs := make([]error, len(replicas))
	var wg sync.WaitGroup
	for i := range replicas {
		wg.Go(func() {
			_, errs[i] = r.Send(t.Context(), &replicas[i], binder.Input{Decisions: []binder.Decision{{CallID: "call_1", Approve: true}}})
		})
	}
	wg.Wait()
	testkit.Equal(t, r.Ran, []string{"risky"})
	testkit.Equal(t, strings.Count(fmt.Sprint(errs), "conflict"), 3)
}

func TestAFailedCheckpointPreventsTheCall(t *testing.T) {
	r := newRig(t, useAll("a"), say("done"))
	r.Pin("a")
	failure := errors.New("disk full")
	r.Checkpoint = func(context.Context, binder.Snapshot) error { return failure }
	testkit.Equal(t, r.Try("go"), failure)
	testkit.Equal(t, r.Ran, nil)
	testkit.Equal(t, r.Conv.Revision(), 0)
	failure = nil
	testkit.Equal(t, r.Resume(), nil)
	testkit.Equal(t, r.Ran, []string{"a"})
}

func TestAResumeSavesWhatACheckpointCouldNot(t *testing.T) {
	var db store
	r := newRig(t, say("done"))
	failure := errors.New("disk full")
	r.Checkpoint = func(context.Context, binder.Snapshot) error { return failure }
	testkit.Equal(t, r.Try("go"), failure)
	r.Checkpoint = db.save
	testkit.Equal(t, r.Resume(), nil)
	testkit.Equal(t, db.Load(t).Messages(), r.Conv.Messages())
}

func TestNoToolStartsOnceTheRunIsCancelled(t *testing.T) {
	var db store
	ctx, cancel := context.WithCancel(t.Context())
	r := newRig(t, useAll("a"), say("done"))
	r.Pin("a")
	r.Checkpoint = func(ctx context.Context, s binder.Snapshot) error { cancel(); return db.save(ctx, s) }
	_, err := r.Run(ctx, &r.Conv, "go")
	testkit.Equal(t, err, context.Canceled)
	testkit.Equal(t, r.Ran, nil)
	r.Conv = db.Load(t)
	testkit.Equal(t, r.Resume(), nil)
	testkit.Equal(t, r.Ran, []string{"a"})
}

func TestAfterACrashInMidCallTheToolIsNotRunAgain(t *testing.T) {
	var db store
	var atCrash binder.Conversation
	r := newRig(t, useAll("a", "crash", "b"), say("done"), say("done"))
	r.Stock(r.Tool("a"), r.Tool("b"), toolFunc("crash", func(context.Context) (string, error) { atCrash = db.Load(t); return "", nil }))
	r.Pin("a", "b", "crash")
	r.Checkpoint = db.save
	r.Tell("go")

	r.Conv, r.Ran, r.Checkpoint = atCrash, nil, nil
	r.Stock(r.Tool("a"), r.Tool("b"), r.Tool("crash"))
	testkit.Equal(t, r.Resume(), nil)
	testkit.Equal(t, r.Ran, []string{"b"})
	testkit.Equal(t, r.Results()[0], "a done")
	testkit.Contains(t, r.Results()[1], "Outcome unknown")
}

func TestCallKeysAreStableAcrossResumesAndOtherwiseUnique(t *testing.T) {
	var keys []string
	r := newRig(t)
	r.Stock(toolFunc("pay", func(ctx context.Context) (string, error) { keys = append(keys, binder.CallKey(ctx)); return "", nil }).WithApproval())
	r.Pin("pay")
	r.Approve = binder.Pause
	for range 2 {
		r.Script(useAll("pay", "pay"), say("done"), say("done"))
		r.Conv = binder.Conversation{}
		testkit.Equal(t, r.Try("go"), binder.ErrPaused)
		paused := r.Conv
		for range 2 {
			r.Conv = testagent.RoundTrip(t, paused)
			testkit.Equal(t, r.Resume(binder.Decision{CallID: "call_1", Approve: true}, binder.Decision{CallID: "call_2", Approve: true}), nil)
		}
	}
	testkit.Equal(t, keys[:2], keys[2:4])
	testkit.Equal(t, len(map[string]bool{keys[0]: true, keys[1]: true, keys[4]: true, keys[5]: true, "": true}), 5)
}

func TestCompactionKeepsLiveToolsAndWholeCalls(t *testing.T) {
	for _, mode := range modes {
		for keep := 1; keep < 6; keep++ {
			var hidden []string
			r := newRig(t, load("a", "risky"), useAll("a", "a"), say("1"), useAll("a"), say("2"))
			r.Scripted.Mode = mode
			r.SetPolicy(binder.Policy{Visible: testagent.Hide(&hidden)})
			r.Tell("go")
			hidden = []string{"risky"}
			r.Conv.Compact(binder.Compaction{Keep: keep})
			r.Restart() // which checks that every call has its result
			r.Tell("again")
			testkit.Equal(t, r.Ran, []string{"a", "a", "a"})
			testkit.Equal(t, r.Scripted.Prompts()[3].ToolNames()[:2], []string{"load", "a"})
			testkit.Equal(t, r.Scripted.Prompts()[3].Messages[0].Role, bindertest.RoleUser)
			testkit.Lacks(t, string(testagent.Marshal(t, r.Conv)), `"name":"risky"`)
		}
	}
}

func TestCompactionCanKeepOnlyTheToolsUsedLately(t *testing.T) {
	var names []string
	var tools []catalog.Tool
	r := newRig(t)
	for i := range 30 {
		names = append(names, fmt.Sprint("t", i))
		tools = append(tools, r.Tool(names[i]))
	}
	r.Stock(tools...)
	r.Script(load(names...), useAll("t7", "t3"), say("1"), load("t9"), say("2"))
	r.Tell("go")
	r.Conv.Compact(binder.Compaction{Summary: "so far", MaxTools: 2})
	r.Tell("again")
	testkit.Equal(t, r.Declared()[3:], []string{"t3 t7", "t3 t7 t9"})
	testkit.Contains(t, r.LastPrompt().Messages[0].Text, "so far")
}

func TestCompactingOnlyToolsKeepsEveryMessage(t *testing.T) {
	r := newRig(t, load("a", "b"), say("1"), say("2"))
	r.Tell("go")
	r.Conv.Compact(binder.Compaction{MaxTools: 1})
	r.Tell("again")
	testkit.Equal(t, r.Declared()[2], "b")
	testkit.Equal(t, len(r.LastPrompt().Messages), 5)
}

func FuzzConversationFile(f *testing.F) {
	f.Add(testagent.Marshal(f, json.RawMessage(testagent.Fixture(f, "conversation"))))
	f.Add(testagent.Marshal(f, json.RawMessage(testagent.Fixture(f, "state"))))
	f.Add(testagent.Marshal(f, binder.Conversation{}))
	f.Fuzz(func(t *testing.T, data []byte) {
		r := newRig(t, say("1"))
		var state binder.State
		if json.Unmarshal(data, &state) == nil {
			if _, err := r.Prepare(t.Context(), &state, []binder.Message{{Role: binder.RoleUser}, {Role: binder.RoleAssistant}}); err != nil {
				t.Fatal(err)
			}
			testagent.RoundTrip(t, state)
		}
		if json.Unmarshal(data, &r.Conv) != nil {
			return
		}
		var again binder.Conversation
		if err := json.Unmarshal(testagent.Marshal(t, r.Conv), &again); err != nil || !cmp.Equal(testagent.Marshal(t, again), testagent.Marshal(t, r.Conv)) {
			t.Fatalf("it does not save as it loaded: %v", err)
		}
		r.Tell("whatever loads can go on")
		r.Restart()
	})
}

func TestAVersion1ConversationGoesOnSendingItsSearches(t *testing.T) {
	for version, wantSkippable := range map[int]bool{1: false, 2: true} {
		r := searchRig(t)
		r.Script(use("request_tools", `{"operation":"run a SQL query"}`), say("1"), say("2"))
		r.Scripted.Mode = binder.ModeAppend
		r.Tell("count")
		saved, err := sjson.SetBytes(testagent.Marshal(t, r.Conv), "version", version)
		testkit.Equal(t, errors.Join(err, json.Unmarshal(saved, &r.Conv)), nil)
		r.Restart()
		var sent []binder.Request
		r.Model = recording{r.Scripted, &sent}
		r.Tell("again")
		testkit.Equal(t, slices.ContainsFunc(sent[0].Turns, func(turn binder.Turn) bool { return turn.Skippable }), wantSkippable)
	}
}
