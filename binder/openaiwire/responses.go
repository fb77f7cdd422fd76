package openaiwire

import (
	"cmp"
	"maps"

	"github.com/sashabaranov/go-openai"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/protocol/responses"
)

// firstAzureDate dates the oldest version of Azure's API that has Responses.
const firstAzureDate = "2025-03-01"

// ResponsesOptions configure [Responses]. Nil and the zero value mean the defaults.
type ResponsesOptions struct {
	// Mode is [binder.ModePositional], [binder.ModeAppend], [binder.ModeDispatch]
	// or [binder.ModeAllowed]. The default is the first on OpenAI's own endpoint
	// and the second on any other, since other servers may drop positional tools
	// without an error.
	Mode binder.Mode
	// Request holds any other settings, such as Reasoning, Store, ExtraBody and
	// hosted Tools. It must not supply input, instructions or functions.
	Request openai.CreateResponseRequest
	// MaxRetries is as in [ChatOptions].
	MaxRetries int
}

// Responses returns a model on the Responses API. config may be for Azure or a
// compatible server, and may have its own HTTP client. A version of Azure's API
// that has no Responses, such as go-openai's default, becomes 2025-03-01-preview.
func Responses(config openai.ClientConfig, model string, opts *ResponsesOptions) binder.Model {
	if opts == nil {
		opts = new(ResponsesOptions)
	}
	target, targetErr := targetOf(config, model, opts.Mode)
	// Versions sort by their dates, and names such as "preview" sort after them all.
	if isAzure(config) && config.APIVersion != "" && config.APIVersion < firstAzureDate {
		config.APIVersion = firstAzureDate + "-preview"
	}
	request := opts.Request
	request.Model, request.ExtraBody = model, nil
	body, encodeErr := encode(request)
	extra := map[string]any{"store": *cmp.Or(request.Store, new(false))} // the provider would keep every reply
	maps.Copy(extra, opts.Request.ExtraBody)
	body, extraErr := withExtra(body, extra)
	return newEndpoint(config, opts.MaxRetries, responses.New(target), body, targetErr, encodeErr, extraErr)
}
