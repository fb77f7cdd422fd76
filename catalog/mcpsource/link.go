package mcpsource

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/internal/secret"
)

const (
	maxMessageBytes = 64 << 20
	// grace is how long each step of a polite shutdown may take.
	grace = 2 * time.Second
	// lastHandshakeVersion is the newest revision that begins with initialize.
	lastHandshakeVersion = "2025-11-25"
)

// A link is one connection to a server.
type link struct {
	ctx     context.Context // ends when the link closes
	cancel  context.CancelCauseFunc
	session *mcp.ClientSession
	conn    mcp.Connection // nil if the session is the app's
	process *process       // nil unless we started one
	release func()         // frees what the transport holds; may be nil
	changed func()         // asks for a new listing
	lost    chan error
	secrets secret.Set
	sse     bool // HTTP uses the older transport

	posted  atomic.Int32             // the status of the last POST
	streams atomic.Int32             // how many streams of notifications HTTP has opened
	headers atomic.Pointer[[]string] // the values that HeadersFunc last gave outside a call

	calls   sync.WaitGroup
	busy    atomic.Int32 // the count of calls, which a WaitGroup does not tell
	waiting sync.WaitGroup
}

// dial connects to the server, within the time limit for starting.
func (s *source) dial(ctx context.Context) (*link, error) {
	deadline := time.Now().Add(s.set.opts.StartTimeout)
	l, err := s.dialVersion(ctx, deadline, "", s.server.SSE)
	switch {
	case err == nil || ctx.Err() != nil || !time.Now().Before(deadline):
	case l.process != nil:
		// Some older servers exit when their first request is not initialize.
		return s.dialVersion(ctx, deadline, lastHandshakeVersion, false)
	case !l.sse && slices.Contains([]int32{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}, l.posted.Load()):
		// The specification's sign of a server that may speak the older transport.
		first := err
		if l, err = s.dialVersion(ctx, deadline, "", true); err != nil {
			err = fmt.Errorf("%w; and as SSE: %w", printable(first, s.secrets), printable(err, s.secrets))
		}
	}
	return l, err
}

// dialVersion returns a link even with an error; it is then closed.
func (s *source) dialVersion(ctx context.Context, deadline time.Time, version string, sse bool) (*link, error) {
	l := &link{session: s.server.Session, lost: make(chan error, 2), secrets: s.secrets, sse: sse}
	l.ctx, l.cancel = context.WithCancelCause(ctx)
	l.changed = func() {
		if l.ctx.Err() == nil {
			s.request()
		}
	}
	if l.session != nil {
		return l, nil
	}

	limit := s.set.opts.StartTimeout
	timer := time.AfterFunc(time.Until(deadline), func() { l.cancel(fmt.Errorf("no answer within %v of starting", limit)) })
	defer timer.Stop()
	client := mcp.NewClient(&mcp.Implementation{Name: "toolcrib", Version: "1"}, &mcp.ClientOptions{
		Capabilities:           &mcp.ClientCapabilities{},
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { l.changed() },
	})
	client.AddSendingMiddleware(middleware(limit / 3))
	transport, err := s.transport(l)
	if err == nil {
		held := &heldTransport{Transport: transport, link: l}
		l.session, err = client.Connect(l.ctx, held, &mcp.ClientSessionOptions{ProtocolVersion: version})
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

func (s *source) transport(l *link) (_ mcp.Transport, err error) {
	switch {
	case s.server.Transport != nil:
		return s.server.Transport(l.ctx)
	case s.server.URL != "":
		return httpTransport(&s.server, l)
	}
	if l.process, err = startProcess(&s.server); err != nil {
		return nil, err
	}
	l.release = l.process.stop
	return l.process.transport(), nil
}

// middleware amends two things that the SDK does.
func middleware(discoverLimit time.Duration) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method == "server/discover" {
				// Some older servers never answer it. The SDK then tries initialize.
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, discoverLimit)
				defer cancel()
			}
			result, err := next(ctx, method, req)
			if page, ok := result.(*mcp.ListToolsResult); ok && err == nil {
				// We list only with cause, so a cached page is never what we want.
				// The SDK needs the tools only to copy arguments into headers.
				page.TTLMs = 0
				if t, _ := tapOf(ctx); t.result() != "" && !usesHeaders(t.result()) {
					page.Tools = nil
				}
			}
			return result, err
		}
	}
}

// A heldTransport keeps the connection that it makes, so that we can cut it
// when the SDK would wait for a server that hangs.
type heldTransport struct {
	mcp.Transport
	link *link
	keep func() bool // ends the greeting; until then, the end of the link cuts the connection
}

func (t *heldTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	conn, err := t.Transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	switch t.Transport.(type) {
	case *mcp.IOTransport, *mcp.InMemoryTransport, *mcp.CommandTransport, *mcp.SSEClientTransport:
		// Others may have methods that only the SDK can name, which a wrapper would hide.
		conn = &tappedConn{Connection: conn, changed: t.link.changed}
	}
	t.link.conn = conn
	t.keep = context.AfterFunc(ctx, func() { _ = conn.Close() })
	return conn, nil
}

func (l *link) lose(err error) {
	select {
	case l.lost <- err:
	default:
	}
}

// explain adds to err what the server's process has to say, and takes out the
// secrets that only the link knows.
func (l *link) explain(err error) error {
	if l.process != nil {
		return l.process.explain(err)
	}
	if values := l.headers.Load(); values != nil {
		return printable(err, l.secrets.With(*values...))
	}
	return err
}

// close ends the link and waits for all that it started.
func (l *link) close() {
	l.cancel(errClosed)
	l.calls.Wait()
	if l.conn != nil {
		if l.session != nil {
			cut := time.AfterFunc(grace, func() { _ = l.conn.Close() })
			_ = l.session.Close()
			cut.Stop()
		}
		_ = l.conn.Close()
	}
	if l.release != nil {
		l.release()
	}
	l.waiting.Wait()
}
