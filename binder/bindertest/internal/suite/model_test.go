package suite_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// doorTools has a pinned tool, unlock, that binds enter, which unbinds itself.
func doorTools(t *testing.T) binder.Tools {
	cat, err := catalog.NewBuilder().
		Add("door", catalog.Func("unlock", "Unlock the door.", func(ctx context.Context, _ struct{}) (string, error) {
			return "unlocked", binder.Bind(ctx, "door/enter")
		})).
		Add("door", catalog.Func("enter", "Go in.", func(ctx context.Context, _ struct{}) (string, error) {
			return "inside", binder.Unbind(ctx, "door/enter")
		})).Build()
	testkit.Check(t, err)
	return binder.Tools{Catalog: cat, Policy: binder.Policy{Pinned: []string{"door/unlock"}}}
}

func TestModelShowsToolsAsEachModeDelivers(t *testing.T) {
	for mode, want := range map[binder.Mode][]string{
		"":                  {"unlock", "unlock enter", "unlock"},
		binder.ModeAppend:   {"unlock", "unlock enter", "unlock"},
		binder.ModeDeferred: {"unlock", "unlock enter", "unlock enter"},
		binder.ModeDispatch: {"unlock call_tool", "unlock call_tool", "unlock call_tool"},
	} {
		t.Run(string(mode), func(t *testing.T) {
			model := bindertest.NewModel(bindertest.Replies(bindertest.Use("unlock", "{}"), bindertest.Use("enter", "{}"), bindertest.Say("I am in.")))
			model.Mode = mode
			var streamed string
			loop := binder.Loop{Model: model, Tools: doorTools(t), System: "Be brief.", OnText: func(_ context.Context, s string) { streamed += s }}
			reply, err := loop.Run(t.Context(), new(binder.Conversation), "Go in.")
			testkit.Check(t, err)
			testkit.Equal(t, []string{reply.Text, streamed}, []string{"I am in.", "I am in."}, "text")

			var got []string
			for _, p := range model.Prompts() {
				got = append(got, strings.Join(p.ToolNames(), " "))
			}
			testkit.Equal(t, got, want, "tools")
			first := model.Prompts()[0]
			testkit.Equal(t, first.System, "Be brief.", "system text")
			testkit.Equal(t, first.Messages, []bindertest.Message{{Role: bindertest.RoleUser, Text: "Go in."}}, "messages")
			if mode != binder.ModeAppend && reply.Usage.CacheRead == 0 {
				t.Errorf("nothing was cached: %+v", reply.Usage)
			}
		})
	}
}

func TestModelTurnsFaultsIntoModelErrors(t *testing.T) {
	for fault, want := range map[bindertest.Fault]binder.Fault{
		bindertest.FaultRejected:    binder.FaultRejected,
		bindertest.FaultRateLimit:   binder.FaultUnavailable,
		bindertest.FaultServerError: binder.FaultUnavailable,
		bindertest.FaultStreamError: binder.FaultUnavailable,
		bindertest.FaultStall:       binder.FaultStalled,
		bindertest.FaultCut:         binder.FaultMalformed,
		bindertest.FaultMalformed:   binder.FaultMalformed,
		bindertest.FaultEmpty:       binder.FaultEmpty,
		bindertest.FaultRefusal:     binder.FaultRefused,
		bindertest.FaultTokenLimit:  binder.FaultTruncated,
	} {
		loop := binder.Loop{Model: bindertest.NewModel(always(fullReply(fault)))}
		if fault == bindertest.FaultStall {
			loop.ModelTimeout = time.Millisecond
		}
		_, err := loop.Run(t.Context(), new(binder.Conversation), "Hello.")
		if failed, ok := errors.AsType[*binder.ModelError](err); !ok || failed.Fault != want {
			t.Errorf("%s: got %v, want %s", fault, err, want)
		}
	}
}

func TestModelRejectsWhatAProviderWould(t *testing.T) {
	call := binder.Turn{Message: binder.Message{Role: binder.RoleAssistant, Calls: []binder.Call{{ID: "c1", Name: "a"}}}}
	result := binder.Turn{
		Message:    binder.Message{Role: binder.RoleTool, Results: []binder.Result{{CallID: "c1"}}},
		References: map[string][]string{"c1": {"b"}},
	}
	for want, turns := range map[string][]binder.Turn{
		"no tool result":      {call},
		"no tool call awaits": {result},
		"not a deferred tool": {call, result},
	} {
		_, err := bindertest.NewModel(sayOK).Generate(t.Context(), &binder.Request{Turns: turns})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestUnknownModeIsAnError(t *testing.T) {
	model := bindertest.NewModel(sayOK)
	model.Mode = "sideways"
	if _, err := model.Wire(); err == nil || !strings.Contains(err.Error(), "sideways") {
		t.Errorf("got %v, want an error that names the mode", err)
	}
}

func TestConcurrentRequestsGetDistinctCallIDs(t *testing.T) {
	const n = 20
	script := always(bindertest.Use("a", "{}"))
	model, server := bindertest.NewModel(script), bindertest.NewServer(script, nil)
	defer server.Close()
	var fromModel, fromServer [n]string
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() {
			resp, err1 := model.Generate(t.Context(), &binder.Request{})
			h, err2 := askChat(t.Context(), server.URL, true)
			if err := errors.Join(err1, err2); err != nil {
				t.Error(err)
				return
			}
			fromModel[i], fromServer[i] = "model "+resp.Message.Calls[0].ID, h.Calls[0].ID
		})
	}
	wg.Wait()
	seen := map[string]bool{}
	for i := range n {
		seen[fromModel[i]], seen[fromServer[i]] = true, true
	}
	testkit.Equal(t, []int{len(seen), len(model.Prompts()), len(server.Exchanges())}, []int{2 * n, n, n}, "ids, prompts and exchanges")
}
