package wiretest_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/sashabaranov/go-openai"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/binder/openaiwire"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// An ownLoop is an agent that keeps its own messages, and sends them with go-openai's client.
type ownLoop struct {
	*agent
	state    binder.State
	messages []openai.ChatCompletionMessage
	input    []any
}

// ask runs one message to its end. The model gives the replies, and then says "OK."
func (o *ownLoop) ask(replies ...bindertest.Reply) error {
	o.mu.Lock()
	o.script = bindertest.Replies(append(replies, bindertest.Say("OK."))...)
	o.mu.Unlock()
	config := openai.DefaultConfig(apiKey)
	config.BaseURL = o.server.URL + "/v1"
	step := o.chatStep
	if o.api == "responses" {
		step = o.responsesStep
	}
	o.messages = append(o.messages, openai.ChatCompletionMessage{Role: "user", Content: "Go."})
	o.input = append(o.input, openai.ResponseInputMessage{Role: "user", Content: "Go."})
	for range len(replies) + 1 {
		if err := step(openai.NewClientWithConfig(config)); err != nil {
			return err
		}
	}
	return nil
}

func (o *ownLoop) chatStep(client *openai.Client) error {
	ctx := o.t.Context()
	req, err := openaiwire.PrepareChat(ctx, o.loop, &o.state, openai.ChatCompletionRequest{Model: o.model, Messages: o.messages})
	if err != nil {
		return err
	}
	resp, err := client.CreateChatCompletion(ctx, req)
	if err != nil {
		return openaiwire.Failure(err)
	}
	o.messages, err = openaiwire.ExecuteChat(ctx, o.loop, &o.state, append(o.messages, resp.Choices[0].Message))
	return err
}

func (o *ownLoop) responsesStep(client *openai.Client) error {
	ctx := o.t.Context()
	req, err := openaiwire.PrepareResponses(ctx, o.loop, &o.state, openai.CreateResponseRequest{Model: o.model, Input: o.input})
	if err != nil {
		return err
	}
	resp, err := client.CreateResponse(ctx, req)
	if err != nil {
		return openaiwire.Failure(err)
	}
	o.input, err = openaiwire.ExecuteResponses(ctx, o.loop, &o.state, append(o.input, resp.Output...))
	return err
}

func TestOwnLoopGetsEveryProviderFix(t *testing.T) {
	for _, w := range slices.Concat([]target{responses, chat, claudeOnChat, {"responses", claudeOnChat.model, binder.ModeAppend}}, allowing, demanding) {
		if w.api != "chat" && w.api != "responses" {
			continue
		}
		if w.mode == binder.ModeDispatch {
			w.mode = binder.ModeAppend
		}
		t.Run(w.String()+"/"+w.model, func(t *testing.T) {
			t.Parallel()
			o := ownLoop{agent: newAgent(t, w)}
			o.publishAwkward()
			noIDs := failing(calling(o.call("a", 1), o.call("a", 2)), bindertest.FaultNoCallIDs)
			for _, replies := range [][]bindertest.Reply{{load("odd"), o.useAwkward("1"), load("a"), noIDs}, {bindertest.Use("a", `{"n":`), o.use("b", 3)}} {
				if err := o.ask(replies...); err != nil {
					t.Fatalf("%v\n%s", err, o.last().Body)
				}
			}
			testkit.Equal(t, o.ran, []string{`{"$top":1}`, "a v1 1", "a v1 2"}, "calls")
			testkit.Equal(t, slices.Sorted(slices.Values(o.last().Prompt.ToolNames())), []string{"a", "load", "odd"}, "callable")
			if w.mode != binder.ModeAllowed {
				testkit.Equal(t, o.misses(4), 0, "misses once the tools are settled")
			}
		})
	}
}

func TestOwnLoopCanTellWhyItsRequestFailed(t *testing.T) {
	o := ownLoop{agent: newAgent(t, chat)}
	for fault, want := range map[bindertest.Fault]error{bindertest.FaultContextFull: binder.ErrContextFull, bindertest.FaultImageRefused: binder.ErrImageRefused} {
		err := o.ask(bindertest.Reply{Fault: fault})
		_, fromSDK := errors.AsType[*openai.APIError](err)
		if wantFault(t, err, binder.FaultRejected) != 400 || !errors.Is(err, want) || !fromSDK {
			t.Errorf("error = %v, want %v", err, want)
		}
	}
	err := o.ask(bindertest.Reply{Fault: bindertest.FaultServerError})
	testkit.Equal(t, wantFault(t, err, binder.FaultUnavailable), 500, "status")
	testkit.Equal(t, openaiwire.Failure(nil), nil, "no error")
}
