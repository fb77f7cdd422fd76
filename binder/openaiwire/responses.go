package openaiwire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/wire"
)

// ResponsesOptions configure [Responses]. Nil and the zero value mean the defaults.
type ResponsesOptions struct {
	// Mode is [binder.ModePositional], [binder.ModeAppend] or [binder.ModeDispatch].
	// The default is the first on OpenAI's own endpoint and the second on any
	// other, since other servers may drop positional tools without an error.
	Mode binder.Mode
	// Request holds any other settings, such as Reasoning, Store, ExtraBody and
	// hosted Tools. It must not supply input, instructions or functions.
	Request openai.CreateResponseRequest
	// MaxRetries is as in [ChatOptions].
	MaxRetries int
}

type responses struct {
	endpoint
	hosted []string
}

// Responses returns a model on the Responses API. config may be for Azure or a
// compatible server, and may have its own HTTP client.
func Responses(config openai.ClientConfig, model string, opts *ResponsesOptions) binder.Model {
	if opts == nil {
		opts = new(ResponsesOptions)
	}
	r := &responses{endpoint: newEndpoint(config, apiResponses, model, opts.MaxRetries)}
	r.wire.Mode = binder.ModeAppend
	if r.host == openAIHost || strings.HasSuffix(r.host, "."+openAIHost) {
		r.wire.Mode = binder.ModePositional
	}
	r.wire.Mode = cmp.Or(opts.Mode, r.wire.Mode)
	request := opts.Request
	request.Model, request.ExtraBody = model, nil
	var bodyErr error
	r.base, bodyErr = baseBody(request, opts.Request.ExtraBody)
	r.err = errors.Join(r.err, bodyErr, checkResponsesBody(r.base),
		wire.CheckMode("Responses", r.wire.Mode, binder.ModePositional, binder.ModeAppend, binder.ModeDispatch),
		wire.CheckFields(r.base, "input", "instructions", "stream", "background"))
	for _, tool := range gjson.Get(r.base, "tools").Array() {
		r.hosted = append(r.hosted, tool.Raw)
	}
	return r
}

// clientTools are the types of tool that the app would have to run.
var clientTools = []string{"function", "custom", "namespace", "tool_search", "computer", "computer_use", "computer_use_preview", "local_shell", "apply_patch"}

// checkResponsesBody refuses settings under which the server would keep or cut the history, or pick the tools.
func checkResponsesBody(body string) error {
	errs := []error{wire.CheckFields(body, "previous_response_id", "conversation", "context_management", "prompt")}
	if gjson.Get(body, "truncation").Str == "auto" {
		errs = append(errs, errors.New("the request sets truncation, which would drop tool changes; compact the conversation instead"))
	}
	if gjson.Get(body, "tool_choice.type").Str == "allowed_tools" {
		errs = append(errs, errors.New("the request sets allowed_tools, which cannot see tools that were bound later"))
	}
	for _, tool := range gjson.Get(body, "tools").Array() {
		kind := tool.Get("type")
		if slices.Contains(clientTools, kind.Str) || kind.Str == "shell" && !strings.HasPrefix(tool.Get("environment.type").Str, "container") {
			errs = append(errs, fmt.Errorf("the request has a tool of type %q; only hosted tools go there, and functions go in the catalog (see FromFunctions)", kind.Str))
		}
	}
	return errors.Join(errs...)
}

// Generate implements [binder.Model].
func (r *responses) Generate(ctx context.Context, req *binder.Request) (binder.Response, error) {
	a := responsesAssembly{onText: req.OnText}
	whole, err := r.post(ctx, r.body(req), a.take)
	switch {
	case err != nil:
		return binder.Response{}, err
	case whole.Exists():
		resp, err := r.response(whole, nil)
		unstreamed(req, resp)
		return resp, err
	case !a.final.IsObject():
		return binder.Response{}, wire.Failure(wire.ErrCut, 0)
	}
	return r.response(a.final, a.items)
}

// A responsesAssembly gathers a response from its stream.
type responsesAssembly struct {
	onText   func(string)
	speaking string         // the index of the item whose text came last
	items    []gjson.Result // as they were done: the final event may lack encrypted reasoning
	final    gjson.Result
}

func (a *responsesAssembly) take(event gjson.Result) error {
	switch kind := event.Get("type").Str; kind {
	case "response.output_text.delta":
		text, item := event.Get("delta").Str, event.Get("output_index").Raw
		if a.speaking != "" && a.speaking != item {
			text = "\n" + text // as replyOf joins them
		}
		a.speaking = item
		a.onText(text)
	case "response.output_item.done":
		a.items = append(a.items, event.Get("item"))
	case "response.completed":
		a.final = event.Get("response")
	case "response.incomplete", "response.failed":
		a.final = gjson.Parse(wire.SetString(event.Get("response").Raw, "status", strings.TrimPrefix(kind, "response.")))
	case "error":
		return wire.Reported(event)
	}
	return nil
}

func (r *responses) response(body gjson.Result, items []gjson.Result) (binder.Response, error) {
	resp := binder.Response{Usage: usageOf(body.Get("usage"), "input_tokens", "output_tokens")}
	if err := wire.Reported(body.Get("error")); err != nil {
		return resp, err
	}
	if output := body.Get("output"); len(output.Array()) > len(items) {
		items = output.Array()
	} else if len(items) == 0 && !output.IsArray() {
		return resp, wire.Fail(binder.FaultMalformed, "the response has no output")
	}
	resp.Message = replyOf(items)
	resp.Message.Native.Origin, resp.Message.Native.Context = r.provider(), string(r.wire.Mode)

	status, reason := body.Get("status").Str, body.Get("incomplete_details.reason").Str
	for _, item := range items {
		if refusal := item.Get(`content.#(type=="refusal").refusal`); refusal.Exists() {
			resp.Message = wire.Reply(refusal.Str)
			return resp, wire.Fail(binder.FaultRefused, refusal.Str)
		}
		if item.Get("type").Str == "function_call" && item.Get("status").Str == "incomplete" {
			status = "incomplete"
		}
	}
	switch {
	case reason == "content_filter":
		return resp, wire.Fail(binder.FaultRefused, reason)
	case status == "incomplete":
		return resp, wire.Fail(binder.FaultTruncated, "")
	case status != "completed" && status != "":
		return resp, wire.Fail(binder.FaultUnavailable, "the response is "+status)
	}
	return resp, nil
}

// replyOf reads the items of one reply, and keeps them whole as its native form.
func replyOf(items []gjson.Result) binder.Message {
	var texts, raw []string
	var calls []binder.Call
	for _, item := range items {
		if !item.IsObject() {
			continue
		}
		raw = append(raw, wire.Delete(item.Raw, "created_by")) // output only
		if item.Get("type").Str == "function_call" {
			calls = append(calls, binder.Call{ID: item.Get("call_id").Str, Name: item.Get("name").Str, Arguments: wire.Text(item.Get("arguments"))})
		} else if text := contentText(item.Get("content")); text != "" && item.Get("type").Str != "reasoning" {
			texts = append(texts, text)
		}
	}
	m := wire.Reply(strings.Join(texts, "\n"))
	m.Calls, m.Native.JSON = calls, wire.Array(raw)
	return m
}
