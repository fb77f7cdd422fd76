package wiretest_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools"
)

// TestWhichChangesKeepTheCache is the table in docs/providers.md. Each
// conversation opens with the tool a, and has bound b through a result.
func TestWhichChangesKeepTheCache(t *testing.T) {
	remove := func(name string) func(*agent) { return func(a *agent) { a.send(message("-" + name)) } }
	for _, c := range []struct {
		name           string
		before, change func(*agent)
		deferredKeeps  bool
	}{
		{"add by a result", nil, func(a *agent) { a.send(message(), load("c")) }, true},
		{"add from outside", nil, func(a *agent) { a.send(message("+c")) }, false},
		{"update an opening tool", nil, func(a *agent) { a.update("a"); a.send(message()) }, false},
		{"update a later tool", nil, func(a *agent) { a.update("b"); a.send(message()) }, false},
		{"remove an opening tool", nil, remove("a"), true},
		{"remove a later tool", nil, remove("b"), true},
		{"re-add an opening tool", remove("a"), func(a *agent) { a.send(message("+a")) }, true},
		{"re-add from outside", remove("b"), func(a *agent) { a.send(message("+b")) }, true},
		{"re-add by a result", remove("b"), func(a *agent) { a.send(message(), load("b")) }, true},
		{"re-add changed", remove("b"), func(a *agent) { a.update("b"); a.send(message(), load("b")) }, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			each(t, targets, func(t *testing.T, a *agent) {
				a.send(message("+a"), thinking(load("b")))
				if c.before != nil {
					c.before(a)
				}
				from := len(a.bodies())
				a.breaks = nil
				c.change(a)
				a.send(message())

				var want []binder.BreakReason
				if a.mode == binder.ModeAppend || a.mode == binder.ModeDeferred && !c.deferredKeeps {
					want = append(want, binder.BreakTools)
				}
				testkit.Equal(t, a.breaks, want, "cache breaks")
				testkit.Equal(t, a.misses(from), len(want), "misses")
			})
		})
	}
}

func TestRequestAfterDiscoveryRepeatsTheOneBeforeByteForByte(t *testing.T) {
	each(t, []target{responses, claude, deferred, chat.in(binder.ModeDispatch), gemini.in(binder.ModeDispatch)}, func(t *testing.T, a *agent) {
		a.loop.Tools = requesttools.New(&a.live, nil)
		a.send(message(), thinking(bindertest.Use("request_tools", `{"operation":"app/z"}`)), a.use("z", 1))

		testkit.Equal(t, a.ran, []string{"z v1 1"}, "calls")
		testkit.Equal(t, a.misses(0), 0, "misses")
		if bodies := a.bodies(); a.api == "responses" {
			// Not only piece by piece: the whole body, up to the brackets that close it.
			if open := strings.TrimSuffix(bodies[0], "]}"); !strings.HasPrefix(bodies[1], open+",") {
				t.Errorf("the second request does not begin with the first:\n%s\n%s", bodies[0], bodies[1])
			}
		}
	})
}

func TestFirstRequestDeclaresOnlySearchPinsAndTheModesHelper(t *testing.T) {
	each(t, targets, func(t *testing.T, a *agent) {
		a.loop.Tools = requesttools.New(&a.live, &requesttools.Options{Policy: binder.Policy{Pinned: []string{"app/b"}}})
		a.send(message())
		want := []string{"request_tools", "b"}
		if a.mode == binder.ModeDispatch {
			want = append(want, "call_tool")
		}
		testkit.Equal(t, a.last().Prompt.ToolNames(), want, "tools")
	})
}

func TestCacheOutlastsAChangeLongerThanTheLookBack(t *testing.T) {
	each(t, []target{claude}, func(t *testing.T, a *agent) {
		var many []string
		for _, c := range "defghijklmnopqrstuvwxy" {
			a.versions[string(c)] = 1
			many = append(many, "+"+string(c))
		}
		a.publish()
		a.send(message())
		a.send(message(many...), a.use("d", 1))
		testkit.Equal(t, a.misses(0), 0, "misses")
	})
}

func TestConversationsShareTheCacheOfToolsAndSystemText(t *testing.T) {
	each(t, apis, func(t *testing.T, a *agent) {
		a.send(message())
		a.conv = binder.Conversation{}
		in := message()
		in.Parts[0].Text = "Something else."
		if reply := a.send(in); reply.Usage.CacheRead == 0 {
			t.Errorf("usage = %+v, want a cache read", reply.Usage)
		}
	})
}

