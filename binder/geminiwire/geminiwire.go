// Package geminiwire connects the binder to Google's generateContent, on the
// Gemini API or Vertex AI, with a client of the official SDK. Start with [New].
package geminiwire

import (
	"context"
	"errors"
	"fmt"
	"io"

	"google.golang.org/genai"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/protocol/gemini"
)

// Options configure [New]. Nil and the zero value mean the defaults.
type Options struct {
	// Mode is [binder.ModeAppend] by default. [binder.ModeDispatch] keeps the
	// prompt cache when tools change, and gives up native calls for it.
	Mode binder.Mode
	// Request holds any other settings, such as MaxOutputTokens, ThinkingConfig,
	// SafetySettings and hosted Tools. It must not supply system text, functions or
	// cached content. HTTPOptions belong to the client.
	Request genai.GenerateContentConfig
	// MaxRetries is for a request that meets 429, 5xx or no connection. The default
	// is 2, or what the client's RetryOptions.Attempts allow; negative means none.
	MaxRetries int
}

type model struct {
	codec    *gemini.Codec
	endpoint *endpoint
	settings string // the body of every request, before its functions and contents
	wire     binder.Wire
	err      error
}

// New returns a model that is safe for concurrent use. The backend, credentials,
// base URL, headers, timeout and HTTP client are the client's.
func New(client *genai.Client, name string, opts *Options) binder.Model {
	if opts == nil {
		opts = new(Options)
	}
	m := new(model)
	if err := m.configure(client, name, opts); err != nil {
		m.err = fmt.Errorf("geminiwire: %w", err)
	}
	return m
}

func (m *model) configure(client *genai.Client, name string, opts *Options) (err error) {
	switch {
	case client == nil || client.Models == nil:
		return errors.New("the client was not made by genai.NewClient")
	case name == "":
		return errors.New("the model has no name")
	}
	config := client.ClientConfig()
	if m.endpoint, err = newEndpoint(config, name, opts.MaxRetries); err != nil {
		return err
	}
	onVertex := config.Backend == genai.BackendVertexAI
	m.codec = gemini.New(protocol.Target{Host: m.endpoint.model.Hostname(), Vertex: onVertex, Model: name, Mode: opts.Mode})
	if m.wire, err = m.codec.Wire(); err != nil {
		return err
	}
	body, err := encodeSettings(client, name, opts.Request)
	if err != nil {
		return err
	}
	m.settings, err = m.codec.Settings(body)
	return err
}

// Wire implements [binder.Model].
func (m *model) Wire() (binder.Wire, error) { return m.wire, m.err }

// Generate implements [binder.Model].
func (m *model) Generate(ctx context.Context, req *binder.Request) (binder.Response, error) {
	if m.err != nil {
		return binder.Response{}, m.err
	}
	if timeout := m.endpoint.timeout; timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	x := &watchedClient{endpoint: m.endpoint}
	resp, err := m.codec.Generate(m.settings, req, func(body string, stream bool) (io.ReadCloser, error) {
		return x.send(ctx, body, stream)
	})
	return resp, x.watch.Printable(err)
}
