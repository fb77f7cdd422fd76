package binder_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testagent"
	"github.com/toolcrib/toolcrib/requesttools"
)

func user(text string) binder.Message {
	return binder.Message{Role: binder.RoleUser, Parts: []catalog.Part{catalog.Text(text)}}
}

func said(text string) binder.Message {
	return binder.Message{Role: binder.RoleAssistant, Parts: []catalog.Part{catalog.Text(text)}}
}

func called(id, name, arguments string) binder.Message {
	return binder.Message{Role: binder.RoleAssistant, Calls: []binder.Call{{ID: id, Name: name, Arguments: arguments}}}
}

func answered(id, text string) binder.Message {
	return binder.Message{Role: binder.RoleTool, Results: []binder.Result{{CallID: id, Parts: []catalog.Part{catalog.Text(text)}}}}
}

// toolsIn returns the names of the tools that a request declares, wherever it does so.
func toolsIn(req *binder.Request) (names []string) {
	definitions := slices.Concat(req.Tools, req.Deferred)
	for _, turn := range req.Turns {
		definitions = append(definitions, turn.Added...)
	}
	for _, d := range definitions {
		names = append(names, d.Name)
	}
	return names
}

// searchRig has request_tools over three tools.
func searchRig(t testing.TB) *rig {
	r := newRig(t)
	query, mail, refund := r.Tool("run_query"), r.Tool("send_mail"), r.Tool("refund").WithApproval()
	query.Description, mail.Description, refund.Description = "Run a SQL query.", "Send an email.", "Refund an order."
	query.ReadOnly = true
	r.Replace(catalog.NewBuilder().Add("app", query).Add("app", mail).Add("app", refund))
	r.Tools = requesttools.New(r.Live, nil)
	return r
}

// recording is a model that keeps the requests that it is given.
type recording struct {
	binder.Model
	requests *[]binder.Request
}

func (m recording) Generate(ctx context.Context, req *binder.Request) (binder.Response, error) {
	*m.requests = append(*m.requests, *req)
	return m.Model.Generate(ctx, req)
}

func TestReplayPlansWhatTheLoopSent(t *testing.T) {
	for _, mode := range []binder.Mode{binder.ModePositional, binder.ModeDeferred, binder.ModeAppend} {
		r := searchRig(t)
		r.Script(use("request_tools", `{"operation":"run a SQL query"}`), use("run_query", "{}"), say("12"),
			use("request_tools", `{"operation":7}`), use("request_tools", `{"operation":"send an email"}`), use("send_mail", "{}"), say("sent"))
		r.Scripted.Mode = mode
		var sent []binder.Request
		r.Model = recording{r.Scripted, &sent}
		r.Tell("count")
		r.Tell("mail it")
		changes, breaks := testagent.EventsOf[binder.ChangeEvent](r.Agent), testagent.EventsOf[binder.CacheBreakEvent](r.Agent)

		r.Wire, _ = r.Scripted.Wire()
		r.Model, r.Events, r.Ran = nil, nil, nil
		var history []binder.Message
		var planned []binder.Request
		for _, m := range r.Conv.Messages() {
			if m.Role == binder.RoleAssistant {
				req, err := r.Replay(t.Context(), history)
				testkit.Equal(t, err, nil)
				planned = append(planned, *req)
			}
			if m.Role == binder.RoleTool && history[len(history)-1].Calls[0].Name == "request_tools" {
				m = answered(m.Results[0].CallID, "unknown tool")
			}
			if m.Role != binder.RoleChange {
				history = append(history, m)
			}
		}
		testkit.Equal(t, planned, sent)
		testkit.Equal(t, r.Ran, nil)
		testkit.Equal(t, testagent.EventsOf[binder.ChangeEvent](r.Agent), changes)
		testkit.Equal(t, testagent.EventsOf[binder.CacheBreakEvent](r.Agent), breaks)
		testkit.Equal(t, len(testagent.EventsOf[requesttools.SearchEvent](r.Agent)), 2)
		testkit.Equal(t, history[2].Results[0].Text(), "unknown tool")
	}
}

// A toolset with a filter makes Replay reconcile in full at every step, which its short cut must match.
func TestReplayIsTheSameWithAndWithoutItsShortCut(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	r := newRig(t)
	builder := catalog.NewBuilder()
	for i := range 12 {
		builder.Add("app", r.Tool(fmt.Sprint("tool", i)))
	}
	r.Replace(builder)
	r.Model = nil
	seeAll := binder.Policy{Visible: testagent.Hide(new([]string))}
	quick := requesttools.New(r.Live, &requesttools.Options{Preload: true})
	full := requesttools.New(r.Live, &requesttools.Options{Preload: true, Policy: seeAll})
	for range 60 {
		history := []binder.Message{user("go")}
		for i := range 20 {
			id, name := fmt.Sprint("c", i), fmt.Sprint("tool", rng.IntN(12))
			history = append(history, [][]binder.Message{
				{called(id, "request_tools", `{"operation":"`+name+`"}`), answered(id, "?")},
				{called(id, name, "{}"), answered(id, "ok")},
				{said("ok"), user(name)},
			}[rng.IntN(3)]...)
		}
		r.Wire = binder.Wire{Mode: modes[rng.IntN(3)], MaxTools: 6 * rng.IntN(2)}
		r.Tools, r.MaxBound = full, 3*rng.IntN(2)
		want, wantErr := r.Replay(t.Context(), history)
		r.Tools = quick
		got, err := r.Replay(t.Context(), history)
		testkit.Equal(t, err, wantErr)
		testkit.Equal(t, got, want)
	}
}

func TestReplayDeclaresCalledAndForcedTools(t *testing.T) {
	r := searchRig(t)
	history := []binder.Message{user("go"), called("1", "send_mail", "{}"), answered("1", "sent"), said("The answer is")}
	req, err := r.Replay(t.Context(), history, "app/refund")
	testkit.Equal(t, err, nil)
	testkit.Equal(t, toolsIn(req), []string{"request_tools", "send_mail", "refund"})
	var roles []binder.Role
	for _, turn := range req.Turns {
		roles = append(roles, turn.Role)
	}
	testkit.Equal(t, roles, []binder.Role{binder.RoleUser, binder.RoleAssistant, binder.RoleTool, binder.RoleChange, binder.RoleAssistant})

	_, err = binder.Loop{}.Replay(t.Context(), history)
	testkit.Contains(t, fmt.Sprint(err), "Loop.Wire")
}

// BenchmarkReplay plans a history over 2,000 tools in which every fifth call is a search.
func BenchmarkReplay(b *testing.B) {
	r := newRig(b)
	builder := catalog.NewBuilder()
	for i := range 2000 {
		builder.Add("app", r.Tool(fmt.Sprint("tool", i)))
	}
	r.Replace(builder)
	r.Tools, r.OnEvent = requesttools.New(r.Live, nil), nil
	for _, n := range []int{100, 1000, 10_000} {
		history := []binder.Message{user("go")}
		for i := range n / 2 {
			id, name := fmt.Sprint("c", i), fmt.Sprint("tool", i/5)
			call := called(id, name, "{}")
			if i%5 == 0 {
				call = called(id, "request_tools", `{"operation":"`+name+`"}`)
			}
			history = append(history, call, answered(id, "ok"))
		}
		b.Run(fmt.Sprint("messages=", n), func(b *testing.B) {
			for b.Loop() {
				if _, err := r.Replay(b.Context(), history); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
