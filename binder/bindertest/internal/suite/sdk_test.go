package suite_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testserver"
)

// heard is a reply as an SDK decoded it.
type heard struct {
	Text, Refusal string
	Calls         []bindertest.Call
	Thought       bool
	Stop          string // empty if the reply never finished
	Output        int
}

type client func(ctx context.Context, url string, stream bool) (heard, error)

func openAIClient(url string) *openai.Client {
	config := openai.DefaultConfig("")
	config.BaseURL = url + "/v1"
	return openai.NewClientWithConfig(config)
}

// drain passes each of a stream's events to use.
func drain[T any](recv func() (T, error), use func(T)) error {
	for {
		event, err := recv()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		use(event)
	}
}

func askResponses(ctx context.Context, url string, stream bool) (heard, error) {
	var h heard
	finish := func(r openai.CreateResponseResponse) { h.Stop, h.Output = string(r.Status), r.Usage.OutputTokens }
	req := openai.CreateResponseRequest{Model: "gpt-5.6", Input: "Hello."}
	if !stream {
		r, err := openAIClient(url).CreateResponse(ctx, req)
		if err != nil {
			return h, err
		}
		finish(r)
		data, err := json.Marshal(r.Output)
		for _, item := range gjson.ParseBytes(data).Array() {
			h.Text, h.Refusal = h.Text+item.Get("content.0.text").Str, h.Refusal+item.Get("content.0.refusal").Str
			h.Thought = h.Thought || item.Get("encrypted_content").Str != ""
			if item.Get("type").Str == "function_call" {
				h.Calls = append(h.Calls, bindertest.Call{ID: item.Get("call_id").Str, Name: item.Get("name").Str, Arguments: item.Get("arguments").Str})
			}
		}
		return h, err
	}
	events, err := openAIClient(url).CreateResponseStream(ctx, req)
	if err != nil {
		return h, err
	}
	var failed error
	err = drain(events.Recv, func(e openai.ResponseStreamEvent) {
		switch e.Type {
		case openai.ResponseStreamEventOutputTextDelta:
			h.Text += e.Delta
		case openai.ResponseStreamEventRefusalDelta:
			h.Refusal += e.Delta
		case openai.ResponseStreamEventOutputItemAdded:
			if e.Item.Type == "function_call" {
				h.Calls = append(h.Calls, bindertest.Call{ID: e.Item.CallID, Name: e.Item.Name})
			}
		case openai.ResponseStreamEventFunctionArgumentsDelta:
			h.Calls[len(h.Calls)-1].Arguments += e.Delta
		case openai.ResponseStreamEventOutputItemDone:
			h.Thought = h.Thought || gjson.GetBytes(e.Raw, "item.encrypted_content").Str != ""
		case openai.ResponseStreamEventCompleted, openai.ResponseStreamEventIncomplete:
			finish(*e.Response)
		case openai.ResponseStreamEventError:
			failed = errors.New(e.Message)
		}
	})
	return h, errors.Join(err, failed, events.Close())
}

func chatRequest() openai.ChatCompletionRequest {
	return openai.ChatCompletionRequest{Model: "gpt-4.1", Messages: []openai.ChatCompletionMessage{{Role: "user", Content: "Hello."}}}
}

func askChat(ctx context.Context, url string, stream bool) (heard, error) {
	var h heard
	add := func(text, refusal, reasoning string, calls []openai.ToolCall, stop openai.FinishReason) {
		h.Text, h.Refusal, h.Thought, h.Stop = h.Text+text, h.Refusal+refusal, h.Thought || reasoning != "", cmp.Or(string(stop), h.Stop)
		for _, c := range calls {
			if c.Index == nil || *c.Index == len(h.Calls) {
				h.Calls = append(h.Calls, bindertest.Call{ID: c.ID, Name: c.Function.Name})
			}
			h.Calls[len(h.Calls)-1].Arguments += c.Function.Arguments
		}
	}
	req := chatRequest()
	if !stream {
		r, err := openAIClient(url).CreateChatCompletion(ctx, req)
		for _, c := range r.Choices {
			add(c.Message.Content, c.Message.Refusal, c.Message.ReasoningContent, c.Message.ToolCalls, c.FinishReason)
		}
		h.Output = r.Usage.CompletionTokens
		return h, err
	}
	req.StreamOptions = &openai.StreamOptions{IncludeUsage: true}
	chunks, err := openAIClient(url).CreateChatCompletionStream(ctx, req)
	if err != nil {
		return h, err
	}
	err = drain(chunks.Recv, func(r openai.ChatCompletionStreamResponse) {
		for _, c := range r.Choices {
			add(c.Delta.Content, c.Delta.Refusal, c.Delta.ReasoningContent, c.Delta.ToolCalls, c.FinishReason)
		}
		if r.Usage != nil {
			h.Output = r.Usage.CompletionTokens
		}
	})
	return h, errors.Join(err, chunks.Close())
}

