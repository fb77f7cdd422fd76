package loop_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/binder/openaiwire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testagent"
	"github.com/toolcrib/toolcrib/internal/testkit/testserver"
)

func configFor(server *bindertest.Server) openai.ClientConfig {
	config := openai.DefaultConfig("")
	config.BaseURL = server.URL
	return config
}

// serve puts the rig on a strict Responses provider, in positional mode.
func (r *rig) serve(replies ...bindertest.Reply) *bindertest.Server {
	server := testserver.Start(r.T, bindertest.Replies(replies...), nil)
	r.Model = positional(server)
	return server
}

func positional(server *bindertest.Server) binder.Model {
	return openaiwire.Responses(configFor(server), "gpt-5.5", &openaiwire.ResponsesOptions{Mode: binder.ModePositional})
}

// An app has its own loop and messages, on Responses or on Chat in dispatch mode.
type app struct {
	*rig
	server *bindertest.Server
	chat   bool
	saved
}

type saved struct {
	State    binder.State                   `json:"state"`
	Input    []any                          `json:"input,omitempty"`
	Messages []openai.ChatCompletionMessage `json:"messages,omitempty"`
}

func onBothAPIs(t *testing.T, test func(*testing.T, *app), replies ...bindertest.Reply) {
	for name, chat := range map[string]bool{"responses": false, "chat": true} {
		t.Run(name, func(t *testing.T) { test(t, newApp(t, chat, replies...)) })
	}
}

func newApp(t *testing.T, chat bool, replies ...bindertest.Reply) *app {
	a := &app{rig: newRig(t), chat: chat}
	if a.server = a.serve(replies...); chat {
		a.Model = openaiwire.Chat(configFor(a.server), "local", &openaiwire.ChatOptions{Mode: binder.ModeDispatch})
	}
	return a
}

func (a *app) write(text string) {
	if a.chat {
		a.Messages = append(a.Messages, openai.ChatCompletionMessage{Role: "user", Content: text})
	} else {
		a.Input = append(a.Input, openai.ResponseInputMessage{Role: "user", Content: text})
	}
}

func (a *app) length() int { return len(a.Input) + len(a.Messages) }

// dropFirst trims the app's oldest messages.
func (a *app) dropFirst(n int) {
	a.Input, a.Messages = a.Input[min(n, len(a.Input)):], a.Messages[min(n, len(a.Messages)):]
}

func (a *app) request(ctx context.Context) error {
	client := openai.NewClientWithConfig(configFor(a.server))
	if a.chat {
		req, err := openaiwire.PrepareChat(ctx, a.Loop, &a.State, openai.ChatCompletionRequest{Model: "local", Messages: a.Messages})
		if err != nil {
			return err
		}
		resp, err := client.CreateChatCompletion(ctx, req)
		for _, choice := range resp.Choices {
			a.Messages = append(a.Messages, choice.Message)
		}
		return err
	}
	req, err := openaiwire.PrepareResponses(ctx, a.Loop, &a.State, openai.CreateResponseRequest{Model: "gpt-5.5", Input: a.Input})
	if err != nil {
		return err
	}
	resp, err := client.CreateResponse(ctx, req)
	a.Input = append(a.Input, resp.Output...)
	return err
}

func (a *app) execute(decisions ...binder.Decision) (err error) {
	if a.chat {
		a.Messages, err = openaiwire.ExecuteChat(a.T.Context(), a.Loop, &a.State, a.Messages, decisions...)
	} else {
		a.Input, err = openaiwire.ExecuteResponses(a.T.Context(), a.Loop, &a.State, a.Input, decisions...)
	}
	return err
}

// loop runs until the model answers, saving and loading everything at each turn.
func (a *app) loop() error {
	for {
		a.saved = testagent.RoundTrip(a.T, a.saved)
		if err := a.request(a.T.Context()); err != nil {
			return err
		}
		a.saved = testagent.RoundTrip(a.T, a.saved)
		replied := a.length()
		if err := a.execute(); err != nil || a.length() == replied {
			return err
		}
	}
}

func (a *app) ask(text string) error {
	a.write(text)
	return a.loop()
}

func (a *app) body(fromEnd int) string {
	exchanges := a.server.Exchanges()
	return string(exchanges[len(exchanges)-1-fromEnd].Body)
}

// checkPrefix fails unless each answered request repeats the one before, byte for byte.
func (a *app) checkPrefix() {
	a.T.Helper()
	var tools, history string
	for i, x := range a.server.Exchanges() {
		if x.Status != 200 {
			continue
		}
		nextTools, next := gjson.GetBytes(x.Body, "tools").Raw, gjson.GetBytes(x.Body, "input").Raw+gjson.GetBytes(x.Body, "messages").Raw
		if history != "" && (nextTools != tools || !strings.HasPrefix(next, strings.TrimSuffix(history, "]"))) {
			a.T.Errorf("request %d does not repeat the one before:\n%s\n%s", i+1, history, next)
		}
		tools, history = nextTools, next
	}
	testkit.Equal(a.T, len(testagent.EventsOf[binder.CacheBreakEvent](a.Agent)), 0)
}

