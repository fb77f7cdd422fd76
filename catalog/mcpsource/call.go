package mcpsource

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource/internal/rawclient"
)

// settleLimit is how long a call's result may wait for a listing.
const settleLimit = 2 * time.Second

func (s *source) handler(tool rawclient.Tool) catalog.Handler {
	// A new session may have another tool of this name, which has passed no check.
	unchanged := func() bool {
		now, found := findTool(s.state.Load().listed, tool.Name)
		return found && now == tool
	}
	return func(ctx context.Context, arguments json.RawMessage) (catalog.Result, error) {
		reply, err := s.send(ctx, rawclient.CallTool, rawclient.Params{Name: tool.Name, Arguments: arguments}, unchanged)
		if err != nil {
			return catalog.Result{}, err
		}
		s.offers.forget() // a tool may make resources, and not every server announces them
		s.noteLinks(ctx, reply.JSON, "content")
		s.settle(ctx)
		return readResult(reply.JSON, reply.Secrets), nil
	}
}

// send makes a request. If the server has forgotten our session, and so did not take it,
// the request is sent once more in a new one, provided that it is still valid there.
func (s *source) send(ctx context.Context, method string, params rawclient.Params, stillValid func() bool) (rawclient.Reply, error) {
	if err := ctx.Err(); err != nil {
		return rawclient.Reply{}, err
	}
	var caller *rawclient.Credentials
	if s.to.HeadersFunc != nil {
		// The headers are asked for once, so that those which chose the session are the ones sent.
		var err error
		if caller, err = s.to.Credentials(ctx); err != nil {
			return rawclient.Reply{}, fmt.Errorf("mcpsource: headers for server %q: %w", s.name, err)
		}
		ctx = caller.Attach(ctx)
	}
	reply, err := s.route(ctx, caller, method, params)
	if errors.Is(err, rawclient.ErrExpired) && s.renew(ctx) {
		if !stillValid() {
			return reply, catalog.Errorf(textChanged, s.name)
		}
		reply, err = s.route(ctx, caller, method, params)
	}
	if err != nil {
		return reply, s.failure(ctx, err)
	}
	return reply, nil
}

// route sends a request on the link that suits the caller's credentials, which may be nil.
func (s *source) route(ctx context.Context, caller *rawclient.Credentials, method string, params rawclient.Params) (rawclient.Reply, error) {
	listing := s.acquire()
	if listing == nil {
		return rawclient.Reply{}, errDown
	}
	defer s.release(listing)
	if caller == nil || listing.Admits(caller) {
		return listing.Send(ctx, method, params)
	}

	own, err := s.sessionFor(ctx, caller, listing)
	if errors.As(err, new(*rawclient.RefusedError)) {
		return rawclient.Reply{}, err
	} else if err != nil {
		return rawclient.Reply{}, rawclient.ErrUnreachable
	}
	defer s.sessions.release(own)
	reply, err := own.link.Send(ctx, method, params)
	if own.link.Expired() {
		s.sessions.drop(own)
	}
	return reply, err
}

// renew waits for a listing, which replaces a link that has expired. It reports whether the server is ready.
func (s *source) renew(ctx context.Context) bool {
	r := s.request()
	signal(s.retry)
	select {
	case <-r.done:
		return r.err == nil
	case <-ctx.Done():
	case <-s.ctx.Done():
	}
	return false
}

var errDown = errors.New("the server is down")

// failure says what became of a request, in words for the model where it may know.
func (s *source) failure(ctx context.Context, err error) error {
	if errors.Is(err, errDown) {
		return catalog.Errorf(textUnavailable, s.name)
	}
	if errors.Is(err, rawclient.ErrNeedsInput) && ctx.Err() == nil {
		return catalog.Errorf(textNeedsInput, s.name)
	}
	if !errors.Is(ctx.Err(), context.Canceled) {
		s.request() // the server may be gone, hung, or without this tool now
	}
	switch {
	case errors.As(err, new(*rawclient.AnswerError)):
		return catalog.Errorf(textFailed, s.name, err)
	case errors.As(err, new(*rawclient.RefusedError)):
		return catalog.Errorf(textRefused, s.name, err)
	case errors.Is(err, rawclient.ErrUnreachable):
		return catalog.Errorf(textUnavailable, s.name)
	}
	return fmt.Errorf("mcpsource: server %q: %w: %w", s.name, catalog.ErrOutcomeUnknown, cmp.Or(ctx.Err(), err))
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