func askAnthropic(ctx context.Context, url string, stream bool) (heard, error) {
	service := anthropic.NewBetaMessageService(option.WithBaseURL(url), option.WithAPIKey("none"), option.WithMaxRetries(0))
	params := anthropic.BetaMessageNewParams{
		Model: "claude-opus-5-5", MaxTokens: 100,
		Messages: []anthropic.BetaMessageParam{anthropic.NewBetaUserMessage(anthropic.NewBetaTextBlock("Hello."))},
	}
	message, err := new(anthropic.BetaMessage), error(nil)
	if stream {
		events := service.NewStreaming(ctx, params)
		for err == nil && events.Next() {
			err = message.Accumulate(events.Current())
		}
		err = errors.Join(err, events.Err(), events.Close())
	} else {
		message, err = service.New(ctx, params)
	}
	if err != nil {
		return heard{}, err
	}
	h := heard{Stop: string(message.StopReason), Output: int(message.Usage.OutputTokens)}
	for _, block := range message.Content {
		h.Text, h.Thought = h.Text+block.Text, h.Thought || block.Signature != ""
		if block.Type == "tool_use" {
			h.Calls = append(h.Calls, bindertest.Call{ID: block.ID, Name: block.Name, Arguments: string(block.Input)})
		}
	}
	return h, nil
}

// A trial is one SDK's attempt to get one reply.
type trial struct {
	heard
	err      error
	exchange bindertest.Exchange
	wire     int // 0 for Responses, 1 for Chat, 2 for Anthropic
	stream   bool
}

func fullReply(fault bindertest.Fault) bindertest.Reply {
	return bindertest.Reply{Text: "Checking 天气.", Think: true, Fault: fault, Calls: []bindertest.Call{
		{ID: "c1", Name: "a", Arguments: `{}`}, {ID: "c2", Name: "b", Arguments: `{"city":"<Oslo>"}`},
	}}
}

func eachClient(t *testing.T, test func(t *testing.T, wire int, ask client, stream bool)) {
	for wire, ask := range []client{askResponses, askChat, askAnthropic} {
		name := []string{"responses", "chat", "anthropic"}[wire]
		t.Run(name, func(t *testing.T) { test(t, wire, ask, false) })
		t.Run(name+" stream", func(t *testing.T) { test(t, wire, ask, true) })
	}
}

func eachTrial(t *testing.T, fault bindertest.Fault, test func(*testing.T, trial)) {
	eachClient(t, func(t *testing.T, wire int, ask client, stream bool) {
		s := testserver.Start(t, always(fullReply(fault)), nil)
		h, err := ask(t.Context(), s.URL, stream)
		x := s.Exchanges()[0]
		testkit.Equal(t, x.Fault, fault, "recorded fault")
		test(t, trial{h, err, x, wire, stream})
	})
}

func TestSDKsDecodeReplies(t *testing.T) {
	eachTrial(t, "", func(t *testing.T, got trial) {
		testkit.Check(t, got.err)
		reply := fullReply("")
		testkit.Equal(t, got.heard, heard{
			Text: reply.Text, Calls: reply.Calls, Thought: true, Output: got.exchange.Usage.Output,
			Stop: []string{"completed", "tool_calls", "tool_use"}[got.wire],
		}, "reply")
	})
}

func TestFaultsThatAreErrors(t *testing.T) {
	for fault, want := range map[bindertest.Fault]string{
		bindertest.FaultRejected:    "400",
		bindertest.FaultRateLimit:   "429",
		bindertest.FaultServerError: "500",
		bindertest.FaultStreamError: "The server had an error",
		bindertest.FaultMalformed:   "",
	} {
		t.Run(string(fault), func(t *testing.T) {
			eachTrial(t, fault, func(t *testing.T, got trial) {
				if got.err == nil || !strings.Contains(got.err.Error(), want) {
					t.Errorf("got error %v, want one with %q", got.err, want)
				}
			})
		})
	}
}

