package wiretest_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit/canned"
)

func FuzzResponsesBody(f *testing.F)   { fuzz(f, responses, false) }
func FuzzResponsesStream(f *testing.F) { fuzz(f, responses, true) }
func FuzzChatBody(f *testing.F)        { fuzz(f, chat, false) }
func FuzzChatStream(f *testing.F)      { fuzz(f, chat, true) }
func FuzzAnthropicBody(f *testing.F)   { fuzz(f, claude, false) }
func FuzzAnthropicStream(f *testing.F) { fuzz(f, claude, true) }

// fuzz answers a message with any bytes. That must end in a reply or a typed
// error. The conversation must then save and load, and its next request must be
// JSON in which each call has its result, on this wire and on the others.
func fuzz(f *testing.F, w target, stream bool) {
	seed(f, w, stream)
	f.Add(`{"choices":[{"message":{"content":"Hi.","tool_calls":null,"tool_calls":[{"id":"unanswered"}]}}]}`)
	f.Add(`{"output":[{"type":null,"type":"function_call","call_id":"c","name":"a"}]}`)
	cat, err := catalog.NewBuilder().Add("app", catalog.Func("a", "", func(context.Context, map[string]any) (string, error) { return "done", nil })).Build()
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, body string) {
		loop := binder.Loop{Model: w.connect(canned.URL, canned.New(body), 0), Tools: binder.Tools{Catalog: cat, All: true}, MaxSteps: 1}
		if stream {
			loop.OnText = func(context.Context, string) {}
		}
		var conv binder.Conversation
		_, err := loop.Run(t.Context(), &conv, "Go.")
		if _, typed := errors.AsType[*binder.ModelError](err); err != nil && !typed && !errors.Is(err, binder.ErrStepLimit) {
			t.Fatalf("untyped error: %v", err)
		}
		if conv = reloaded(t, conv); len(conv.Messages()) == 0 {
			return
		}
		var calls int
		for _, m := range conv.Messages() {
			calls += len(m.Calls)
		}
		for _, next := range apis {
			client := canned.New("")
			loop.Model = next.connect(canned.URL, client, 0)
			_, err := loop.Run(t.Context(), &conv, "More.")
			wantFault(t, err, binder.FaultMalformed)
			request := client.Requests[0].Body
			asked, answered := request.Get(pairing[next.api][0]), request.Get(pairing[next.api][1])
			if !json.Valid([]byte(request.Raw)) || len(asked.Array()) != calls || !sameStrings(asked, answered) {
				t.Fatalf("the next request is broken; it should have %d calls: %s", calls, request.Raw)
			}
		}
	})
}

// pairing has the paths of the IDs of calls, and of results.
var pairing = map[string][2]string{
	"responses": {`input.#(type=="function_call")#.call_id`, `input.#(type=="function_call_output")#.call_id`},
	"chat":      {`messages.#.tool_calls.#.id|@flatten`, `messages.#(role=="tool")#.tool_call_id`},
	"anthropic": {`messages.#.content.#(type=="tool_use")#.id|@flatten`, `messages.#.content.#(type=="tool_result")#.tool_use_id|@flatten`},
	"gemini":    {`contents.#.parts.#.functionCall.id|@flatten`, `contents.#.parts.#.functionResponse.id|@flatten`},
}

func sameStrings(a, b gjson.Result) bool {
	x, _ := json.Marshal(a.Value())
	y, _ := json.Marshal(b.Value())
	return string(x) == string(y)
}

// seed adds what the local provider sends for replies of each kind.
func seed(f *testing.F, w target, stream bool) {
	calls := thinking(calling(bindertest.Call{Name: "a", Arguments: `{"n":1}`}, bindertest.Call{Name: "b"}))
	calls.Text = "Hi."
	fuzzing := flag.Lookup("test.fuzz").Value.String() != "" // there are too many variants for every run of the tests
	for i, reply := range []bindertest.Reply{
		calls, bindertest.Say("Hi."), bindertest.Use("a", "{}"), failing(calls, bindertest.FaultTokenLimit), failing(calls, bindertest.FaultRefusal),
		failing(calls, bindertest.FaultObjectArguments), failing(calls, bindertest.FaultNoCallIDs), failing(calls, bindertest.FaultStreamError),
	} {
		server := bindertest.NewServer(bindertest.Replies(reply), nil)
		req := &binder.Request{Turns: []binder.Turn{{Message: binder.Message{Role: binder.RoleUser, Parts: message().Parts}}}}
		if stream {
			req.OnText = func(string) {}
		}
		_, _ = w.connect(server.URL, seeder{f, i == 0 && fuzzing}, 0).Generate(f.Context(), req) // some are meant to fail
		server.Close()
	}
}

// A seeder is an HTTP client that adds each response to a corpus.
type seeder struct {
	f        *testing.F
	variants bool
}

func (s seeder) Do(req *http.Request) (*http.Response, error) {
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	s.f.Add(string(body))
	if s.variants {
		for _, variant := range mistyped(string(body)) {
			s.f.Add(variant)
		}
	}
	copied := *resp
	copied.Body = io.NopCloser(strings.NewReader(string(body)))
	return &copied, err
}

var member = regexp.MustCompile(`"(type|id|call_id|name|arguments|input|function|tool_calls|content|output|index|item|delta|role|parts|args|functionCall|thoughtSignature)":`)

// mistyped returns copies of body in which one member has a value of another
// type, or comes twice. Changing bytes at random seldom leaves such valid JSON.
func mistyped(body string) (variants []string) {
	for _, at := range member.FindAllStringIndex(body, -1) {
		before, key, after := body[:at[1]], body[at[0]:at[1]], body[at[1]:]
		for _, value := range []string{`null`, `1`, `"x"`, `[1,null]`, `{}`} {
			variants = append(variants, before+value+`,"old":`+after, before+value+","+key+after)
		}
	}
	return variants
}
