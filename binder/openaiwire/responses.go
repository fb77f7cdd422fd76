package openaiwire

import (
	"cmp"
	"fmt"
	"maps"

	"github.com/sashabaranov/go-openai"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/protocol/responses"
)

// firstAzureVersion is the oldest version of Azure's API that has Responses.
const firstAzureVersion = "2025-03-01-preview"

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
// compatible server, and may have its own HTTP client. go-openai's default
// version of Azure's API is too old, and becomes 2025-03-01-preview.
func Responses(config openai.ClientConfig, model string, opts *ResponsesOptions) binder.Model {
	if opts == nil {
		opts = new(ResponsesOptions)
	}
	target, targetErr := targetOf(config, model, opts.Mode)
	config, versionErr := withAzureVersion(config)
	request := opts.Request
	request.Model, request.ExtraBody = model, nil
	body, encodeErr := encode(request)
	extra := map[string]any{"store": *cmp.Or(request.Store, new(false))} // the provider would keep every reply
	maps.Copy(extra, opts.Request.ExtraBody)
	body, extraErr := withExtra(body, extra)
	return newEndpoint(config, opts.MaxRetries, responses.New(target), body, targetErr, versionErr, encodeErr, extraErr)
}

// withAzureVersion returns config with a version of Azure's API that has Responses.
func withAzureVersion(config openai.ClientConfig) (openai.ClientConfig, error) {
	switch version := config.APIVersion; {
	case !isAzure(config) || version == "":
	case version == openai.DefaultAzureConfig("", "").APIVersion:
		config.APIVersion = firstAzureVersion
	case version < "2025-03-01": // names such as "preview" sort after every date
		return config, fmt.Errorf("the config's APIVersion is %s, but Azure has Responses only from %s", version, firstAzureVersion)
	}
	return config, nil
}
