package rawclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/catalog/mcpsource/internal/process"
)

// lastHandshakeVersion is the newest revision that begins with initialize.
const lastHandshakeVersion = "2025-11-25"

// A greeting says how to open a link.
type greeting struct {
	version string       // of the protocol; if empty, the newest that both sides speak
	sse     bool         // use HTTP's older transport
	owner   *Credentials // the caller whose session this is, or nil for the link that lists
}

// Dial connects to a server. The link lasts until it is closed, or ctx ends.
func Dial(ctx context.Context, to *Endpoint) (*Link, error) {
	l, err := greet(ctx, to, greeting{sse: to.SSE})
	switch {
	case err == nil || ctx.Err() != nil || errors.Is(err, errNoAnswer):
	case l.process != nil:
		// Some older servers exit when their first request is not initialize.
		l, err = greet(ctx, to, greeting{version: lastHandshakeVersion})
	case to.URL != "" && !l.sse && suggestsSSE(int(l.posted.Load())):
		first := err
		if l, err = greet(ctx, to, greeting{sse: true}); err != nil {
			err = fmt.Errorf("%w; and as SSE: %w", Printable(first, to.Secrets), Printable(err, to.Secrets))
		}
	}
	if err != nil {
		return nil, err
	}
	l.awaitSubscription()
	return l, nil
}

// DialAs opens another link to l's server, for one caller alone. If the server
// turns that caller down, the error is a [*RefusedError].
func (l *Link) DialAs(ctx context.Context, owner *Credentials) (*Link, error) {
	own, err := greet(ctx, l.to, greeting{version: l.Hello().ProtocolVersion, sse: l.sse, owner: owner})
	if err == nil {
		return own, nil
	}
	if status := int(own.posted.Load()); status/100 == 4 {
		err = &RefusedError{statusError(status)}
	}
	return nil, err
}

// suggestsSSE reports whether a status is the specification's sign of a server
// that may speak the older transport.
func suggestsSSE(status int) bool {
	return slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}, status)
}

// greet makes one attempt to open a link. If it fails, it returns the closed link
// with the error.
func greet(ctx context.Context, to *Endpoint, how greeting) (*Link, error) {
	l := newLink(ctx, to, how)
	if l.session != nil {
		return l, nil
	}

	clock, stopClock := l.Within(l.ctx, to.StartTimeout)
	defer stopClock()
	defer context.AfterFunc(clock, func() { l.cancel(fmt.Errorf("%w of starting", context.Cause(clock))) })()
	transport, err := l.transport()
	if err == nil {
		held := &heldTransport{Transport: transport, link: l}
		l.session, err = l.newClient().Connect(l.ctx, held, &mcp.ClientSessionOptions{ProtocolVersion: how.version})
		if held.keep != nil && !held.keep() && err == nil {
			err = l.ctx.Err()
		}
	}
	if err != nil {
		switch signInErr := l.signIn.failure(); {
		case l.ctx.Err() != nil:
			err = context.Cause(l.ctx)
		case signInErr != nil:
			err = signInErr
		case l.posted.Load() == http.StatusUnauthorized:
			err = fmt.Errorf("%w; it needs a valid key in its headers, or an OAuth sign-in", Printable(err, l.Secrets()))
		}
		err = l.Explain(err)
		l.Close()
		return l, err
	}
	l.greeted.Store(true)
	l.waiting.Go(func() {
		l.lose(cmp.Or(l.session.Wait(), errHungUp))
	})
	return l, nil
}

func (l *Link) transport() (transport mcp.Transport, err error) {
	switch to := l.to; {
	case to.Transport != nil:
		transport, err = to.Transport(l.ctx)
	case to.URL != "" && l.sse:
		transport = &mcp.SSEClientTransport{Endpoint: to.URL, HTTPClient: to.HTTPClient, MaxEventSize: maxMessageBytes}
	case to.URL != "":
		transport = &mcp.StreamableClientTransport{Endpoint: to.URL, HTTPClient: to.HTTPClient, MaxEventSize: maxMessageBytes}
	default:
		if l.process, err = process.Start(to.Command); err == nil {
			transport = newPipes(l)
			l.release = func() { _ = l.process.Close() }
		}
	}
	if err != nil {
		return nil, err
	}
	return l.tapped(transport)
}

// tapped returns a transport like the given one whose messages feed the taps of
// their requests. It leaves alone a kind of transport that it does not know,
// because its connection may have methods that a wrapper would hide from the SDK.
func (l *Link) tapped(transport mcp.Transport) (_ mcp.Transport, err error) {
	switch t := transport.(type) {
	case *pipes, *mcp.IOTransport, *mcp.InMemoryTransport, *mcp.CommandTransport:
		return &streamTransport{t, l}, nil
	case *mcp.SSEClientTransport:
		own := *t
		own.Endpoint, own.HTTPClient, err = l.httpClient(t.Endpoint, t.HTTPClient)
		return &streamTransport{&own, l}, err
	case *mcp.StreamableClientTransport:
		own := *t
		if t.OAuthHandler != nil {
			l.signIn.handler, own.OAuthHandler = t.OAuthHandler, nil // the SDK would sign in under a request's time limit
		}
		own.Endpoint, own.HTTPClient, err = l.httpClient(t.Endpoint, t.HTTPClient)
		l.streamable = true
		return &own, err
	case *mcp.LoggingTransport:
		own := *t
		own.Transport, err = l.tapped(t.Transport)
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
	link *Link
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
