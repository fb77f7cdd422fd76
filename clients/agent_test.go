package clients

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testserver"
)

// Every client is given the same task. No tool matches the question's words, so the model has to search.
const (
	question     = "I want my money back for number 7."
	wantedTool   = "shop__refund_order"
	wantedResult = "refunded"
	finalAnswer  = "You have been refunded."
	toolSchema   = `{"type":"object","properties":{"id":{"type":"string","description":"Which one."}},"required":["id"]}`
	apiKey       = "not-a-key"
)

// appTools returns the 201 tools of the app.
func appTools() []catalog.Definition {
	var tools []catalog.Definition
	for _, site := range []string{"north", "south", "east", "west"} {
		for _, noun := range []string{"invoice", "ticket", "contact", "meeting", "server", "playlist", "recipe", "parcel", "survey", "lesson"} {
			for _, verb := range []string{"list", "create", "delete", "update", "archive"} {
				tools = append(tools, catalog.Definition{
					Name: site + "__" + verb + "_" + noun, Description: fmt.Sprintf("Use this to %s one %s.", verb, noun), Schema: toolSchema,
				})
			}
		}
	}
	return append(tools, catalog.Definition{Name: wantedTool, Description: "Refund an order.", Schema: toolSchema})
}

// model calls the wanted tool if it has it, searches if it has not, and answers once it has read the tool's result.
func model(p bindertest.Prompt) bindertest.Reply {
	reply := bindertest.Use("request_tools", `{"operation":"refund an order"}`)
	if slices.Contains(p.ToolNames(), wantedTool) {
		reply = bindertest.Use(wantedTool, `{"id":"7"}`)
	}
	for _, m := range p.Messages {
		for _, r := range m.Results {
			if r.Name == wantedTool && strings.Contains(r.Text, wantedResult) {
				reply = bindertest.Say(finalAnswer)
			}
		}
	}
	if len(p.Messages) > 12 {
		reply = bindertest.Say("I give up.")
	}
	reply.Think = true
	return reply
}

// An app is what a client is given: where the provider is, the tools, and a record of what it does with them.
type app struct {
	*testing.T
	url    string
	stream bool
	tools  []catalog.Definition

	mu  sync.Mutex
	log []string
}

func (a *app) record(what, tool string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if tool != "request_tools" {
		a.log = append(a.log, what+" "+tool)
	}
}

// hook is what a client's own hook or approval calls.
func (a *app) hook(tool string) { a.record("hook", tool) }

// run is every tool's handler.
func (a *app) run(tool string) string {
	a.record("run", tool)
	return wantedResult
}

// dispatch answers a call as a loop that is written by hand does.
func (a *app) dispatch(tool string) string {
	if !slices.ContainsFunc(a.tools, func(d catalog.Definition) bool { return d.Name == tool }) {
		return "unknown tool"
	}
	a.hook(tool)
	return a.run(tool)
}

func (a *app) check(err error) {
	a.Helper()
	if err != nil {
		a.Fatal(err)
	}
}

func (a *app) decode(text string, into any) {
	a.Helper()
	a.check(json.Unmarshal([]byte(text), into))
}

func (a *app) schemaOf(d catalog.Definition) (schema map[string]any) {
	a.decode(d.Schema, &schema)
	return schema
}

// These say whether the mode of a proof keeps the prompt cache when a search adds a tool.
const (
	keepsCache = true
	appends    = false
)

// prove runs an agent, streaming and not, and checks what it did and what the provider saw.
func prove(t *testing.T, cacheKept bool, agent func(*app) (answer string)) {
	t.Helper()
	for name, stream := range map[string]bool{"whole": false, "streamed": true} {
		t.Run(name, func(t *testing.T) {
			server := testserver.Start(t, model, nil)
			a := &app{T: t, url: server.URL, stream: stream, tools: appTools()}
			testkit.Equal(t, agent(a), finalAnswer, "the answer")
			testkit.Equal(t, a.log, []string{"hook " + wantedTool, "run " + wantedTool}, "what the app did")

			exchanges := server.Exchanges()
			var offered [][]string
			for i, e := range exchanges {
				offered = append(offered, e.Prompt.ToolNames())
				testkit.Equal(t, e.Rejection, "", "the provider's objection")
				testkit.Equal(t, asksForStream(e), stream, "the request asks for a stream")
				// In the append mode, only the request that gains the tool loses the cache.
				if i > 1 || i == 1 && cacheKept {
					testkit.Equal(t, e.Usage.CacheRead, exchanges[i-1].Usage.Input, fmt.Sprint("tokens that request ", i, " read from the cache"))
				}
			}
			testkit.Equal(t, offered, [][]string{{"request_tools"}, {"request_tools", wantedTool}, {"request_tools", wantedTool}},
				"the tools of each request")
		})
	}
}

func asksForStream(e bindertest.Exchange) bool {
	var body struct{ Stream bool }
	return json.Unmarshal(e.Body, &body) == nil && body.Stream || strings.Contains(e.Path, ":stream")
}
