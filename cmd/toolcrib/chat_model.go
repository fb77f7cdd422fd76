package main

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/sashabaranov/go-openai"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/anthropicwire"
	"github.com/toolcrib/toolcrib/binder/openaiwire"
)

// modelFlags say which model to talk to, and how.
type modelFlags struct {
	Wire      string `group:"Model" required:"" enum:"responses,chat,anthropic" placeholder:"API" help:"The API: responses, chat or anthropic."`
	Model     string `group:"Model" required:"" placeholder:"NAME" help:"The model's name."`
	Mode      string `group:"Model" placeholder:"MODE" help:"How tool changes travel: positional, deferred, append or dispatch. The default suits the API and model."`
	BaseURL   string `group:"Model" placeholder:"URL" help:"Another endpoint than the provider's. The default is OPENAI_BASE_URL or ANTHROPIC_BASE_URL."`
	MaxTokens uint32 `group:"Model" placeholder:"N" help:"The most tokens in one reply."`
}

func (f *modelFlags) model() (binder.Model, error) {
	provider := "OPENAI"
	if f.Wire == "anthropic" {
		provider = "ANTHROPIC"
	}
	key := strings.TrimSpace(os.Getenv(provider + "_API_KEY"))
	base := strings.TrimRight(cmp.Or(f.BaseURL, os.Getenv(provider+"_BASE_URL")), "/")
	if base == "" && key == "" {
		return nil, fmt.Errorf("set %s_API_KEY, or give --base-url for a server that needs no key", provider)
	}
	if u, err := url.Parse(base); base != "" && (err != nil || u.Scheme != "http" && u.Scheme != "https") {
		return nil, fmt.Errorf("--base-url, or %s_BASE_URL, must start with http:// or https://", provider)
	}

	mode, maxTokens := binder.Mode(f.Mode), int(f.MaxTokens)
	if f.Wire == "anthropic" {
		// The SDK adds "/v1" itself, and would otherwise look for other credentials to send.
		opts := []option.RequestOption{option.WithoutEnvironmentDefaults(), option.WithAPIKey(key)}
		if base != "" {
			opts = append(opts, option.WithBaseURL(strings.TrimSuffix(base, "/v1")))
		}
		client := anthropic.NewClient(opts...)
		return anthropicwire.New(client, f.Model, &anthropicwire.Options{Mode: mode, Request: anthropic.BetaMessageNewParams{MaxTokens: int64(maxTokens)}}), nil
	}
	config := openai.DefaultConfig(key)
	config.BaseURL = cmp.Or(base, config.BaseURL)
	if f.Wire == "chat" {
		return openaiwire.Chat(config, f.Model, &openaiwire.ChatOptions{Mode: mode, Request: openai.ChatCompletionRequest{MaxCompletionTokens: maxTokens}}), nil
	}
	return openaiwire.Responses(config, f.Model, &openaiwire.ResponsesOptions{Mode: mode, Request: openai.CreateResponseRequest{MaxOutputTokens: maxTokens}}), nil
}
