package openaiwire

import (
	"cmp"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/protocol/chat"
)

// ChatOptions configure [Chat]. Nil and the zero value mean the defaults.
type ChatOptions struct {
	// Mode is [binder.ModeAppend], the default, [binder.ModeDispatch] or
	// [binder.ModeAllowed]. Few servers but OpenAI's own have the last.
	Mode binder.Mode
	// Request holds any other settings, such as Temperature. Its messages and tools must be empty.
	// Store is not sent unless it is set, since Gemini and Mistral refuse it.
	Request openai.ChatCompletionRequest
	// ExtraBody sets fields that Request lacks. A nil value removes a field.
	ExtraBody map[string]any
	// MaxRetries is for a request that meets 408, 409, 429, 5xx or no
	// connection. The default is 2; negative means none.
	MaxRetries int
}

// Chat returns a model on the Chat Completions API. config may be for Azure or
// a compatible server, and may have its own HTTP client.
func Chat(config openai.ClientConfig, model string, opts *ChatOptions) binder.Model {
	if opts == nil {
		opts = new(ChatOptions)
	}
	target, targetErr := targetOf(config, model, opts.Mode)
	codec := chat.New(target)
	request := opts.Request
	request.Model = model
	request, modelErr := suitModel(codec, request)
	body, encodeErr := encode(request)
	body, extraErr := withExtra(body, opts.ExtraBody)
	return newEndpoint(config, opts.MaxRetries, codec, body, targetErr, modelErr, encodeErr, extraErr)
}

// suitModel returns req with the settings that its model needs in order to take
// tools, and reports what the codec or the SDK would still refuse it for.
func suitModel(codec *chat.Codec, req openai.ChatCompletionRequest) (openai.ChatCompletionRequest, error) {
	//nolint:staticcheck // MaxTokens is deprecated, and this is what moves users off it
	body, _ := encode(openai.ChatCompletionRequest{MaxTokens: req.MaxTokens, MaxCompletionTokens: req.MaxCompletionTokens, ReasoningEffort: req.ReasoningEffort})
	body, codecErr := codec.SuitModel(body)
	req.MaxTokens = int(gjson.Get(body, "max_tokens").Int()) //nolint:staticcheck // as above
	req.MaxCompletionTokens = int(gjson.Get(body, "max_completion_tokens").Int())
	req.ReasoningEffort = gjson.Get(body, "reasoning_effort").Str

	withTools := req
	withTools.Tools = []openai.Tool{{Type: openai.ToolTypeFunction}}
	return req, cmp.Or(openai.NewReasoningValidator().Validate(withTools), codecErr)
}
