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
)

// The fixtures are what version 1 wrote. They must load for ever, so never regenerate them.
func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + ".v1.json")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// migrated returns a fixture as it is saved again: with the new version, and without the named fields.
func migrated(t *testing.T, fixture []byte, dropped ...string) []byte {
	t.Helper()
	data, err := sjson.SetBytes(fixture, "version", 2)
	testkit.Equal(t, err, nil)
	for _, path := range dropped {
		data, err = sjson.DeleteBytes(data, path)
		testkit.Equal(t, err, nil)
	}
	return data
}

func sameJSON(t *testing.T, got, want []byte) {
	t.Helper()
	var g, w any
	if err := errors.Join(json.Unmarshal(got, &g), json.Unmarshal(want, &w)); err != nil {
		t.Fatal(err)
	}
	testkit.Equal(t, g, w)
}

func TestAVersion1ConversationLoadsWholeAndResumes(t *testing.T) {
	r := newRig(t)
	server := r.serve(say("done"))
	saved := fixture(t, "conversation")
	testkit.Equal(t, json.Unmarshal(saved, &r.conv), nil)
	sameJSON(t, marshal(t, r.conv), migrated(t, saved))
	testkit.Equal(t, r.resume(binder.Decision{CallID: "r", Approve: true}), nil)
	testkit.Equal(t, r.ran, []string{`risky{"n":1}`})
	testkit.Equal(t, server.Exchanges()[0].Prompt.Messages[0].Images, 1)
	testkit.Equal(t, len(eventsOf[binder.CacheBreakEvent](r)), 0)
}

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
		sameJSON(t, marshal(t, loaded), saved)
	}
}

func TestADamagedOrNewerFileIsAnErrorAndLoadsNothing(t *testing.T) {
	saved := string(fixture(t, "conversation"))
	set := func(path string, value any) string { s, _ := sjson.Set(saved, path, value); return s }
	drop := func(path string) string { s, _ := sjson.Delete(saved, path); return s }
	for damaged, want := range map[string]string{
		set("version", 3):                     "has version 3",
		drop("version"):                       "no version",
		string(fixture(t, "state")):           `its format is "toolcrib.state"`,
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
		r.run("go")
		before := marshal(t, r.conv)
		testkit.Contains(t, fmt.Sprint(r.conv.UnmarshalJSON([]byte(damaged))), want)
		testkit.Equal(t, marshal(t, r.conv), before)
	}
}

