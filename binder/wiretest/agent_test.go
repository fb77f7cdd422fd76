package wiretest_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/sashabaranov/go-openai"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/anthropicwire"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/binder/openaiwire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit/testserver"
)

const apiKey = "sk-local-only-key"

// A target is one wire in one mode.
type target struct {
	api, model string
	mode       binder.Mode
}

var (
	responses = target{"responses", "gpt-5.6", binder.ModePositional}
	chat      = target{"chat", "gpt-4.1", binder.ModeAppend}
	claude    = target{"anthropic", "claude-opus-5-5", binder.ModePositional}
	deferred  = target{"anthropic", "claude-sonnet-4-5", binder.ModeDeferred}

	apis    = []target{responses, chat, claude, gemini}
	targets = []target{
		responses, responses.in(binder.ModeAppend), responses.in(binder.ModeDispatch),
		chat, chat.in(binder.ModeDispatch),
		claude, deferred, claude.in(binder.ModeAppend), claude.in(binder.ModeDispatch),
		gemini, gemini.in(binder.ModeDispatch),
	}
	// allowing targets declare the whole catalog, and switch tools with allowed_tools.
	allowing = []target{responses.in(binder.ModeAllowed), chat.in(binder.ModeAllowed)}
	// demanding models have rules of their own for what is replayed.
	demanding = []target{
		{"responses", "gpt-5.5", binder.ModePositional},
		{"chat", "deepseek-v4", binder.ModeAppend},
		{"chat", "gemini-3-pro", binder.ModeDispatch},
		{"chat", "mistral-large-latest", binder.ModeAppend},
		{"chat", "openai/gpt-oss-120b", binder.ModeAppend},
		claude.in(binder.ModeDeferred),
		vertex,
	}
)

func (w target) in(mode binder.Mode) target { w.mode = mode; return w }
func (w target) String() string             { return w.api + "-" + string(w.mode) }

// connect returns the model at url, which retries this many times.
func (w target) connect(url string, client openai.HTTPDoer, retries int) binder.Model {
	config := openai.DefaultConfig(apiKey)
	config.BaseURL, config.HTTPClient = url+"/v1", client
	switch w.api {
	case "gemini":
		return w.connectGemini(url, client, retries)
	case "responses":
		return openaiwire.Responses(config, w.model, &openaiwire.ResponsesOptions{Mode: w.mode, MaxRetries: cmp.Or(retries, -1)})
	case "chat":
		return openaiwire.Chat(config, w.model, &openaiwire.ChatOptions{Mode: w.mode, MaxRetries: cmp.Or(retries, -1)})
	}
	sdk := anthropic.NewClient(option.WithoutEnvironmentDefaults(), option.WithAPIKey(apiKey),
		option.WithBaseURL(url), option.WithHTTPClient(client), option.WithMaxRetries(retries))
	return anthropicwire.New(sdk, w.model, &anthropicwire.Options{Mode: w.mode})
}

// each runs test with a new agent on each target, streaming and not.
func each(t *testing.T, targets []target, test func(*testing.T, *agent)) {
	t.Helper()
	for _, w := range targets {
		for _, how := range []string{"whole", "streamed"} {
			t.Run(w.String()+"/"+how, func(t *testing.T) {
				t.Parallel()
				a := newAgent(t, w)
				a.stream(how == "streamed")
				test(t, a)
			})
		}
	}
}

// An agent is an app, its conversation, and the provider that it talks to. Its
// tools are app/a, app/b and so on, which record their calls, and app/load.
type agent struct {
	target
	t      *testing.T
	server *bindertest.Server
	loop   binder.Loop
	conv   binder.Conversation
	live   catalog.Live

	versions map[string]int // of the tools in the catalog
	reverse  bool           // register them in the opposite order
	reloads  bool           // save and load the conversation before each message
	ran      []string       // such as "a v1 7", for the argument 7
	breaks   []binder.BreakReason
	streamed string

	mu     sync.Mutex
	script bindertest.Script
}

func newAgent(t *testing.T, w target) *agent {
	a := &agent{t: t, versions: map[string]int{"a": 1, "b": 1, "c": 1, "z": 1}}
	a.server = testserver.Start(t, func(p bindertest.Prompt) bindertest.Reply {
		a.mu.Lock()
		defer a.mu.Unlock()
		return a.script(p)
	}, nil)
	a.loop = binder.Loop{System: "Be brief.", NoRecovery: true, OnEvent: func(_ context.Context, e binder.Event) {
		if e, ok := e.(binder.CacheBreakEvent); ok {
			a.breaks = append(a.breaks, e.Reason)
		}
	}}
	a.moveTo(w)
	a.publish()
	a.pin("app/load")
	return a
}

func (a *agent) moveTo(w target) {
	a.target, a.loop.Model = w, w.connect(a.server.URL, http.DefaultClient, 0)
}

func (a *agent) pin(ids ...string) {
	a.loop.Tools = binder.Tools{Catalog: &a.live, Policy: binder.Policy{Pinned: ids}}
}