func TestCutEndsInsideTheLastCall(t *testing.T) {
	eachTrial(t, bindertest.FaultCut, func(t *testing.T, got trial) {
		if !got.stream {
			testkit.Equal(t, errors.Is(got.err, io.ErrUnexpectedEOF), true, "unexpected end")
			return
		}
		testkit.Check(t, got.err)
		testkit.Equal(t, got.Stop, "", "stop reason")
		testkit.Equal(t, got.Calls[1].Arguments, `{"city":`, "arguments")
	})
}

func TestTokenLimitEndsInsideTheLastCall(t *testing.T) {
	eachTrial(t, bindertest.FaultTokenLimit, func(t *testing.T, got trial) {
		testkit.Check(t, got.err)
		testkit.Equal(t, got.Stop, []string{"incomplete", "length", "max_tokens"}[got.wire], "stop reason")
		testkit.Equal(t, got.Calls[1].Arguments, []string{`{"city":`, `{"city":`, `{}`}[got.wire], "arguments")
	})
}

func TestEmptyReplyFinishes(t *testing.T) {
	eachTrial(t, bindertest.FaultEmpty, func(t *testing.T, got trial) {
		testkit.Check(t, got.err)
		testkit.Equal(t, got.heard, heard{Stop: []string{"completed", "stop", "end_turn"}[got.wire]}, "reply")
	})
}

func TestRefusalTakesEachProvidersForm(t *testing.T) {
	eachTrial(t, bindertest.FaultRefusal, func(t *testing.T, got trial) {
		testkit.Check(t, got.err)
		testkit.Equal(t, len(got.Calls), 0, "calls")
		testkit.Equal(t, got.Stop == "refusal" || got.Refusal == fullReply("").Text && got.Text == "", true, "refused")
	})
}

func TestCallIDsCanBeMissing(t *testing.T) {
	eachTrial(t, bindertest.FaultNoCallIDs, func(t *testing.T, got trial) {
		testkit.Check(t, got.err)
		testkit.Equal(t, got.Calls[0].ID+got.Calls[1].ID, "", "ids")
	})
}

func TestOnlyAnthropicPauses(t *testing.T) {
	eachTrial(t, bindertest.FaultPause, func(t *testing.T, got trial) {
		testkit.Equal(t, got.Stop, []string{"completed", "tool_calls", "pause_turn"}[got.wire], "stop reason")
	})
}

func TestOnlyChatSendsObjectArguments(t *testing.T) {
	eachTrial(t, bindertest.FaultObjectArguments, func(t *testing.T, got trial) {
		_, undecodable := errors.AsType[*json.UnmarshalTypeError](got.err)
		testkit.Equal(t, undecodable, got.wire == 1, "an object where a string belongs")
	})
}

func TestStallLastsUntilTheClientLeavesOrTheServerCloses(t *testing.T) {
	eachClient(t, func(t *testing.T, _ int, ask client, stream bool) {
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		defer cancel()
		_, err := ask(ctx, testserver.Start(t, always(fullReply(bindertest.FaultStall)), nil).URL, stream)
		testkit.Equal(t, errors.Is(err, context.DeadlineExceeded), true, "timed out")

		asked := make(chan struct{})
		s := testserver.Start(t, func(bindertest.Prompt) bindertest.Reply {
			close(asked)
			return fullReply(bindertest.FaultStall)
		}, nil)
		go func() { <-asked; s.Close() }()
		_, err = ask(t.Context(), s.URL, stream)
		testkit.Equal(t, err != nil, true, "failed after Close")
	})
}

func TestRateLimitSaysHowLongToWait(t *testing.T) {
	s := testserver.Start(t, always(fullReply(bindertest.FaultRateLimit)), &bindertest.ServerOptions{RetryAfter: 1500 * time.Millisecond})
	_, err := askAnthropic(t.Context(), s.URL, false)
	apiErr, ok := errors.AsType[*anthropic.Error](err)
	if !ok {
		t.Fatalf("got %v, want an API error", err)
	}
	testkit.Equal(t, apiErr.StatusCode, http.StatusTooManyRequests, "status")
	testkit.Equal(t, apiErr.Response.Header.Get("Retry-After"), "2", "Retry-After")
}

func TestAzurePathsAreServed(t *testing.T) {
	s := testserver.Start(t, sayOK, nil)
	_, err := openai.NewClientWithConfig(openai.DefaultAzureConfig("key", s.URL)).CreateChatCompletion(t.Context(), chatRequest())
	testkit.Check(t, err)
	x := s.Exchanges()[0]
	testkit.Equal(t, x.Path, "/openai/deployments/gpt-4.1/chat/completions", "path")
	testkit.Equal(t, x.Header.Get("Api-Key"), "key", "key")
}
