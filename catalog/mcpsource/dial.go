package mcpsource

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// lastHandshakeVersion is the newest revision that begins with initialize.
const lastHandshakeVersion = "2025-11-25"

// A greeting says how to open a link.
type greeting struct {
	version string       // of the protocol; if empty, the newest that both sides speak
	sse     bool         // use HTTP's older transport
	owner   *credentials // the caller whose session this is, or nil for the link that lists
}

// dial connects to the server, within the time limit for starting.
func (s *source) dial() (*link, error) {
	deadline := time.Now().Add(s.set.opts.StartTimeout)
	l, err := s.greet(deadline, greeting{sse: s.server.SSE})
	switch {
	case err == nil || s.ctx.Err() != nil || !time.Now().Before(deadline):
	case l.process != nil:
		// Some older servers exit when their first request is not initialize.
		l, err = s.greet(deadline, greeting{version: lastHandshakeVersion})
	case s.server.URL != "" && !l.sse && suggestsSSE(int(l.posted.Load())):
		first := err
		if l, err = s.greet(deadline, greeting{sse: true}); err != nil {
			err = fmt.Errorf("%w; and as SSE: %w", printable(first, s.secrets), printable(err, s.secrets))
		}
	}
	if err == nil {
		l.awaitSubscription()
	}
	return l, err
}

// suggestsSSE reports whether a status is the specification's sign of a server
// that may speak the older transport.
func suggestsSSE(status int) bool {
	return slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}, status)
}

// greet makes one attempt to open a link. If it fails, it returns the closed link
// with the error.
func (s *source) greet(deadline time.Time, how greeting) (*link, error) {
	l := s.newLink(how)
	if l.session != nil {
		return l, nil
	}

	limit := s.set.opts.StartTimeout
	timer := time.AfterFunc(time.Until(deadline), func() { l.cancel(fmt.Errorf("no answer within %v of starting", limit)) })
	defer timer.Stop()
	transport, err := s.transport(l)
	if err == nil {
		held := &heldTransport{Transport: transport, link: l}
		l.session, err = l.newClient(limit/3).Connect(l.ctx, held, &mcp.ClientSessionOptions{ProtocolVersion: how.version})
		if held.keep != nil && !held.keep() && err == nil {
			err = l.ctx.Err()
		}
	}
	if err != nil {
		if l.ctx.Err() != nil {
			err = context.Cause(l.ctx)
		}
		err = l.explain(err)
		l.close()
		return l, err
	}
	l.waiting.Go(func() {
		err := l.session.Wait()
		if err == nil {
			err = errors.New("the server closed the connection")
		}
		l.lose(err)
	})
	return l, nil
}

func (s *source) transport(l *link) (transport mcp.Transport, err error) {
	switch {
	case s.server.Transport != nil:
		transport, err = s.server.Transport(l.ctx)
	case s.server.URL != "" && l.sse:
		transport = &mcp.SSEClientTransport{Endpoint: s.server.URL, HTTPClient: s.server.HTTPClient, MaxEventSize: maxMessageBytes}
	case s.server.URL != "":
		transport = &mcp.StreamableClientTransport{Endpoint: s.server.URL, HTTPClient: s.server.HTTPClient, MaxEventSize: maxMessageBytes}
	default:
		if l.process, err = startProcess(&s.server); err == nil {
			transport, l.release = l.process.transport(), l.process.stop
		}
	}
	if err != nil {
		return nil, err
	}
	return s.tapped(l, transport)
}

// tapped returns a transport like the given one whose messages feed the taps of
// their requests. It leaves alone a kind of transport that it does not know,
// because its connection may have methods that a wrapper would hide from the SDK.
func (s *source) tapped(l *link, transport mcp.Transport) (_ mcp.Transport, err error) {
	switch t := transport.(type) {
	case *mcp.IOTransport, *mcp.InMemoryTransport, *mcp.CommandTransport:
		return &streamTransport{t, l}, nil
	case *mcp.SSEClientTransport:
		own := *t
		own.Endpoint, own.HTTPClient, err = l.httpClient(&s.server, t.Endpoint, t.HTTPClient, false)
		return &streamTransport{&own, l}, err
	case *mcp.StreamableClientTransport:
		own := *t
		own.Endpoint, own.HTTPClient, err = l.httpClient(&s.server, t.Endpoint, t.HTTPClient, t.OAuthHandler != nil)
		l.streamable = true
		return &own, err
	case *mcp.LoggingTransport:
		own := *t
		own.Transport, err = s.tapped(l, t.Transport)
		l.logged = true
		return &own, err
	case nil:
		return nil, errors.New("the Transport function returned no transport")
	}
	return transport, nil
}

// A heldTransport keeps the connection that it makes, so that we can cut it
// when the SDK would wait for a server that hangs.
type heldTransport struct {
	mcp.Transport
	link *link
	// Until keep is called, the end of the link's context cuts the connection.
	keep func() bool
}

func (t *heldTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	conn, err := t.Transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	t.link.conn = conn
	t.keep = context.AfterFunc(ctx, func() { _ = conn.Close() })
	return conn, nil
}
