package transport_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools/transport"
)

// randomModel searches, calls tools that it has and that it only guesses at, and answers, often with signed thinking.
func randomModel(seed uint64, all []tool) bindertest.Script {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(seed, 1))
	return func(p bindertest.Prompt) bindertest.Reply {
		mu.Lock()
		defer mu.Unlock()
		reply := bindertest.Reply{Text: "Well.", Think: random.IntN(3) > 0}
		for range random.IntN(3) {
			wanted := all[random.IntN(len(all))]
			call := bindertest.Call{Name: "request_tools", Arguments: operation(plain.Cut(wanted.description, 34))}
			switch choice := random.IntN(6); {
			case choice == 0:
				call = bindertest.Call{Name: wanted.name, Arguments: "{}"}
			case choice < 3 && len(p.Tools) > 0:
				call = bindertest.Call{Name: p.Tools[random.IntN(len(p.Tools))].Name, Arguments: "{}"}
			}
			reply.Calls = append(reply.Calls, call)
		}
		return reply
	}
}

// The provider is strict, so each step also shows that its request was valid.
func TestTheOutputDependsOnlyOnTheInputAndStaysValid(t *testing.T) {
	all := manyTools(60)
	eachSetup(t, func(t *testing.T, s setup) {
		for seed := range uint64(3) {
			random := rand.New(rand.NewPCG(seed, 0))
			opts := transport.Options{Mode: s.mode, Pinned: []string{refund.name}[:seed%2]}
			a := newApp(t, s.dialect, opts, randomModel(seed, all))
			a.tools = slices.Clone(all[:50])
			var turns []int // where each of the user's messages is in the history
			answering, guessed, disturbed := false, false, true
			for step := range 20 {
				if !answering {
					turns = append(turns, len(a.history))
					a.history = append(a.history, a.says([]string{"Hello.", all[random.IntN(len(all))].description}[random.IntN(2)]))
				}
				forced := a.settings != ""
				a.settings = ""
				switch i := random.IntN(len(a.tools)); random.IntN(16) {
				case 0: // The app adds a tool.
					a.tools, disturbed = append(a.tools, tool{name: fmt.Sprint("new", step, "__list_invoice"), description: all[2].description}), true
				case 1: // It removes some.
					a.tools, disturbed = slices.Delete(a.tools, i, min(i+3, len(a.tools))), true
				case 2: // It redefines one.
					a.tools[i].description, disturbed = a.tools[i].description+" Mind the limit.", true
				case 3: // It trims the history.
					from := turns[random.IntN(len(turns))]
					a.history, turns, disturbed = a.history[from:], []int{0}, true
				case 4: // It forces a tool.
					a.settings, disturbed = fmt.Sprintf(s.force, plain.JSON(a.tools[i].name)), true
				case 5: // It retries.
					a.send(a.pending())
				case 6: // It restarts.
					a.transport = transport.New(&opts)
				case 7: // It lists its tools in another order.
					random.Shuffle(len(a.tools), func(i, j int) { a.tools[i], a.tools[j] = a.tools[j], a.tools[i] })
				}

				// The deferred mode can declare a tool that the model has guessed at only up front.
				disturbed = disturbed || s.mode == binder.ModeDeferred && guessed
				fresh := testkit.Must(outgoing(transport.New(&opts), post(t, nowhere+s.path, a.pending())))
				before := len(a.history)
				answering = a.step()
				guessed = slices.ContainsFunc(a.tools, func(t tool) bool {
					return strings.Contains(strings.Join(a.history[before:], ""), plain.JSON(t.name)) && !slices.Contains(a.last().Prompt.ToolNames(), t.name)
				})
				testkit.Equal(t, fresh, string(a.last().Body), fmt.Sprintf("seed %d, step %d: the request of a new transport", seed, step))
				if exchanges := a.server.Exchanges(); !disturbed && !forced && s.mode != binder.ModeAppend {
					keepsCache(t, exchanges[len(exchanges)-2:])
				}
				if disturbed = false; t.Failed() {
					t.Fatalf("seed %d, step %d:\n%s", seed, step, a.last().Body)
				}
			}
		}
	})
}

// FuzzRequest gives every request reader any tools, history and settings. The transport must never fail. What it
// rewrites must be JSON, and anything else must go out as it came, but for the answers to searches.
func FuzzRequest(f *testing.F) {
	dialects := []dialect{chat, responses, anthropic, gemini}
	for i, d := range dialects {
		history := slices.Concat([]string{d.says("Refund an order.")}, d.called("c1", "request_tools", operation("weather"), "?"), d.called("c2", weather.name, "{}", "Rain."))
		for mode := range uint8(2) {
			f.Add(uint8(i)+4*mode, d.toolJSON(weather)+","+d.toolJSON(refund), strings.Join(history, ","), fmt.Sprintf(d.force, plain.JSON(refund.name)))
		}
	}
	var rewritten bool
	note := func(_ context.Context, e binder.Event) {
		if _, ok := e.(transport.RewriteEvent); ok {
			rewritten = true
		}
	}
	transports := map[binder.Mode]*transport.Transport{}
	for _, mode := range []binder.Mode{"", binder.ModeAllowed, binder.ModePositional, binder.ModeDeferred} {
		transports[mode] = transport.New(&transport.Options{Mode: mode, OnEvent: note})
	}
	f.Fuzz(func(t *testing.T, kind uint8, tools, history, settings string) {
		d, mode := dialects[kind%4], binder.Mode("")
		if kind&4 != 0 {
			mode = []binder.Mode{binder.ModeAllowed, binder.ModePositional, binder.ModeDeferred, ""}[kind%4]
		}
		body := fmt.Sprintf(d.body, tools, history, settings)
		rewritten = false
		sent := testkit.Must(outgoing(transports[mode], post(t, nowhere+d.path, body)))
		mayChange := rewritten || strings.Contains(body, "request_tools")
		if sent != body && (!mayChange || json.Valid([]byte(body)) != json.Valid([]byte(sent))) || rewritten && !json.Valid([]byte(sent)) {
			t.Fatalf("%s\nwent out as\n%s", body, sent)
		}
		testkit.Equal(t, testkit.Must(outgoing(transports[mode], post(t, nowhere+d.path, body))), sent, "a retry")
	})
}
