package suite_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testserver"
)

func TestCacheFollowsThePrefix(t *testing.T) {
	const all, part, none = "all", "part", "none"
	a, ab := tool("a"), list(tool("a"), deferred("b"))
	cached := func(tools string, messages ...string) request { return claude(tools, messages...).plus(marker) }
	call := from("assistant", toolUse("c1"))
	result := func(id string) string { return toolResult(id, text("done")) }
	escaped := func(r request, bracket string) request {
		return r.set(`{"type":"object"}`, `{"type":"object","title":"`+bracket+`"}`)
	}
	for _, c := range []struct {
		name          string
		first, second request
		want          string
	}{
		{"Responses addition", responses(function("a"), user), responses(function("a"), user, assistant, additional(function("b"))), all},
		{"Responses edited tools", responses(function("a"), user), responses(list(function("a"), function("b")), user), none},
		{"Responses edited item", responses("", user, additional(function("a"))), responses("", user, additional(function("b"))), part},
		{"Responses effort", responses("", user), responses("", user).plus(`"reasoning":{"effort":"low"}`), none},
		{"Responses instructions", responses(function("a"), user), responses(function("a"), user).plus(`"instructions":"Hi."`), part},
		{"another model", responses("", user), responses("", user).model("gpt-5.5"), none},
		{"another wire", responses("", user), chat("", user).model("gpt-5.6"), none},
		{"Chat turn", chat(chatTool("a"), user), chat(chatTool("a"), user, chatCalls("c1"), chatResult("c1")), all},
		{"Chat appended tool", chat(chatTool("a"), user), chat(list(chatTool("a"), chatTool("b")), user), none},
		{"JSON escapes", escaped(chat(chatTool("a"), user), "<"), escaped(chat(chatTool("a"), user), `\u003c`), all},
		{"order of schema keys", escaped(chat(chatTool("a"), user), "x"), chat(chatTool("a"), user).set(`{"type":"object"}`, `{"title":"x","type":"object"}`), none},
		{"Anthropic without markers", claude(a, user), claude(a, user), none},
		{"Anthropic without a second marker", cached(a, user), claude(a, user), none},
		{"Anthropic inline", cached(a, user), cached(a, user, from("system", define("b"), change("removal", "a"))), all},
		{"Anthropic inline without tools", cached("", user), cached("", user, from("system", define("b"))), none},
		{"Anthropic moved marker", claude(a, from("user", marked(text("Hello there.")))), cached(a, user, assistant, user), all},
		{"Anthropic appended deferred tool", cached(ab, user), cached(list(ab, deferred("c")), user, call, from("user", toolResult("c1", reference("c")))), all},
		{"Anthropic first deferred tool", cached(a, user), cached(ab, user), none},
		{"Anthropic entry only at a breakpoint", cached(a, user), cached(a, from("user", text("Other."))), none},
		{"Anthropic marker on tools", cached(marked(a), user), cached(marked(a), from("user", text("Other."))), part},
		{"Anthropic tool choice", cached(marked(a), user), cached(marked(a), user).plus(`"tool_choice":{"type":"any"}`), part},
		{"Anthropic 19 blocks on", cached(a, user), cached(a, user, from("user", repeat(19, text))), all},
		{"Anthropic 20 blocks on", cached(a, user), cached(a, user, from("user", repeat(20, text))), none},
		{"Anthropic runs of calls", cached(a, user), cached(a, user, from("assistant", repeat(30, toolUse)), from("user", repeat(30, result))), all},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := testserver.Start(t, sayOK, nil)
			first, _ := accept(t, s, c.first)
			second, _ := accept(t, s, c.second)
			got := part
			switch second.Usage.CacheRead {
			case 0:
				got = none
			case first.Usage.Input:
				got = all
			}
			testkit.Equal(t, first.Usage.CacheRead, 0, "cached in the first request")
			testkit.Equal(t, got, c.want, "cached of the first request")
		})
	}
}

func countWords(s string) int { return len(strings.Fields(s)) }

func TestUsageFollowsEachProvidersConvention(t *testing.T) {
	for _, c := range []struct {
		first        request
		fields, want string
		written      int
	}{
		{responses("", user), "input_tokens,input_tokens_details.cached_tokens,input_tokens_details.cache_write_tokens,output_tokens", "[7,2,5,1]", 5},
		{chat("", user), "prompt_tokens,prompt_tokens_details.cached_tokens,prompt_tokens_details.cache_write_tokens,completion_tokens", "[7,2,0,1]", 0},
		{claude("", user).plus(marker), "input_tokens,cache_read_input_tokens,cache_creation_input_tokens,output_tokens", "[0,2,5,1]", 5},
	} {
		s := testserver.Start(t, sayOK, &bindertest.ServerOptions{CountTokens: countWords})
		accept(t, s, c.first)
		x, body := accept(t, s, c.first.set(user, list(user, assistant, user)))
		testkit.Equal(t, body.Get("usage.["+c.fields+"]").Raw, c.want, c.first.path)
		testkit.Equal(t, []int{x.Usage.Input, x.Usage.CacheRead, x.Usage.CacheWrite, x.Usage.Output}, []int{7, 2, c.written, 1}, "exchange")
	}
}

func TestShortPrefixIsNotCached(t *testing.T) {
	s := testserver.Start(t, sayOK, &bindertest.ServerOptions{CountTokens: countWords, MinCacheTokens: 3})
	var got [][2]int
	for _, messages := range []string{user, list(user, assistant, user), list(user, assistant, user)} {
		x, _ := accept(t, s, claude("", messages).plus(marker))
		got = append(got, [2]int{x.Usage.CacheRead, x.Usage.CacheWrite})
	}
	testkit.Equal(t, got, [][2]int{{0, 0}, {0, 7}, {7, 0}}, "cached and written")
}

func TestDeferredToolIsBilledWhereItIsReferenced(t *testing.T) {
	s := testserver.Start(t, sayOK, nil)
	cost := func(tools string, parts ...string) int {
		x, _ := accept(t, s, claude(tools, user, from("assistant", toolUse("c1")), from("user", toolResult("c1", parts...))))
		return x.Usage.Input
	}
	both := list(tool("a"), deferred("b"))
	testkit.Equal(t, cost(both), cost(tool("a")), "unreferenced")
	testkit.Equal(t, cost(both, reference("b")), cost(tool("a"))+cost(tool("b"))-cost(""), "referenced")
}

func TestFailedRequestIsNotCached(t *testing.T) {
	for _, fault := range []bindertest.Fault{bindertest.FaultServerError, bindertest.FaultMalformed} {
		s := testserver.Start(t, bindertest.Replies(bindertest.Reply{Fault: fault}, bindertest.Say("OK.")), nil)
		post(t, s, chat("", user))
		x, _ := accept(t, s, chat("", user))
		testkit.Equal(t, x.Usage.CacheRead, 0, string(fault))
	}
}

func BenchmarkServer(b *testing.B) {
	for _, turns := range []int{10, 100, 1000, 10000} {
		history := repeat(turns, func(id string) string {
			return list(from("system", define(id)), from("assistant", toolUse(id)), from("user", toolResult(id, text("done"))))
		})
		r := claude(tool("a"), user, history).plus(marker)
		b.Run(fmt.Sprint(turns, " turns"), func(b *testing.B) {
			s := bindertest.NewServer(sayOK, nil)
			defer s.Close()
			b.SetBytes(int64(len(r.body)))
			for b.Loop() {
				accept(b, s, r)
			}
		})
	}
}
