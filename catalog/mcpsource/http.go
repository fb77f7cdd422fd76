package mcpsource

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

var errTooLarge = fmt.Errorf("a message is larger than the limit of %d MiB", maxMessageBytes>>20)

func httpTransport(s *Server, l *link) (mcp.Transport, error) {
	endpoint, err := url.Parse(s.URL)
	if err != nil {
		return nil, err
	}
	var client http.Client
	if s.HTTPClient != nil {
		client = *s.HTTPClient
	}
	if client.Transport == nil {
		client.Transport = http.DefaultTransport
		if shared, ok := client.Transport.(*http.Transport); ok {
			own := shared.Clone() // so that its idle connections are ours to close
			own.MaxIdleConnsPerHost = own.MaxIdleConns
			client.Transport, l.release = own, own.CloseIdleConnections
		}
	}
	client.Transport = &roundTripper{next: client.Transport, origin: origin(endpoint), user: endpoint.User, server: s, link: l}
	endpoint.User = nil
	if l.sse {
		return &mcp.SSEClientTransport{Endpoint: endpoint.String(), HTTPClient: &client, MaxEventSize: maxMessageBytes}, nil
	}
	return &mcp.StreamableClientTransport{Endpoint: endpoint.String(), HTTPClient: &client, MaxEventSize: maxMessageBytes}, nil
}

func origin(u *url.URL) string {
	port := "80"
	if u.Scheme == "https" {
		port = "443"
	}
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port))
}

// A roundTripper adds a server's headers, keeps requests at its origin, and
// feeds their taps.
type roundTripper struct {
	next   http.RoundTripper
	origin string
	user   *url.Userinfo
	server *Server
	link   *link
}

func (rt *roundTripper) RoundTrip(req *http.Request) (*http.Response, error) {
	t, tapped := tapOf(req.Context())
	if t.cancelledBy(req.Context()) {
		tapped = false
		defer signal(t.told)
	}
	// A GET may resume a call that has begun, so only a POST can be refused.
	refuse := func(err error) error {
		if tapped && req.Method == http.MethodPost {
			t.update(func() { t.raw, t.refusal = "", err })
		}
		return err
	}
	req = req.Clone(req.Context())
	if err := rt.authorize(req, t); err != nil {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, refuse(err)
	}
	resp, err := rt.next.RoundTrip(req)
	if e, ok := errors.AsType[*net.OpError](err); ok && e.Op == "dial" {
		return nil, refuse(err)
	} else if err != nil {
		return nil, err
	}
	if req.Method == http.MethodPost {
		rt.link.posted.Store(int32(resp.StatusCode))
	}
	// 400 and 404 may carry a JSON-RPC error or end the session, and are the
	// SDK's to read. On the rest it would drop the connection, so that one user's
	// stale token would cost every other user's call.
	if code := resp.StatusCode; tapped && code/100 == 4 {
		err := refuse(statusError(code))
		if code != http.StatusBadRequest && code != http.StatusNotFound {
			resp.Body.Close()
			return nil, err
		}
	}

	b := &body{ReadCloser: resp.Body, link: rt.link, events: strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), "text/event-stream")}
	switch {
	case resp.StatusCode != http.StatusOK:
	case tapped:
		b.tap = t
	case req.Header.Get("Mcp-Method") == "subscriptions/listen":
		b.closed = func() { rt.link.lose(errDeaf) } // the SDK neither notices nor reopens it
	case req.Method == http.MethodGet && b.events:
		b.closed = rt.link.changed // the SDK reopens it; see whether the server is still there
		if rt.link.streams.Add(1) > 1 {
			rt.link.changed() // we may have missed a change
		}
	}
	resp.Body = b
	return resp, nil
}

func (rt *roundTripper) authorize(req *http.Request, t *tap) error {
	if to := origin(req.URL); to != rt.origin {
		return fmt.Errorf("the server redirects to %s, where its headers and calls may not go; if you trust that address, make it the url", to)
	}
	if rt.user != nil {
		password, _ := rt.user.Password()
		req.SetBasicAuth(rt.user.Username(), password)
	}
	var own map[string]string
	if rt.server.HeadersFunc != nil {
		ctx := req.Context()
		inCall := ctx.Value(callKey{}) != nil
		if !inCall {
			// The SDK makes some requests without the values that it was given.
			var cancel context.CancelFunc
			ctx, cancel = context.WithCancel(context.WithoutCancel(rt.link.ctx))
			defer cancel()
			defer context.AfterFunc(req.Context(), cancel)()
		}
		var err error
		if own, err = rt.server.HeadersFunc(ctx); err != nil {
			return &credentialsError{err}
		}
		t.update(func() { t.secrets = slices.AppendSeq(t.secrets, maps.Values(own)) })
		if !inCall {
			rt.link.headers.Store(new(slices.Collect(maps.Values(own))))
		}
	}
	for _, headers := range []map[string]string{rt.server.Headers, own} {
		for name, value := range headers {
			req.Header.Set(name, strings.TrimSpace(value))
		}
	}
	return nil
}

// A credentialsError is the app's own, from [Server.HeadersFunc].
type credentialsError struct{ error }

func (e *credentialsError) Unwrap() error { return e.error }

// A body bounds a response, and shows its messages to a tap as the SDK reads them.
type body struct {
	io.ReadCloser
	link   *link
	events bool   // it is a stream of server-sent events, not one message
	tap    *tap   // may be nil
	closed func() // may be nil

	size       int // of the current message
	line, data []byte
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.events && b.tap == nil {
		return n, err // the SDK bounds each event
	}
	if b.size += n; b.size > maxMessageBytes {
		return 0, errTooLarge
	}
	if b.tap == nil {
		return n, err
	}
	if b.events {
		for piece := range bytes.Lines(p[:n]) {
			if b.line = append(b.line, piece...); piece[len(piece)-1] == '\n' {
				b.endLine()
			}
		}
	} else {
		b.data = append(b.data, p[:n]...)
	}
	if err == io.EOF {
		b.endLine()
		b.endMessage()
	}
	return n, err
}

func (b *body) endLine() {
	if data, ok := bytes.CutPrefix(b.line, []byte("data:")); ok {
		b.data = append(b.data, data...)
	} else if len(bytes.TrimSpace(b.line)) == 0 {
		b.endMessage()
	}
	b.line = b.line[:0]
}

func (b *body) endMessage() {
	raw := b.data
	b.data, b.size = b.data[:0], 0
	if result := gjson.GetBytes(raw, "result"); result.IsObject() && json.Valid(raw) {
		b.tap.catch(result.Raw)
	} else if gjson.GetBytes(raw, "method").Str == methodListChanged {
		b.link.changed()
	}
}

func (b *body) Close() error {
	if b.closed != nil {
		b.closed()
	}
	return b.ReadCloser.Close()
}

// A statusError is an HTTP status with which a server turned a request down.
type statusError int

func (e statusError) Error() string {
	return fmt.Sprintf("HTTP %d %s", int(e), http.StatusText(int(e)))
}
