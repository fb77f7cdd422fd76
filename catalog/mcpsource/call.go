package mcpsource

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/catalog"
)

// settleLimit is how long a call's result may wait for a listing.
const settleLimit = 2 * time.Second

// callKey marks the context of a tool call.
type callKey struct{}

func (s *source) handler(tool string) catalog.Handler {
	return func(ctx context.Context, arguments json.RawMessage) (catalog.Result, error) {
		if err := ctx.Err(); err != nil {
			return catalog.Result{}, err
		}
		l := s.acquire()
		if l == nil {
			return catalog.Result{}, catalog.Errorf(textUnavailable, s.name)
		}
		ctx, cancel := context.WithCancel(context.WithValue(ctx, callKey{}, tool))
		defer cancel()
		defer context.AfterFunc(l.ctx, cancel)()

		result, err := s.call(ctx, l, tool, arguments)
		l.busy.Add(-1)
		l.calls.Done()
		if err == nil {
			s.settle(ctx)
		}
		return result, err
	}
}

// acquire returns the current link with one more call counted on it, or nil.
func (s *source) acquire() *link {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link == nil || s.link.ctx.Err() != nil {
		return nil
	}
	s.link.calls.Add(1)
	s.link.busy.Add(1)
	return s.link
}

// call sends one call, once, and tells apart a call that was answered, one that
// was not carried out, and one that was lost.
func (s *source) call(ctx context.Context, l *link, tool string, arguments json.RawMessage) (catalog.Result, error) {
	params := &mcp.CallToolParams{Name: tool}
	if len(arguments) > 0 {
		params.Arguments = arguments
	}
	t := newTap(ctx)
	raw, err := exchange(t, l.session.CallTool, params)
	if ctx.Err() != nil && l.conn != nil {
		l.calls.Go(func() { // keep the link open until the server has heard
			select {
			case <-t.told:
			case <-time.After(grace):
			}
		})
	}
	hidden := s.secrets
	var refusal error
	t.update(func() {
		if refusal = t.refusal; t.secrets != nil {
			hidden = hidden.With(t.secrets...)
		}
	})
	switch {
	case err == nil && needsInput(raw):
		return catalog.Result{}, catalog.Errorf(textNeedsInput, s.name)
	case err == nil:
		return readResult(raw, hidden), nil
	}
	if e, ok := errors.AsType[*credentialsError](refusal); ok {
		return catalog.Result{}, fmt.Errorf("mcpsource: headers for server %q: %w", s.name, e.error)
	}

	l.changed() // the server may be gone, hung, or without this tool now
	status, turnedDown := errors.AsType[statusError](refusal)
	answer, answered := errors.AsType[*jsonrpc.Error](err)
	switch {
	case answered && !fromTransport(answer) && (turnedDown || !fromTransport(err)):
		return catalog.Result{}, catalog.Errorf(textFailed, s.name, printable(answer, hidden))
	case turnedDown:
		return catalog.Result{}, catalog.Errorf(textRefused, s.name, status)
	case refusal != nil: // which names an address, and so is not for the model
		return catalog.Result{}, catalog.Errorf(textUnavailable, s.name)
	}
	cause := ctx.Err()
	if cause == nil {
		cause = printable(err, hidden)
	}
	return catalog.Result{}, fmt.Errorf("mcpsource: server %q: %w: %w", s.name, catalog.ErrOutcomeUnknown, cause)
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
	case <-time.After(limit):
	}
}

// fromTransport reports whether err holds one of the JSON-RPC errors that the SDK
// makes up when it is closing or HTTP fails. A server's error beside one of those
// may be the answer to some other request, such as one to resume a stream.
func fromTransport(err error) bool {
	return slices.ContainsFunc([]int64{-32003, -32004, -32005}, func(code int64) bool { return errors.Is(err, &jsonrpc.Error{Code: code}) })
}
