package main

import (
	"fmt"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/sashabaranov/go-openai"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/anthropicwire"
	"github.com/toolcrib/toolcrib/binder/openaiwire"
)

// An endpoint is a model behind one of the real adapters.
type endpoint struct {
	wire, model string
	mode        binder.Mode
	url, key    string
	maxTokens   int // zero leaves the adapter's default
}

func (e endpoint) in(mode binder.Mode) endpoint {
	e.mode = mode
	return e
}

func (e endpoint) connect() (binder.Model, error) {
	config := openai.DefaultConfig(e.key)
	config.BaseURL = e.url
	switch e.wire {
	case "chat":
		return openaiwire.Chat(config, e.model, &openaiwire.ChatOptions{
			Mode: e.mode, Request: openai.ChatCompletionRequest{MaxCompletionTokens: e.maxTokens},
		}), nil
	case "responses":
		return openaiwire.Responses(config, e.model, &openaiwire.ResponsesOptions{
			Mode: e.mode, Request: openai.CreateResponseRequest{MaxOutputTokens: e.maxTokens},
		}), nil
	case "anthropic":
		client := anthropic.NewClient(option.WithoutEnvironmentDefaults(), option.WithBaseURL(e.url), option.WithAPIKey(e.key))
		return anthropicwire.New(client, e.model, &anthropicwire.Options{
			Mode: e.mode, Request: anthropic.BetaMessageNewParams{MaxTokens: int64(e.maxTokens)},
		}), nil
	}
	return nil, fmt.Errorf("unknown wire %q: want chat, responses or anthropic", e.wire)
}