func thinking(r bindertest.Reply) bindertest.Reply {
	r.Think = true
	return r
}

func TestOwnLoopKeepsPositionsThroughItsJSONRoundTrip(t *testing.T) {
	onBothAPIs(t, func(t *testing.T, a *app) {
		testkit.Equal(t, a.ask("no tools yet"), nil)
		a.State.Bind("app/b") // with no call to anchor to
		testkit.Equal(t, a.ask("same words"), nil)
		testkit.Equal(t, a.ask("same words"), nil)
		a.State.Unbind("app/a")
		if a.ask("this one fails") == nil {
			t.Error("no error")
		}
		testkit.Equal(t, a.ask("same words"), nil)
		testkit.Equal(t, a.Ran, []string{"a", "b"})
		a.checkPrefix()
	}, say("0"), say("1"), thinking(load("a")), thinking(useAll("a", "b")), say("2"), bindertest.Reply{Fault: bindertest.FaultRejected}, useAll("a"), say("3"))
}

func TestOwnLoopCanTakeBackAMessageThatGotNoReply(t *testing.T) {
	onBothAPIs(t, func(t *testing.T, a *app) {
		testkit.Equal(t, a.ask("go"), nil)
		input, messages := a.Input, a.Messages
		if a.ask("this one fails") == nil {
			t.Error("no error")
		}
		a.Input, a.Messages = input, messages
		testkit.Equal(t, a.ask("another"), nil)
		a.checkPrefix()
	}, load("a"), use("load", `{"unbind":["a"]}`), say("1"), bindertest.Reply{Fault: bindertest.FaultRejected}, say("2"))
}

