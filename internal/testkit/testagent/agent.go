// Package testagent is the agent that the tests of package binder drive, with and without an SDK.
package testagent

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

// An Agent is a loop on a scripted model. Its tools have the source "app", and
// the pinned tool "load" binds and unbinds them.
type Agent struct {
	binder.Loop
	T        testing.TB
	Scripted *bindertest.Model
	Live     *catalog.Live
	Conv     binder.Conversation

	mu     sync.Mutex
	Ran    []string
	Events []binder.Event
}

// New returns an agent with the tools a to d, and two that need approval, risky and grave.
func New(t testing.TB, replies ...bindertest.Reply) *Agent {
	a := &Agent{T: t, Live: new(catalog.Live)}
	a.Script(replies...)
	a.OnEvent = func(_ context.Context, e binder.Event) { a.Events = append(a.Events, e) }
	a.SetPolicy(binder.Policy{})
	a.Stock(a.Tool("a"), a.Tool("b"), a.Tool("c"), a.Tool("d"), a.Tool("risky").WithApproval(), a.Tool("grave").WithApproval())
	return a
}

// Script gives the agent a new model, which makes these replies.
func (a *Agent) Script(replies ...bindertest.Reply) {
	model := bindertest.NewModel(bindertest.Replies(replies...))
	if a.Scripted != nil {
		model.Mode = a.Scripted.Mode
	}
	a.Scripted, a.Model = model, model
}

// SetPolicy sets the policy, and pins "load" as well.
func (a *Agent) SetPolicy(p binder.Policy) {
	p.Pinned = append([]string{"app/load"}, p.Pinned...)
	a.Tools = binder.Tools{Catalog: a.Live, Policy: p}
}

// Pin pins these tools, in place of any others.
func (a *Agent) Pin(names ...string) { a.SetPolicy(binder.Policy{Pinned: IDs(names...)}) }

// IDs returns the IDs of the agent's tools with these names.
func IDs(names ...string) (all []string) {
	for _, name := range names {
		all = append(all, "app/"+name)
	}
	return all
}

// Tool returns a tool that records its name, and any arguments, in a.Ran.
func (a *Agent) Tool(name string) catalog.Tool {
	return catalog.Tool{Name: name, Handler: func(_ context.Context, arguments json.RawMessage) (catalog.Result, error) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.Ran = append(a.Ran, name+strings.TrimPrefix(string(arguments), "{}"))
		return catalog.TextResult(name + " done"), nil
	}}
}

// ToolFunc returns a tool without arguments.
func ToolFunc(name string, fn func(context.Context) (string, error)) catalog.Tool {
	return catalog.Func(name, "", func(ctx context.Context, _ struct{}) (string, error) { return fn(ctx) })
}

// Builder returns a builder with "load" and these tools.
func (a *Agent) Builder(tools ...catalog.Tool) *catalog.Builder {
	type wish struct {
		Bind   []string `json:"bind,omitempty"`
		Unbind []string `json:"unbind,omitempty"`
	}
	b := catalog.NewBuilder().Add("app", catalog.Func("load", "", func(ctx context.Context, w wish) (string, error) {
		if err := binder.Unbind(ctx, IDs(w.Unbind...)...); err != nil {
			return "", err
		}
		return "ok", binder.Bind(ctx, IDs(w.Bind...)...)
	}))
	for _, tool := range tools {
		b.Add("app", tool)
	}
	return b
}

// Stock makes "load" and these tools the catalog.
func (a *Agent) Stock(tools ...catalog.Tool) { a.Replace(a.Builder(tools...)) }

// Replace makes b's catalog the agent's.
func (a *Agent) Replace(b *catalog.Builder) {
	c, err := b.Build()
	if err != nil {
		a.T.Fatal(err)
	}
	a.Live.Replace(c)
}

// UseAll returns one reply that calls each tool without arguments.
func UseAll(names ...string) (r bindertest.Reply) {
	for _, name := range names {
		r.Calls = append(r.Calls, bindertest.Call{Name: name, Arguments: "{}"})
	}
	return r
}

// Load returns a reply that binds these tools.
func Load(names ...string) bindertest.Reply {
	return bindertest.Use("load", `{"bind":["`+strings.Join(names, `","`)+`"]}`)
}

// Try sends the user's text.
func (a *Agent) Try(text string) error {
	_, err := a.Run(a.T.Context(), &a.Conv, text)
	return err
}

// Tell sends the user's text, and stops the test if that fails.
func (a *Agent) Tell(text string) {
	a.T.Helper()
	if err := a.Try(text); err != nil {
		a.T.Fatal(err)
	}
}

// Resume goes on with the conversation.
func (a *Agent) Resume(decisions ...binder.Decision) error {
	_, err := a.Send(a.T.Context(), &a.Conv, binder.Input{Decisions: decisions})
	return err
}

// Restart replaces the conversation with one loaded from its saved form.
func (a *Agent) Restart() { a.Conv = RoundTrip(a.T, a.Conv) }

// Declared returns each request's tools, without "load".
func (a *Agent) Declared() (all []string) {
	for _, p := range a.Scripted.Prompts() {
		all = append(all, strings.Join(slices.DeleteFunc(p.ToolNames(), func(n string) bool { return n == "load" }), " "))
	}
	return all
}

// LastPrompt returns the last request that the model got.
func (a *Agent) LastPrompt() bindertest.Prompt {
	prompts := a.Scripted.Prompts()
	return prompts[len(prompts)-1]
}

// Results returns the text of every result in the history.
func (a *Agent) Results() (texts []string) {
	for _, m := range a.Conv.Messages() {
		for _, result := range m.Results {
			texts = append(texts, result.Text())
		}
	}
	return texts
}

// EventsOf returns the events of one type.
func EventsOf[E binder.Event](a *Agent) (found []E) {
	for _, event := range a.Events {
		if e, ok := event.(E); ok {
			found = append(found, e)
		}
	}
	return found
}

// Outcomes returns how each call ended.
func (a *Agent) Outcomes() (all []binder.Outcome) {
	for _, e := range EventsOf[binder.CallEvent](a) {
		all = append(all, e.Outcome)
	}
	return all
}

// Hide returns a Policy.Visible that hides the tools with the names that hidden has at the time.
func Hide(hidden *[]string) func(context.Context) (catalog.Filter, error) {
	return func(context.Context) (catalog.Filter, error) {
		return func(e *catalog.Entry) bool { return !slices.Contains(*hidden, e.Name()) }, nil
	}
}

// Recoveries returns the recovery events, without their errors.
func (a *Agent) Recoveries() []binder.RecoveryEvent {
	events := EventsOf[binder.RecoveryEvent](a)
	for i := range events {
		events[i].Err = nil
	}
	return events
}

// PNG is the smallest image that passes for one.
var PNG = catalog.Image("image/png", []byte("\x89PNG\r\n\x1a\n"))
