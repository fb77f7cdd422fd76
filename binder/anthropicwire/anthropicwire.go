// Package anthropicwire connects the binder to Anthropic's Messages API,
// through the official SDK. Start with [New].
package anthropicwire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/retry"
	"github.com/toolcrib/toolcrib/internal/wire"
)

const (
	api              = "anthropic"
	inlineToolsBeta  = "inline-tools-2026-09-15"
	defaultMaxTokens = 8192
	// maxPauses is how often one reply is continued after a hosted tool has paused it.
	maxPauses = 10
)

// notHosted matches the types of tool that the app would have to run, or that would pick its tools.
var notHosted = regexp.MustCompile(`^($|custom$|(bash|browser|computer|memory|text_editor|tool_search)_)`)

// Options configure [New]. Nil and the zero value mean the defaults.
type Options struct {
	// Mode overrides the one chosen for the model: positional for models known
	// to take inline tools, deferred for other Claude models from 4.5, and
	// append for any other. Set it for a gateway that lacks those features.
	Mode binder.Mode
	// Request holds any other settings, such as MaxTokens (by default 8,192),
	// Thinking, Betas, the TTL in CacheControl, and hosted Tools. It must not
	// supply messages, system text or functions.
	Request anthropic.BetaMessageNewParams
	// NoCache turns prompt caching off.
	NoCache bool
}

type model struct {
	traits
	messages anthropic.BetaMessageService
	wire     binder.Wire
	headers  anthropic.BetaMessageNewParams // what the SDK needs besides the body
	base     string                         // the body of every request, before its tools and messages
	hosted   []string
	marker   string // the value of cache_control, or ""
	err      error
}

// New returns a model that is safe for concurrent use. Keys, retries and the
// HTTP client are the client's.
func New(client anthropic.Client, name string, opts *Options) binder.Model {
	if opts == nil {
		opts = new(Options)
	}
	m := &model{traits: traitsOf(name), messages: client.Beta.Messages}
	m.wire = binder.Wire{API: api, Model: name, Mode: cmp.Or(opts.Mode, m.mode), Revocable: true}
	request := opts.Request
	request.Model, request.MaxTokens = anthropic.Model(name), cmp.Or(request.MaxTokens, defaultMaxTokens) //nolint:unconvert // Model is the SDK's to redefine
	m.headers = anthropic.BetaMessageNewParams{
		Model: request.Model, MaxTokens: request.MaxTokens, Betas: slices.Clone(request.Betas),
		UserProfileID: request.UserProfileID, WorkspaceID: request.WorkspaceID,
	}
	if m.wire.Mode == binder.ModePositional && !slices.Contains(request.Betas, inlineToolsBeta) {
		m.headers.Betas = append(m.headers.Betas, inlineToolsBeta)
	}
	base, err := plain.Marshal(request)
	errs := []error{
		err,
		wire.CheckMode("Messages", m.wire.Mode, binder.ModePositional, binder.ModeDeferred, binder.ModeAppend, binder.ModeDispatch),
		wire.CheckFields(base, "messages", "system", "context_management", "compaction", "thread", "stream"),
	}
	if name == "" {
		errs = append(errs, errors.New("the model has no name"))
	}
	for _, tool := range gjson.Get(base, "tools").Array() {
		m.hosted = append(m.hosted, wire.Delete(tool.Raw, "cache_control")) // we use all the breakpoints
		m.wire.Hosted = append(m.wire.Hosted, tool.Get("name").Str)
		if kind := tool.Get("type").Str; notHosted.MatchString(kind) || tool.Get("defer_loading").Bool() {
			errs = append(errs, fmt.Errorf("the request has the tool %q; only hosted tools that are not deferred go there, and functions go in the catalog", cmp.Or(tool.Get("name").Str, kind)))
		}
	}
	m.marker = cmp.Or(gjson.Get(base, "cache_control").Raw, `{"type":"ephemeral"}`)
	m.base = wire.Delete(wire.Delete(wire.Delete(base, "messages"), "tools"), "cache_control")
	if opts.NoCache {
		m.marker = ""
	}
	if err := errors.Join(errs...); err != nil {
		m.err = fmt.Errorf("anthropicwire: %w", err)
	}
	return m
}

// Wire implements [binder.Model].
func (m *model) Wire() (binder.Wire, error) { return m.wire, m.err }

// Generate implements [binder.Model].
func (m *model) Generate(ctx context.Context, req *binder.Request) (binder.Response, error) {
	if m.err != nil {
		return binder.Response{}, m.err
	}
	p := m.translate(req)
	var r reply
	for range maxPauses + 1 {
		if err := m.send(ctx, p.body(r.blocks), req.OnText, &r); err != nil {
			return binder.Response{Usage: r.usage}, err
		}
		if r.stop != "pause_turn" || len(r.calls) > 0 {
			return r.response(m.provider, p.prefix.String())
		}
	}
	return binder.Response{Usage: r.usage}, wire.Fail(binder.FaultStalled, fmt.Sprintf("the turn was paused more than %d times", maxPauses))
}

// send makes one request, and adds its answer to r.
func (m *model) send(ctx context.Context, body string, onText func(string), r *reply) error {
	sent := false
	opts := []option.RequestOption{
		option.WithRequestBody("application/json", []byte(body)),
		option.WithMiddleware(func(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
			sent = true
			resp, err := wire.Limit(next(req))
			if retry.WaitsTooLong(resp) {
				resp.Header.Set("X-Should-Retry", "false") // the SDK would wait for any time
			}
			return resp, err
		}),
	}
	// The SDK insists on streaming a reply that may be very long.
	_, tooLong := anthropic.CalculateNonStreamingTimeout(int(m.headers.MaxTokens), m.headers.Model, m.messages.Options)
	if onText == nil && tooLong == nil {
		message, err := m.messages.New(ctx, m.headers, opts...)
		if err != nil {
			return failure(err, sent)
		}
		return r.add(cmp.Or(message, new(anthropic.BetaMessage)).RawJSON(), nil) // it is nil if the body is null
	}
	stream := m.messages.NewStreaming(ctx, m.headers, opts...)
	defer stream.Close()
	a := assembly{texts: growing{}, inputs: growing{}}
	for stream.Next() {
		if err := a.take(stream.Current(), onText); err != nil {
			return wire.Failure(err, 0)
		}
	}
	if err := stream.Err(); err != nil {
		return failure(err, sent)
	}
	if !a.ended {
		return wire.Failure(wire.ErrCut, 0)
	}
	return r.add(a.message.RawJSON(), a.inputs)
}

func failure(err error, sent bool) error {
	e, isAPI := errors.AsType[*anthropic.Error](err)
	switch {
	case isAPI && e.StatusCode >= http.StatusBadRequest:
		return wire.Failure(err, e.StatusCode)
	case isAPI: // in mid-stream
		if strings.Contains(e.RawJSON(), `"invalid_request_error"`) {
			return wire.Wrap(binder.FaultRejected, err)
		}
		return wire.Wrap(binder.FaultUnavailable, err)
	case !sent: // such as for want of a key
		return wire.Wrap(binder.FaultRejected, err)
	}
	return wire.Failure(err, 0)
}