func TestOwnLoopDeclaresAgainWhatTrimmingRemoved(t *testing.T) {
	for trim := 1; trim <= 8; trim++ {
		onBothAPIs(t, func(t *testing.T, a *app) {
			var hidden []string
			a.SetPolicy(binder.Policy{Visible: testagent.Hide(&hidden)})
			testkit.Equal(t, a.ask("go"), nil)
			hidden = []string{"grave"}
			a.dropFirst(trim) // wherever it falls, even between a call and its result
			testkit.Equal(t, a.ask("summary: all is well. Go on."), nil)
			testkit.Equal(t, a.Ran, []string{"a", "a", "b"})
			testkit.Contains(t, strings.ReplaceAll(a.body(1), `\`, ""), `"name":"b","parameters"`, `"name":"a","parameters"`)
			testkit.Lacks(t, strings.ReplaceAll(a.body(1), `\`, ""), `"name":"grave"`)
			testkit.Equal(t, testagent.EventsOf[binder.CacheBreakEvent](a.Agent), []binder.CacheBreakEvent{{Reason: binder.BreakHistory}})
		}, load("a"), load("b", "grave"), useAll("a"), say("1"), useAll("a", "b"), say("2"))
	}
}

func TestOwnLoopPausesAndRunsTheArgumentsThatWereApproved(t *testing.T) {
	onBothAPIs(t, func(t *testing.T, a *app) {
		a.Approve = binder.Pause
		testkit.Equal(t, a.ask("go"), binder.ErrPaused)
		testkit.Equal(t, a.request(t.Context()), binder.ErrPaused)
		a.dropFirst(3)
		untouched := a.saved
		edited := strings.ReplaceAll(string(testagent.Marshal(t, saved{Input: a.Input, Messages: a.Messages})), `:1}`, `:1000}`)
		a.saved = saved{}
		testkit.Equal(t, json.Unmarshal([]byte(edited), &a.saved), nil)
		a.State = untouched.State
		testkit.Equal(t, a.execute(binder.Decision{CallID: a.State.Pending()[0].CallID, Approve: true}), binder.ErrNotPending)
		a.saved = untouched

		beforeResults := a.saved
		testkit.Equal(t, a.execute(binder.Decision{CallID: a.State.Pending()[0].CallID, Approve: true}), nil)
		a.Input, a.Messages = beforeResults.Input, beforeResults.Messages // as if it had crashed before saving them
		testkit.Equal(t, a.execute(), nil)
		testkit.Equal(t, a.loop(), nil)
		testkit.Equal(t, a.Ran, []string{`risky{"n":1}`})
		testkit.Contains(t, a.body(0), "risky done")
	}, load("risky"), use("risky", `{"n":1}`), say("done"))
}

func TestOwnLoopANewMessageRefusesWhatIsPending(t *testing.T) {
	onBothAPIs(t, func(t *testing.T, a *app) {
		a.Pin("a", "risky")
		a.Approve = binder.Pause
		testkit.Equal(t, a.ask("go"), binder.ErrPaused)
		testkit.Equal(t, a.ask("leave it"), nil)
		testkit.Equal(t, a.ask("and now?"), nil)
		testkit.Equal(t, a.Ran, []string{"a"})
		testkit.Contains(t, a.body(0), "a done", "Not run")
		a.checkPrefix()
	}, useAll("a", "risky"), say("1"), say("2"))
}

// add appends a message of the app's own to either history.
func (a *app) add(message openai.ChatCompletionMessage, item any) {
	if a.chat {
		a.Messages = append(a.Messages, message)
	} else {
		a.Input = append(a.Input, item)
	}
}

func (a *app) answer(id, text string) {
	a.add(openai.ChatCompletionMessage{Role: "tool", ToolCallID: id, Content: text}, openai.ResponseFunctionCallOutput{Type: "function_call_output", CallID: id, Output: text})
}

func TestOwnLoopRunsNoCallTwiceWhateverTheAppDoesAtAPause(t *testing.T) {
	for name, meddle := range map[string]func(*app){
		"answers a call itself": func(a *app) { a.answer("call_2", "done by hand") },
		"takes back a new message": func(a *app) {
			input, messages := a.Input, a.Messages
			a.write("leave it")
			ctx, cancel := context.WithCancel(a.T.Context())
			cancel()
			testkit.Equal(a.T, a.request(ctx), context.Canceled)
			a.Input, a.Messages = input, messages
		},
		"adds a system message": func(a *app) {
			a.add(openai.ChatCompletionMessage{Role: "system", Content: "It is noon."}, openai.ResponseInputMessage{Role: "developer", Content: "It is noon."})
			testkit.Equal(a.T, a.execute(binder.Decision{CallID: "call_2"}), nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			onBothAPIs(t, func(t *testing.T, a *app) {
				a.Pin("a", "risky")
				a.Approve = binder.Pause
				testkit.Equal(t, a.ask("go"), binder.ErrPaused)
				meddle(a)
				testkit.Equal(t, a.execute(), nil)
				testkit.Equal(t, a.loop(), nil)
				testkit.Equal(t, a.Ran, []string{"a"})
				testkit.Contains(t, a.body(0), "a done")
			}, useAll("a", "risky"), say("done"))
		})
	}
}

func TestOwnLoopLeavesOutAResultWhoseCallWasTrimmed(t *testing.T) {
	a := newApp(t, false, useAll("a", "b"), say("1"), say("2"))
	a.Pin("a", "b")
	testkit.Equal(t, a.ask("go"), nil)
	a.dropFirst(2) // the message and the first of two calls
	testkit.Equal(t, a.ask("again"), nil)
	testkit.Contains(t, a.body(0), "b done")
	testkit.Lacks(t, a.body(0), "a done")
}

func TestOwnLoopDoesNotRunAgainAfterACrash(t *testing.T) {
	onBothAPIs(t, func(t *testing.T, a *app) {
		a.Pin("a")
		var atCrash *saved
		a.Checkpoint = func(_ context.Context, s binder.Snapshot) error {
			if atCrash != nil {
				return nil
			}
			atCrash = &saved{Input: slices.Clone(a.Input), Messages: slices.Clone(a.Messages)}
			return json.Unmarshal(s.JSON, &atCrash.State)
		}
		testkit.Equal(t, a.ask("go"), nil)
		a.saved = *atCrash
		testkit.Contains(t, fmt.Sprint(a.request(t.Context())), "execute them first")
		testkit.Equal(t, a.execute(), nil)
		testkit.Equal(t, a.loop(), nil)
		testkit.Equal(t, a.Ran, []string{"a"})
		testkit.Contains(t, a.body(0), "Outcome unknown")
	}, useAll("a"), say("1"), say("2"))
}

func TestOwnLoopRepairsWhatServersGetWrong(t *testing.T) {
	noIDs := useAll("a", "picture")
	noIDs.Fault = bindertest.FaultNoCallIDs
	onBothAPIs(t, func(t *testing.T, a *app) {
		a.Stock(a.Tool("a"), catalog.Func("picture", "", func(context.Context, struct{}) (catalog.Part, error) { return png, nil }))
		a.Pin("a", "picture")
		testkit.Equal(t, a.ask("go"), nil)
		testkit.Equal(t, a.Ran, []string{"a", "a"})
		testkit.Contains(t, a.body(0), "data:image/png;base64,")
		a.checkPrefix()
	}, noIDs, bindertest.Reply{Calls: []bindertest.Call{{ID: "call_1", Name: "a"}, {ID: "call_1", Name: "a", Arguments: `{"cut`}}}, say("done"))
}

func TestOwnLoopRefusesARequestThatTakesOver(t *testing.T) {
	a := newApp(t, false)
	_, err := openaiwire.PrepareChat(t.Context(), a.Loop, &a.State, openai.ChatCompletionRequest{})
	testkit.Contains(t, fmt.Sprint(err), "use openaiwire.Chat")
	_, err = openaiwire.PrepareResponses(t.Context(), a.Loop, &a.State, openai.CreateResponseRequest{
		Input: "hi", PreviousResponseID: "resp_1", Tools: []openai.Tool{{Type: openai.ToolTypeFunction}},
	})
	testkit.Contains(t, fmt.Sprint(err), "previous_response_id", "FromFunctions")
}
