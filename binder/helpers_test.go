package binder_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
)

var (
	say = bindertest.Say
	use = bindertest.Use
)

// useAll returns one reply that calls each tool without arguments.
func useAll(names ...string) (r bindertest.Reply) {
	for _, name := range names {
		r.Calls = append(r.Calls, bindertest.Call{Name: name, Arguments: "{}"})
	}
	return r
}

// A rig is an agent on a scripted model. Its tools have the source "app", and
// the pinned tool "load" binds and unbinds them.
type rig struct {
	binder.Loop
	t     testing.TB
	model *bindertest.Model
	live  *catalog.Live
	conv  binder.Conversation

	mu     sync.Mutex
	ran    []string
	events []binder.Event
}

func newRig(t testing.TB, replies ...bindertest.Reply) *rig {
	r := &rig{t: t, live: new(catalog.Live)}
	r.script(replies...)
	r.OnEvent = func(_ context.Context, e binder.Event) { r.events = append(r.events, e) }
	r.policy(binder.Policy{})
	r.stock(r.tool("a"), r.tool("b"), r.tool("c"), r.tool("d"), r.tool("risky").WithApproval(), r.tool("grave").WithApproval())
	return r
}

func (r *rig) script(replies ...bindertest.Reply) {
	model := bindertest.NewModel(bindertest.Replies(replies...))
	if r.model != nil {
		model.Mode = r.model.Mode
	}
	r.model, r.Model = model, model
}

func (r *rig) policy(p binder.Policy) {
	p.Pinned = append([]string{"app/load"}, p.Pinned...)
	r.Tools = binder.Tools{Catalog: r.live, Policy: p}
}

func (r *rig) pin(names ...string) { r.policy(binder.Policy{Pinned: ids(names...)}) }

func ids(names ...string) (all []string) {
	for _, name := range names {
		all = append(all, "app/"+name)
	}
	return all
}

// tool returns a tool that records its name, and any arguments, in r.ran.
func (r *rig) tool(name string) catalog.Tool {
	return catalog.Tool{Name: name, Handler: func(_ context.Context, arguments json.RawMessage) (catalog.Result, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.ran = append(r.ran, name+strings.TrimPrefix(string(arguments), "{}"))
		return catalog.TextResult(name + " done"), nil
	}}
}

func toolFunc(name string, fn func(context.Context) (string, error)) catalog.Tool {
	return catalog.Func(name, "", func(ctx context.Context, _ struct{}) (string, error) { return fn(ctx) })
}

func (r *rig) builder(tools ...catalog.Tool) *catalog.Builder {
	type wish struct {
		Bind   []string `json:"bind,omitempty"`
		Unbind []string `json:"unbind,omitempty"`
	}
	b := catalog.NewBuilder().Add("app", catalog.Func("load", "", func(ctx context.Context, w wish) (string, error) {
		if err := binder.Unbind(ctx, ids(w.Unbind...)...); err != nil {
			return "", err
		}
		return "ok", binder.Bind(ctx, ids(w.Bind...)...)
	}))
	for _, tool := range tools {
		b.Add("app", tool)
	}
	return b
}

func (r *rig) stock(tools ...catalog.Tool) { r.replace(r.builder(tools...)) }

func (r *rig) replace(b *catalog.Builder) {
	c, err := b.Build()
	if err != nil {
		r.t.Fatal(err)
	}
	r.live.Replace(c)
}

func load(names ...string) bindertest.Reply {
	return use("load", `{"bind":["`+strings.Join(names, `","`)+`"]}`)
}

func (r *rig) try(text string) error {
	_, err := r.Run(r.t.Context(), &r.conv, text)
	return err
}

func (r *rig) run(text string) {
	r.t.Helper()
	if err := r.try(text); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) resume(decisions ...binder.Decision) error {
	_, err := r.Send(r.t.Context(), &r.conv, binder.Input{Decisions: decisions})
	return err
}

// restart replaces the conversation with one loaded from its saved form.
func (r *rig) restart() { r.conv = roundTrip(r.t, r.conv) }

// roundTrip saves and loads v through a store that reorders keys.
func roundTrip[T any](t testing.TB, v T) (loaded T) {
	t.Helper()
	var generic any
	if err := json.Unmarshal(marshal(t, v), &generic); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(marshal(t, generic), &loaded); err != nil {
		t.Fatal(err)
	}
	return loaded
}

func marshal(t testing.TB, v any) []byte {
	t.Helper()
	data, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// declared returns each request's tools, without "load".
func (r *rig) declared() (all []string) {
	for _, p := range r.model.Prompts() {
		all = append(all, strings.Join(slices.DeleteFunc(p.ToolNames(), func(n string) bool { return n == "load" }), " "))
	}
	return all
}

func (r *rig) lastPrompt() bindertest.Prompt {
	prompts := r.model.Prompts()
	return prompts[len(prompts)-1]
}

// results returns the text of every result in the history.
func (r *rig) results() (texts []string) {
	for _, m := range r.conv.Messages() {
		for _, result := range m.Results {
			texts = append(texts, result.Text())
		}
	}
	return texts
}

func eventsOf[E binder.Event](r *rig) (found []E) {
	for _, event := range r.events {
		if e, ok := event.(E); ok {
			found = append(found, e)
		}
	}
	return found
}

func (r *rig) outcomes() (all []binder.Outcome) {
	for _, e := range eventsOf[binder.CallEvent](r) {
		all = append(all, e.Outcome)
	}
	return all
}

func lacks(t testing.TB, text string, unwanted ...string) {
	t.Helper()
	for _, u := range unwanted {
		if strings.Contains(text, u) {
			t.Errorf("%q is in:\n%s", u, text)
		}
	}
}

var modes = []binder.Mode{binder.ModePositional, binder.ModeDeferred, binder.ModeAppend, binder.ModeDispatch}

func showAll(*catalog.Entry) bool { return true }

func hide(hidden *[]string) func(context.Context) (catalog.Filter, error) {
	return func(context.Context) (catalog.Filter, error) {
		return func(e *catalog.Entry) bool { return !slices.Contains(*hidden, e.Name()) }, nil
	}
}
