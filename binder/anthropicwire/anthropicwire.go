// Package anthropicwire connects the binder to Anthropic's Messages API,
// through the official SDK. Start with [New].
package anthropicwire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/protocol"
	messages "github.com/toolcrib/toolcrib/internal/protocol/anthropic"
	"github.com/toolcrib/toolcrib/internal/protocol/exchange"
)

const defaultMaxTokens = 8192

// Options configure [New]. Nil and the zero value mean the defaults.
type Options struct {
	// Mode overrides the one chosen for the model: positional for models known
	// to take inline tools, deferred for other Claude models from 4.5 and on
	// Vertex AI, and append for any other. Set it for a gateway that lacks those features.
	Mode binder.Mode
	// Request holds any other settings, such as MaxTokens (by default 8,192),
	// Thinking, Betas, the TTL in CacheControl, and hosted Tools. It must not
	// supply messages, system text or functions.
	Request anthropic.BetaMessageNewParams
	// NoCache turns prompt caching off.
	NoCache bool
}

type model struct {
	codec    *messages.Codec
	service  anthropic.BetaMessageService
	wire     binder.Wire
	headers  anthropic.BetaMessageNewParams // what the SDK needs besides the body
	settings string
	err      error
}

// New returns a model that is safe for concurrent use. Keys, retries and the
// HTTP client are the client's, but a redirect to another origin is not followed.
func New(client anthropic.Client, name string, opts *Options) binder.Model {
	if opts == nil {
		opts = new(Options)
	}
	setup, clientErr := setupOf(client.Beta.Messages)
	setup.target.Model, setup.target.Mode = name, opts.Mode
	m := &model{codec: messages.New(setup.target), service: client.Beta.Messages}
	m.service.Options = slices.Concat(m.service.Options, setup.withinOrigin())
	request := opts.Request
	request.Model, request.MaxTokens = anthropic.Model(name), cmp.Or(request.MaxTokens, defaultMaxTokens) //nolint:unconvert // Model is the SDK's to redefine
	m.headers = anthropic.BetaMessageNewParams{
		Model: request.Model, MaxTokens: request.MaxTokens, Betas: slices.Clone(request.Betas),
		UserProfileID: request.UserProfileID, WorkspaceID: request.WorkspaceID,
	}
	for _, beta := range m.codec.Betas() {
		if !slices.Contains(request.Betas, beta) {
			m.headers.Betas = append(m.headers.Betas, beta)
		}
	}
	var nameErr, modeErr, settingsErr error
	if name == "" {
		nameErr = errors.New("the model has no name")
	}
	m.wire, modeErr = m.codec.Wire()
	m.settings, settingsErr = m.settingsOf(request, opts.NoCache)
	for _, hosted := range gjson.Get(m.settings, "tools.#.name").Array() {
		m.wire.Hosted = append(m.wire.Hosted, hosted.Str)
	}
	if err := errors.Join(clientErr, nameErr, modeErr, settingsErr); err != nil {
		m.err = fmt.Errorf("anthropicwire: %w", err)
	}
	return m
}

func (m *model) settingsOf(request anthropic.BetaMessageNewParams, noCache bool) (string, error) {
	body, err := plain.Marshal(request)
	if err != nil {
		return "", err
	}
	var e protocol.Editor
	if noCache {
		body = e.Delete(body, "cache_control")
	} else if !gjson.Get(body, "cache_control").Exists() {
		body = e.Set(body, "cache_control", `{"type":"ephemeral"}`)
	}
	settings, err := m.codec.Settings(body)
	return settings, errors.Join(e.Err(), err)
}

// Wire implements [binder.Model].
func (m *model) Wire() (binder.Wire, error) { return m.wire, m.err }

// Generate implements [binder.Model].
func (m *model) Generate(ctx context.Context, req *binder.Request) (binder.Response, error) {
	if m.err != nil {
		return binder.Response{}, m.err
	}
	var watch exchange.Watch
	opts := []option.RequestOption{option.WithMiddleware(watch.Do)}
	if exchange.HasSpan(ctx) {
		opts = append(opts, option.WithoutOpenTelemetry())
	}
	resp, err := m.codec.Generate(m.settings, req, func(body string, stream bool) (io.ReadCloser, error) {
		reply, err := m.post(ctx, stream, append(opts, option.WithRequestBody("application/json", []byte(body)))...)
		if err != nil {
			return nil, blameImages(watch.Failure(err), body)
		}
		return reply, nil
	})
	return resp, watch.Printable(err)
}

// blameImages adds to a fault the images of a request's body that the provider has pointed at.
func blameImages(fault error, body string) error {
	failed, _ := errors.AsType[*binder.ModelError](fault)
	if refusal, ok := errors.AsType[*anthropic.Error](fault); ok && errors.Is(fault, binder.ErrImageRefused) {
		failed.Blame = messages.BlamedImages(body, refusal.RawJSON())
	}
	return fault
}

// post has the SDK make a request, and returns the body of its response.
func (m *model) post(ctx context.Context, stream bool, opts ...option.RequestOption) (io.ReadCloser, error) {
	// The SDK insists on streaming a reply that may be very long.
	_, tooLong := anthropic.CalculateNonStreamingTimeout(int(m.headers.MaxTokens), m.headers.Model, m.service.Options)
	if !stream && tooLong == nil {
		message, err := m.service.New(ctx, m.headers, opts...)
		if err != nil {
			return nil, err
		}
		raw := cmp.Or(message, new(anthropic.BetaMessage)).RawJSON() // the message is nil if the body is null
		return io.NopCloser(strings.NewReader(raw)), nil
	}
	var resp *http.Response
	events := m.service.NewStreaming(ctx, m.headers, append(opts, option.WithResponseInto(&resp))...)
	if err := events.Err(); err != nil {
		_ = events.Close()
		return nil, err
	}
	// The codec reads the events. Closing the SDK's stream also ends its span.
	return struct {
		io.Reader
		io.Closer
	}{resp.Body, events}, nil
}
