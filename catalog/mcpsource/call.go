package mcpsource

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/internal/progress"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/secret"
)

const (
	// settleLimit is how long a call's result may wait for a listing.
	settleLimit = 2 * time.Second

	// A server may answer a call by asking to be called again. These bound that.
	maxRounds       = 100
	firstRoundPause = 10 * time.Millisecond
	lastRoundPause  = 2 * time.Second
)

// callerKey holds, in the context of a tool call, the caller's *credentials.
type callerKey struct{}

// A call is one use of a tool.
type call struct {
	source  *source
	params  *mcp.CallToolParams
	secrets secret.Set
	link    *link
	feed    *progressFeed // nil if nobody listens
	// refusal says why the last request is known not to have been carried out.
	refusal error
}

func (s *source) handler(tool string) catalog.Handler {
	return func(ctx context.Context, arguments json.RawMessage) (catalog.Result, error) {
		if err := ctx.Err(); err != nil {
			return catalog.Result{}, err
		}
		c := &call{source: s, params: &mcp.CallToolParams{Name: tool}, secrets: s.secrets}
		if len(arguments) > 0 {
			c.params.Arguments = arguments
		}
		result, err := c.route(ctx)
		if err == nil {
			s.settle(ctx)
		}
		return result, err
	}
}

// route makes the call on the link that suits the caller's credentials.
func (c *call) route(ctx context.Context) (catalog.Result, error) {
	s := c.source
	if c.link = s.acquire(); c.link == nil {
		return catalog.Result{}, catalog.Errorf(textUnavailable, s.name)
	}
	defer s.release(c.link)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.link.ctx, cancel)()
	if s.server.HeadersFunc == nil {
		return c.run(ctx)
	}

	// The headers are asked for once, so that those which chose the session are the ones sent.
	caller, err := askCredentials(ctx, &s.server)
	if err != nil {
		return catalog.Result{}, fmt.Errorf("mcpsource: headers for server %q: %w", s.name, err)
	}
	ctx, c.secrets = context.WithValue(ctx, callerKey{}, caller), c.secrets.With(caller.values()...)
	if c.link.admits(caller) {
		return c.run(ctx)
	}

	own, err := s.sessionFor(ctx, caller, c.link)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return catalog.Result{}, ctx.Err()
	case errors.As(err, new(statusError)) || errors.Is(err, errTooManySessions):
		return catalog.Result{}, catalog.Errorf(textRefused, s.name, err)
	default:
		c.link.changed() // see whether the server is still there
		return catalog.Result{}, catalog.Errorf(textUnavailable, s.name)
	}
	defer s.sessions.release(own)
	c.link = own.link
	result, err := c.run(ctx)
	if errors.Is(c.refusal, statusError(http.StatusNotFound)) || errors.Is(c.refusal, statusError(http.StatusBadRequest)) {
		s.sessions.drop(own) // the server has forgotten it
	}
	return result, err
}

// run sends the call, and sends it again only where the server asks for that.
func (c *call) run(ctx context.Context) (catalog.Result, error) {
	if listen := progress.From(ctx); listen != nil && c.link.conn != nil {
		var finish func()
		c.feed, finish = c.link.progress.open(listen, c.secrets)
		defer finish()
		c.params.SetProgressToken(c.feed.token)
	}
	pause := backoff.ExponentialBackOff{InitialInterval: firstRoundPause, MaxInterval: lastRoundPause, Multiplier: 2}
	for range maxRounds {
		raw, err := c.send(ctx)
		if err != nil {
			return catalog.Result{}, c.failure(ctx, err)
		}
		switch kind := resultType(raw); {
		case kind == resultComplete:
			return readResult(raw, c.secrets), nil
		case kind != resultInputRequired:
			return catalog.Result{}, c.unknownOutcome(ctx, unknownResultType(kind))
		case len(gjson.Get(raw, "inputRequests").Map()) > 0:
			return catalog.Result{}, catalog.Errorf(textNeedsInput, c.source.name)
		}
		c.params.RequestState = gjson.Get(raw, "requestState").Str
		select {
		case <-time.After(pause.NextBackOff()):
		case <-ctx.Done():
			return catalog.Result{}, c.unknownOutcome(ctx, ctx.Err())
		}
	}
	return catalog.Result{}, c.unknownOutcome(ctx, fmt.Errorf("it asked to be called again more than the limit of %d times", maxRounds))
}

