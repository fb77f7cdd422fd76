package openaiwire_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/sashabaranov/go-openai"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit/canned"
)

// Last replies, whole. A request for a stream takes them too.
const (
	chatDone      = `{"choices":[{"message":{"role":"assistant","content":"Done."},"finish_reason":"stop"}]}`
	responsesDone = `{"status":"completed","output":[{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Done."}]}]}`
)

func cannedConfig(client *canned.Client) openai.ClientConfig {
	config := openai.DefaultConfig("key")
	config.BaseURL, config.HTTPClient = canned.URL, client
	return config
}

// A probe is a conversation with the tools f and g, which record their calls and return nothing.
type probe struct {
	loop     binder.Loop
	conv     binder.Conversation
	calls    []string
	streamed string
}

// probeSchema has what a trip through a map would spoil: key order and a large integer.
const probeSchema = `{"type":"object","properties":{"z":{"type":"integer","maximum":9007199254740993},"a":{"type":"string"}}}`

func newProbe(t *testing.T, model binder.Model, stream bool) *probe {
	t.Helper()
	p := new(probe)
	tool := func(name string) catalog.Tool {
		return catalog.Tool{Name: name, Handler: func(_ context.Context, arguments json.RawMessage) (catalog.Result, error) {
			p.calls = append(p.calls, name+string(arguments))
			return catalog.Result{}, nil
		}}
	}
	f, g := tool("f"), tool("g")
	f.Schema, g.Strict = json.RawMessage(probeSchema), true
	cat, err := catalog.NewBuilder().Add("app", f).Add("app", g).Build()
	if err != nil {
		t.Fatal(err)
	}
	p.loop = binder.Loop{Model: model, Tools: binder.Tools{Catalog: cat, All: true}, NoRecovery: true}
	if stream {
		p.loop.OnText = func(_ context.Context, text string) { p.streamed += text }
	}
	return p
}

func (p *probe) run(t *testing.T) binder.Reply {
	t.Helper()
	reply, err := p.loop.Run(t.Context(), &p.conv, "Go.")
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// wantSent checks the JSON at gjson paths of the last request; "" means absent.
func wantSent(t *testing.T, client *canned.Client, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	for path := range want {
		got[path] = client.Sent(path)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("request (-want +got):\n%s\n%s", diff, client.Sent("@this"))
	}
}

func (p *probe) wantCalls(t *testing.T, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, p.calls); diff != "" {
		t.Errorf("calls (-want +got):\n%s", diff)
	}
}

// wantRefused checks that a model's settings are reported, in words that include want, before any request.
func wantRefused(t *testing.T, want string, model func(openai.ClientConfig) binder.Model) {
	t.Helper()
	client := canned.New("{}")
	m := model(cannedConfig(client))
	_, wireErr := m.Wire()
	_, generateErr := m.Generate(t.Context(), new(binder.Request))
	for _, err := range []error{wireErr, generateErr} {
		if err == nil || !strings.Contains(err.Error(), want) || len(client.Requests) > 0 {
			t.Errorf("error = %v after %d requests, want one about %q and none", err, len(client.Requests), want)
		}
	}
}