func TestConversationsShareNothingNotEvenCopies(t *testing.T) {
	r := newRig(t, load("a"), say("1"), load("b"), say("2"), say("3"), say("4"))
	r.run("go")
	fork := r.conv
	r.run("the original")
	r.conv.Messages()[1].Parts[0].Text = "scribble"
	original := r.conv
	r.conv = fork
	r.run("the copy")
	r.conv = binder.Conversation{}
	r.run("a stranger")
	testkit.Equal(t, r.declared()[3:], []string{"a b", "a", ""})
	lacks(t, string(marshal(t, original)), "the copy", "scribble")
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

func (s *store) load(t testing.TB) (conv binder.Conversation) {
	t.Helper()
	if err := json.Unmarshal(s.data, &conv); err != nil {
		t.Fatal(err)
	}
	return conv
}

func TestOfConcurrentResumesOneExecutes(t *testing.T) {
	var db store
	r := newRig(t, useAll("risky"), say("done"))
	r.pin("risky")
	r.Approve, r.Checkpoint = binder.Pause, db.save
	testkit.Equal(t, r.try("go"), binder.ErrPaused)
	testkit.Equal(t, r.conv.Revision(), db.revision)

	r.OnEvent = func(context.Context, binder.Event) {}
	replicas := []binder.Conversation{db.load(t), db.load(t), db.load(t), db.load(t)}
	errs := make([]error, len(replicas))
	var wg sync.WaitGroup
	for i := range replicas {
		wg.Go(func() {
			_, errs[i] = r.Send(t.Context(), &replicas[i], binder.Input{Decisions: []binder.Decision{{CallID: "call_1", Approve: true}}})
		})
	}
	wg.Wait()
	testkit.Equal(t, r.ran, []string{"risky"})
	testkit.Equal(t, strings.Count(fmt.Sprint(errs), "conflict"), 3)
}

func TestAFailedCheckpointPreventsTheCall(t *testing.T) {
	r := newRig(t, useAll("a"), say("done"))
	r.pin("a")
	failure := errors.New("disk full")
	r.Checkpoint = func(context.Context, binder.Snapshot) error { return failure }
	testkit.Equal(t, r.try("go"), failure)
	testkit.Equal(t, r.ran, nil)
	testkit.Equal(t, r.conv.Revision(), 0)
	failure = nil
	testkit.Equal(t, r.resume(), nil)
	testkit.Equal(t, r.ran, []string{"a"})
}

func TestAResumeSavesWhatACheckpointCouldNot(t *testing.T) {
	var db store
	r := newRig(t, say("done"))
	failure := errors.New("disk full")
	r.Checkpoint = func(context.Context, binder.Snapshot) error { return failure }
	testkit.Equal(t, r.try("go"), failure)
	r.Checkpoint = db.save
	testkit.Equal(t, r.resume(), nil)
	testkit.Equal(t, db.load(t).Messages(), r.conv.Messages())
}

func TestNoToolStartsOnceTheRunIsCancelled(t *testing.T) {
	var db store
	ctx, cancel := context.WithCancel(t.Context())
	r := newRig(t, useAll("a"), say("done"))
	r.pin("a")
	r.Checkpoint = func(ctx context.Context, s binder.Snapshot) error { cancel(); return db.save(ctx, s) }
	_, err := r.Run(ctx, &r.conv, "go")
	testkit.Equal(t, err, context.Canceled)
	testkit.Equal(t, r.ran, nil)
	r.conv = db.load(t)
	testkit.Equal(t, r.resume(), nil)
	testkit.Equal(t, r.ran, []string{"a"})
}

func TestAfterACrashInMidCallTheToolIsNotRunAgain(t *testing.T) {
	var db store
	var atCrash binder.Conversation
	r := newRig(t, useAll("a", "crash", "b"), say("done"), say("done"))
	r.stock(r.tool("a"), r.tool("b"), toolFunc("crash", func(context.Context) (string, error) { atCrash = db.load(t); return "", nil }))
	r.pin("a", "b", "crash")
	r.Checkpoint = db.save
	r.run("go")

	r.conv, r.ran, r.Checkpoint = atCrash, nil, nil
	r.stock(r.tool("a"), r.tool("b"), r.tool("crash"))
	testkit.Equal(t, r.resume(), nil)
	testkit.Equal(t, r.ran, []string{"b"})
	testkit.Equal(t, r.results()[0], "a done")
	testkit.Contains(t, r.results()[1], "Outcome unknown")
}

func TestCallKeysAreStableAcrossResumesAndOtherwiseUnique(t *testing.T) {
	var keys []string
	r := newRig(t)
	r.stock(toolFunc("pay", func(ctx context.Context) (string, error) { keys = append(keys, binder.CallKey(ctx)); return "", nil }).WithApproval())
	r.pin("pay")
	r.Approve = binder.Pause
	for range 2 {
		r.script(useAll("pay", "pay"), say("done"), say("done"))
		r.conv = binder.Conversation{}
		testkit.Equal(t, r.try("go"), binder.ErrPaused)
		paused := r.conv
		for range 2 {
			r.conv = roundTrip(t, paused)
			testkit.Equal(t, r.resume(binder.Decision{CallID: "call_1", Approve: true}, binder.Decision{CallID: "call_2", Approve: true}), nil)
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
			r.model.Mode = mode
			r.policy(binder.Policy{Visible: hide(&hidden)})
			r.run("go")
			hidden = []string{"risky"}
			r.conv.Compact(binder.Compaction{Keep: keep})
			r.restart() // which checks that every call has its result
			r.run("again")
			testkit.Equal(t, r.ran, []string{"a", "a", "a"})
			testkit.Equal(t, r.model.Prompts()[3].ToolNames()[:2], []string{"load", "a"})
			testkit.Equal(t, r.model.Prompts()[3].Messages[0].Role, bindertest.RoleUser)
			lacks(t, string(marshal(t, r.conv)), `"name":"risky"`)
		}
	}
}

func TestCompactionCanKeepOnlyTheToolsUsedLately(t *testing.T) {
	var names []string
	var tools []catalog.Tool
	r := newRig(t)
	for i := range 30 {
		names = append(names, fmt.Sprint("t", i))
		tools = append(tools, r.tool(names[i]))
	}
	r.stock(tools...)
	r.script(load(names...), useAll("t7", "t3"), say("1"), load("t9"), say("2"))
	r.run("go")
	r.conv.Compact(binder.Compaction{Summary: "so far", MaxTools: 2})
	r.run("again")
	testkit.Equal(t, r.declared()[3:], []string{"t3 t7", "t3 t7 t9"})
	testkit.Contains(t, r.lastPrompt().Messages[0].Text, "so far")
}

func TestCompactingOnlyToolsKeepsEveryMessage(t *testing.T) {
	r := newRig(t, load("a", "b"), say("1"), say("2"))
	r.run("go")
	r.conv.Compact(binder.Compaction{MaxTools: 1})
	r.run("again")
	testkit.Equal(t, r.declared()[2], "b")
	testkit.Equal(t, len(r.lastPrompt().Messages), 5)
}

func FuzzConversationFile(f *testing.F) {
	f.Add(marshal(f, json.RawMessage(fixture(f, "conversation"))))
	f.Add(marshal(f, json.RawMessage(fixture(f, "state"))))
	f.Add(marshal(f, binder.Conversation{}))
	f.Fuzz(func(t *testing.T, data []byte) {
		r := newRig(t, say("1"))
		var state binder.State
		if json.Unmarshal(data, &state) == nil {
			if _, err := r.Prepare(t.Context(), &state, []binder.Message{{Role: binder.RoleUser}, {Role: binder.RoleAssistant}}); err != nil {
				t.Fatal(err)
			}
			roundTrip(t, state)
		}
		if json.Unmarshal(data, &r.conv) != nil {
			return
		}
		var again binder.Conversation
		if err := json.Unmarshal(marshal(t, r.conv), &again); err != nil || !cmp.Equal(marshal(t, again), marshal(t, r.conv)) {
			t.Fatalf("it does not save as it loaded: %v", err)
		}
		r.run("whatever loads can go on")
		r.restart()
	})
}

func TestAVersion1ConversationGoesOnSendingItsSearches(t *testing.T) {
	for version, wantSkippable := range map[int]bool{1: false, 2: true} {
		r := searchRig(t)
		r.script(use("request_tools", `{"operation":"run a SQL query"}`), say("1"), say("2"))
		r.model.Mode = binder.ModeAppend
		r.run("count")
		saved, err := sjson.SetBytes(marshal(t, r.conv), "version", version)
		testkit.Equal(t, errors.Join(err, json.Unmarshal(saved, &r.conv)), nil)
		r.restart()
		var sent []binder.Request
		r.Model = recording{r.model, &sent}
		r.run("again")
		testkit.Equal(t, slices.ContainsFunc(sent[0].Turns, func(turn binder.Turn) bool { return turn.Skippable }), wantSkippable)
	}
}