// send makes one request, and returns its result as JSON.
func (c *call) send(ctx context.Context) (string, error) {
	t := newTap(ctx, methodCallTool)
	t.feed = c.feed
	decoded, err := c.link.session.CallTool(t.ctx, c.params)
	if err != nil && ctx.Err() != nil && c.link.conn != nil {
		// Keep the link open until the server has heard of the cancellation.
		c.link.calls.Go(func() {
			select {
			case <-t.told:
			case <-time.After(grace):
			}
		})
	}
	t.update(func() { c.refusal = t.refusal })
	return t.resultOr(decoded, err)
}

// failure tells apart a call that was answered with an error, one that was not
// carried out, and one that was lost.
func (c *call) failure(ctx context.Context, err error) error {
	if ctx.Err() == nil || errors.Is(ctx.Err(), context.DeadlineExceeded) {
		c.link.changed() // the server may be gone, hung, or without this tool now
	}
	name := c.source.name
	status, turnedDown := errors.AsType[statusError](c.refusal)
	answer, answered := errors.AsType[*jsonrpc.Error](err)
	switch {
	case answered && !fromTransport(answer) && (turnedDown || !fromTransport(err)):
		return catalog.Errorf(textFailed, name, printable(answer, c.secrets))
	case turnedDown:
		return catalog.Errorf(textRefused, name, status)
	case c.refusal != nil:
		// This refusal names an address, and so is not for the model.
		return catalog.Errorf(textUnavailable, name)
	}
	return c.unknownOutcome(ctx, err)
}

func (c *call) unknownOutcome(ctx context.Context, err error) error {
	cause := ctx.Err()
	if cause == nil {
		cause = printable(err, c.secrets)
	}
	return fmt.Errorf("mcpsource: server %q: %w: %w", c.source.name, catalog.ErrOutcomeUnknown, cause)
}

// The kinds of result that the protocol defines.
const (
	resultComplete      = "complete"
	resultInputRequired = "input_required"
)

// resultType returns the kind of a result. Older revisions name none.
func resultType(result string) string {
	if kind := gjson.Get(result, "resultType"); kind.Type != gjson.Null {
		return kind.String()
	}
	return resultComplete
}

func unknownResultType(kind string) error {
	return fmt.Errorf("the reply has the unknown resultType %q", plain.Cut(kind, 100))
}

// settle waits for a listing that is due, so that when a call changes the
// server's tools, the very next step has them.
func (s *source) settle(ctx context.Context) {
	s.mu.Lock()
	r := s.next
	if r == nil {
		r = s.active
	}
	s.mu.Unlock()
	limit := settleLimit
	if deadline, ok := ctx.Deadline(); ok {
		limit = min(limit, time.Until(deadline)/2) // a result in hand must not time out
	}
	select {
	case <-r.done:
	case <-ctx.Done():
	case <-s.ctx.Done():
	case <-time.After(limit):
	}
}

// fromTransport reports whether err holds one of the JSON-RPC errors that the SDK
// makes up when it is closing or HTTP fails. A server's error beside one of those
// may be the answer to some other request, such as one to resume a stream.
func fromTransport(err error) bool {
	const closing, rejected = -32004, -32005
	return errors.Is(err, mcp.ErrConnectionClosed) || errors.Is(err, &jsonrpc.Error{Code: closing}) || errors.Is(err, &jsonrpc.Error{Code: rejected})
}