func TestRegistrationOrderDoesNotChangeRequests(t *testing.T) {
	each(t, targets, func(t *testing.T, a *agent) {
		b := newAgent(t, a.target)
		b.reverse = true
		b.publish()
		b.stream(a.loop.OnText != nil)
		for _, x := range []*agent{a, b} {
			x.loop.Tools = requesttools.New(&x.live, nil)
			x.send(message(), bindertest.Use("request_tools", `{"operation":"app/b; app/z; app/c"}`), x.use("c", 1))
			testkit.Equal(t, x.ran, []string{"c v1 1"}, "calls")
		}
		testkit.Equal(t, b.bodies(), a.bodies(), "requests")
	})
}

func TestNewToolsGoLastWhereTheArrayMustChange(t *testing.T) {
	each(t, []target{chat, responses.in(binder.ModeAppend), claude.in(binder.ModeAppend), deferred, gemini}, func(t *testing.T, a *agent) {
		a.send(message(), load("z"), load("a"))
		all := a.server.Exchanges()
		before, after := split(all[1].Body).tools, split(all[2].Body).tools
		testkit.Equal(t, after[:len(after)-1], before, "the old array")
		testkit.Equal(t, a.last().Prompt.ToolNames(), []string{"load", "z", "a"}, "tools")
	})
}

func TestHistoryStillResolvesAfterAToolLeavesTheCatalog(t *testing.T) {
	each(t, targets, func(t *testing.T, a *agent) {
		a.send(message(), load("a"), a.use("a", 1))
		delete(a.versions, "a")
		a.publish()
		a.send(message(), a.use("a", 2))
		a.conv.Compact(binder.Compaction{Keep: 100})
		a.send(message(), a.use("a", 3))
		testkit.Equal(t, a.ran, []string{"a v1 1"}, "calls")
	})
}

func TestChangeAmidParallelResultsIsSentAfterThemAll(t *testing.T) {
	each(t, targets, func(t *testing.T, a *agent) {
		a.loop.ParallelAll = true
		a.send(message("+a"), calling(load("z").Calls[0], a.call("a", 1), load("b").Calls[0]), a.use("b", 2), a.use("z", 3))
		testkit.Equal(t, a.ran, []string{"a v1 1", "b v1 2", "z v1 3"}, "calls")

		body := string(a.server.Exchanges()[1].Body)
		history := strings.Join(split([]byte(body)).messages, "")
		if change := strings.Index(history, description("z", 1)); change >= 0 && change < strings.LastIndex(history, `"ok"`) {
			t.Errorf("a change comes before the last result:\n%s", body)
		}
	})
}

func TestHistoryRendersWithoutPositionalBlocksInAnotherMode(t *testing.T) {
	each(t, []target{responses, claude}, func(t *testing.T, a *agent) {
		positional := func() bool {
			return slices.ContainsFunc([]string{"additional_tools", "tool_addition", "tool_removal", "tool_reference", "defer_loading", "inline-tools"}, func(s string) bool {
				return strings.Contains(string(a.last().Body)+a.last().Header.Get("Anthropic-Beta"), s)
			})
		}
		a.send(message("+a"), thinking(load("b")), thinking(a.use("b", 1)))
		a.send(message("-a"))
		testkit.Equal(t, positional(), true, "positional blocks at first")

		a.moveTo(a.in(binder.ModeAppend))
		a.send(message(), a.use("b", 2))
		testkit.Equal(t, positional(), false, "positional blocks")
		testkit.Equal(t, a.last().Prompt.ToolNames(), []string{"load", "b"}, "tools")
		testkit.Equal(t, a.breaks, []binder.BreakReason{binder.BreakModel}, "cache breaks")
	})
}

func TestFailedCallKeepsItsNamespaceThroughSaveAndLoad(t *testing.T) {
	each(t, []target{responses}, func(t *testing.T, a *agent) {
		a.send(message("+a"), bindertest.Use("a", `{"n":"not a number"}`), bindertest.Use("a", `{"n":`))
		a.reload()
		a.send(message())
		testkit.Equal(t, gjson.GetBytes(a.last().Body, `input.#(type=="function_call")#.namespace`).Raw, `["a","a"]`, "namespaces")
		testkit.Equal(t, a.ran, nil, "calls")
	})
}
