package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/url"
	"os"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/sashabaranov/go-openai"
	"google.golang.org/genai"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/anthropicwire"
	"github.com/toolcrib/toolcrib/binder/geminiwire"
	"github.com/toolcrib/toolcrib/binder/openaiwire"
	"github.com/toolcrib/toolcrib/internal/secret"
)

// modelFlags say which model to talk to, and how.
type modelFlags struct {
	Wire      string      `group:"Model" required:"" enum:"responses,chat,anthropic,gemini" placeholder:"API" help:"The API: responses, chat, anthropic or gemini."`
	Model     string      `group:"Model" required:"" placeholder:"NAME" help:"The model's name."`
	Mode      binder.Mode `group:"Model" placeholder:"MODE" help:"How tool changes travel: positional, deferred, append, dispatch or allowed. The default suits the API and model."`
	BaseURL   string      `group:"Model" placeholder:"URL" help:"Another endpoint than the provider's. The default is OPENAI_BASE_URL, ANTHROPIC_BASE_URL or GOOGLE_GEMINI_BASE_URL."`
	MaxTokens uint32      `group:"Model" placeholder:"N" help:"The most tokens in one reply."`
}

func (f *modelFlags) model(ctx context.Context) (binder.Model, error) {
	key, base, err := f.endpoint()
	if err != nil {
		return nil, err
	}
	switch f.Wire {
	case "anthropic":
		return f.anthropicModel(key, base), nil
	case "gemini":
		return f.geminiModel(ctx, key, base)
	}
	return f.openAIModel(key, base), nil
}

// endpoint returns the key and the base URL, of which one may be empty.
func (f *modelFlags) endpoint() (key, base string, _ error) {
	keyVariable, urlVariable := "OPENAI_API_KEY", "OPENAI_BASE_URL"
	switch f.Wire {
	case "anthropic":
		keyVariable, urlVariable = "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"
	case "gemini":
		keyVariable, urlVariable = "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL"
	}
	key = strings.TrimSpace(os.Getenv(keyVariable))
	base = strings.TrimRight(cmp.Or(f.BaseURL, os.Getenv(urlVariable)), "/")
	if base == "" && key == "" {
		return "", "", fmt.Errorf("set %s, or give --base-url for a server that needs no key", keyVariable)
	}
	if u, err := url.Parse(base); base != "" && (err != nil || u.Scheme != "http" && u.Scheme != "https") {
		return "", "", fmt.Errorf("--base-url, or %s, must start with http:// or https://", urlVariable)
	}
	return key, base, nil
}

func (f *modelFlags) openAIModel(key, base string) binder.Model {
	config := openai.DefaultConfig(key)
	config.BaseURL = cmp.Or(base, config.BaseURL)
	if f.Wire == "chat" {
		request := openai.ChatCompletionRequest{MaxCompletionTokens: int(f.MaxTokens)}
		return openaiwire.Chat(config, f.Model, &openaiwire.ChatOptions{Mode: f.Mode, Request: request})
	}
	request := openai.CreateResponseRequest{MaxOutputTokens: int(f.MaxTokens)}
	return openaiwire.Responses(config, f.Model, &openaiwire.ResponsesOptions{Mode: f.Mode, Request: request})
}

func (f *modelFlags) anthropicModel(key, base string) binder.Model {
	// The SDK adds "/v1" itself, and would otherwise look for other credentials to send.
	opts := []option.RequestOption{option.WithoutEnvironmentDefaults(), option.WithAPIKey(key)}
	if base != "" {
		opts = append(opts, option.WithBaseURL(strings.TrimSuffix(base, "/v1")))
	}
	request := anthropic.BetaMessageNewParams{MaxTokens: int64(f.MaxTokens)}
	return anthropicwire.New(anthropic.NewClient(opts...), f.Model, &anthropicwire.Options{Mode: f.Mode, Request: request})
}

func (f *modelFlags) geminiModel(ctx context.Context, key, base string) (binder.Model, error) {
	// The SDK adds the API's version itself. Preview models exist only in v1beta.
	address := genai.HTTPOptions{BaseURL: strings.TrimSuffix(base, "/v1beta"), APIVersion: "v1beta"}
	if root, stable := strings.CutSuffix(base, "/v1"); stable {
		address = genai.HTTPOptions{BaseURL: root, APIVersion: "v1"}
	}
	// The SDK insists on a key, and would otherwise look for one in other variables.
	client, err := genai.NewClient(ctx, &genai.ClientConfig{Backend: genai.BackendGeminiAPI, APIKey: cmp.Or(key, "none"), HTTPOptions: address})
	if err != nil {
		return nil, secret.Of(key).HideError(err)
	}
	request := genai.GenerateContentConfig{MaxOutputTokens: int32(min(f.MaxTokens, math.MaxInt32))}
	return geminiwire.New(client, f.Model, &geminiwire.Options{Mode: f.Mode, Request: request}), nil
}