func (a *agent) stream(on bool) {
	if a.loop.OnText = nil; on {
		a.loop.OnText = func(_ context.Context, text string) { a.streamed += text }
	}
}

const searchOnlyTag = "search-only-tag"

func description(name string, version int) string { return fmt.Sprintf("Does %s, v%d.", name, version) }

// publish replaces the catalog with the tools in a.versions, and extra.
func (a *agent) publish(extra ...catalog.Tool) {
	tools := append([]catalog.Tool{{Name: "load", Handler: runLoad}}, extra...)
	for _, name := range slices.Sorted(maps.Keys(a.versions)) {
		version := a.versions[name]
		tools = append(tools, catalog.Tool{
			Name: name, Description: description(name, version),
			Schema: json.RawMessage(`{"type":"object","properties":{"n":{"type":"integer"}}}`),
			Handler: func(_ context.Context, arguments json.RawMessage) (catalog.Result, error) {
				var in struct{ N int }
				err := json.Unmarshal(arguments, &in)
				a.ran = append(a.ran, fmt.Sprintf("%s v%d %d", name, version, in.N))
				return catalog.TextResult("done"), err
			},
		})
	}
	if a.reverse {
		slices.Reverse(tools)
	}
	b := catalog.NewBuilder()
	for _, tool := range tools {
		b.Add("app", tool, searchOnlyTag)
	}
	cat, err := b.Build()
	if err != nil {
		a.t.Fatal(err)
	}
	a.live.Replace(cat)
}

func (a *agent) update(name string) {
	a.versions[name]++
	a.publish()
}

func runLoad(ctx context.Context, arguments json.RawMessage) (catalog.Result, error) {
	var in struct{ Add, Drop string }
	err := json.Unmarshal(arguments, &in)
	if err == nil && in.Add != "" {
		err = binder.Bind(ctx, "app/"+in.Add)
	}
	if err == nil && in.Drop != "" {
		err = binder.Unbind(ctx, "app/"+in.Drop)
	}
	return catalog.TextResult("ok"), err
}

// load is a reply that has the tool app/load bind another.
func load(name string) bindertest.Reply { return bindertest.Use("load", `{"add":"`+name+`"}`) }

// call calls a tool as a model would in a's mode.
func (a *agent) call(name string, n int) bindertest.Call {
	c := bindertest.Call{Name: name, Arguments: fmt.Sprintf(`{"n":%d}`, n)}
	if a.mode == binder.ModeDispatch {
		c.Name, c.Arguments = "call_tool", fmt.Sprintf(`{"name":%q,"arguments":%s}`, name, c.Arguments)
	}
	return c
}

func (a *agent) use(name string, n int) bindertest.Reply { return calling(a.call(name, n)) }

func calling(calls ...bindertest.Call) bindertest.Reply { return bindertest.Reply{Calls: calls} }

func thinking(r bindertest.Reply) bindertest.Reply { r.Think = true; return r }

// message returns a message that comes with changes such as "+a" and "-b".
func message(changes ...string) binder.Input {
	in := binder.Input{Parts: []catalog.Part{catalog.Text("Go.")}}
	for _, c := range changes {
		if id := "app/" + c[1:]; c[0] == '+' {
			in.Bind = append(in.Bind, id)
		} else {
			in.Unbind = append(in.Unbind, id)
		}
	}
	return in
}

func (a *agent) play(script bindertest.Script, in binder.Input) (binder.Reply, error) {
	a.t.Helper()
	a.mu.Lock()
	a.script = script
	a.mu.Unlock()
	if a.reloads {
		a.reload()
	}
	return a.loop.Send(a.t.Context(), &a.conv, in)
}

// try sends in. The model gives the replies, and then says "OK."
func (a *agent) try(in binder.Input, replies ...bindertest.Reply) (binder.Reply, error) {
	a.t.Helper()
	return a.play(bindertest.Replies(append(replies, bindertest.Say("OK."))...), in)
}

// send is try for a run that must succeed.
func (a *agent) send(in binder.Input, replies ...bindertest.Reply) binder.Reply {
	a.t.Helper()
	reply, err := a.try(in, replies...)
	if err != nil {
		a.t.Fatalf("%v\nlast request: %s", err, a.last().Body)
	}
	return reply
}

func (a *agent) reload() {
	a.t.Helper()
	a.conv = reloaded(a.t, a.conv)
}

func reloaded(t *testing.T, conv binder.Conversation) (loaded binder.Conversation) {
	t.Helper()
	data, err := json.Marshal(conv)
	if err == nil {
		err = json.Unmarshal(data, &loaded)
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, data)
	}
	return loaded
}

func (a *agent) last() (x bindertest.Exchange) {
	if all := a.server.Exchanges(); len(all) > 0 {
		x = all[len(all)-1]
	}
	return x
}

func (a *agent) bodies() []string {
	var bodies []string
	for _, x := range a.server.Exchanges() {
		bodies = append(bodies, string(x.Body))
	}
	return bodies
}
