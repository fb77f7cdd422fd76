package openaiwire

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/wire"
)

const maxChatTools = 128

// ChatOptions configure [Chat]. Nil and the zero value mean the defaults.
type ChatOptions struct {
	// Mode is [binder.ModeAppend], the default, or [binder.ModeDispatch].
	Mode binder.Mode
	// Request holds any other settings, such as Temperature. Its messages and tools must be empty.
	Request openai.ChatCompletionRequest
	// ExtraBody sets fields that Request lacks. A nil value removes a field.
	ExtraBody map[string]any
	// MaxRetries is for a request that meets 429, 5xx or no connection. The default is 2; negative means none.
	MaxRetries int
}

type chat struct{ endpoint }

// Chat returns a model on the Chat Completions API. config may be for Azure or
// a compatible server, and may have its own HTTP client.
func Chat(config openai.ClientConfig, model string, opts *ChatOptions) binder.Model {
	if opts == nil {
		opts = new(ChatOptions)
	}
	c := &chat{newEndpoint(config, apiChat, model, opts.MaxRetries)}
	c.wire.Mode, c.wire.MaxTools = cmp.Or(opts.Mode, binder.ModeAppend), maxChatTools
	request := opts.Request
	request.Model = model
	request, modelErr := mendChatRequest(request)
	var bodyErr error
	c.base, bodyErr = baseBody(request, opts.ExtraBody)
	c.err = errors.Join(c.err, modelErr, bodyErr,
		wire.CheckMode("Chat Completions", c.wire.Mode, binder.ModeAppend, binder.ModeDispatch),
		wire.CheckFields(c.base, "messages", "tools", "functions", "function_call", "stream"))
	if gjson.Get(c.base, "n").Int() > 1 {
		c.err = errors.Join(c.err, errors.New("the request sets n, but a history has room for one reply"))
	}
	return c
}

// Generate implements [binder.Model].
func (c *chat) Generate(ctx context.Context, req *binder.Request) (binder.Response, error) {
	a := chatAssembly{onText: req.OnText}
	whole, err := c.post(ctx, c.body(req), a.take)
	switch err = cmp.Or(err, wire.Reported(whole.Get("error"))); {
	case err != nil:
		return binder.Response{}, err
	case whole.Exists():
		resp, err := c.response(whole.Get("choices.0.message"), whole.Get("choices.0.finish_reason").Str, whole.Get("usage"))
		unstreamed(req, resp)
		return resp, err
	case a.finish == "":
		return binder.Response{}, wire.Failure(wire.ErrCut, 0)
	}
	return c.response(gjson.Parse(a.message()), a.finish, a.usage)
}

func (c *chat) response(message gjson.Result, finish string, usage gjson.Result) (binder.Response, error) {
	resp := binder.Response{Usage: usageOf(usage, "prompt_tokens", "completion_tokens")}
	if !message.IsObject() && finish != "content_filter" {
		return resp, wire.Fail(binder.FaultMalformed, "the response has no message")
	}
	if len(message.Get(`@keys.#(=="tool_calls")#`).Array()) > 1 { // we would answer one list, and the server read the other
		return resp, wire.Fail(binder.FaultMalformed, "the message has two lists of calls")
	}
	refusal := message.Get("refusal").Str
	m := wire.Reply(contentText(message.Get("content")) + refusal)
	native := wire.SetString(message.Raw, "role", openai.ChatMessageRoleAssistant)
	if calls := message.Get("tool_calls"); calls.IsArray() && len(calls.Array()) > 0 {
		for _, call := range calls.Array() {
			m.Calls = append(m.Calls, binder.Call{ID: call.Get("id").Str, Name: call.Get("function.name").Str, Arguments: wire.Text(call.Get("function.arguments"))})
		}
	} else {
		native = wire.Delete(native, "tool_calls") // an empty list is refused
	}
	m.Native = binder.Native{Origin: c.provider(), JSON: native, Context: c.wire.Model}
	resp.Message = m
	switch {
	case refusal != "" || finish == "content_filter":
		return resp, wire.Fail(binder.FaultRefused, refusal)
	case finish == "length" || finish == "model_length":
		return resp, wire.Fail(binder.FaultTruncated, "")
	case finish == "error" || finish == "abort" || finish == "insufficient_system_resource":
		return resp, wire.Fail(binder.FaultUnavailable, "the reply ended with "+finish)
	case strings.Contains(strings.ToLower(finish), "malformed"):
		return resp, wire.Fail(binder.FaultMalformed, "the reply ended with "+finish)
	}
	return resp, nil
}
