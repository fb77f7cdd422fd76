package mcpsource

import (
	"context"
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
)

// A link is one connection to a server.
type link struct {
	greeting
	ctx     context.Context // ends when the link closes
	cancel  context.CancelCauseFunc
	session *mcp.ClientSession
	conn    mcp.Connection // nil if the session is the app's
	process *process       // nil unless we started one
	release func()         // frees what the transport holds; may be nil
	changed func()         // asks for a new listing
	lost    chan error     // receives why the link needs replacing
	secrets secret.Set

	// These say what kind of transport it has.
	singleStream bool // all of the server's messages come on one stream
	streamable   bool // it is streamable HTTP
	cookies      bool // its HTTP client keeps cookies
	logged       bool // the app logs its messages

	// These follow the subscription to changes that the newest revision needs.
	subscriptionAnswered chan struct{}
	subscribed           atomic.Bool
	listingBegan         atomic.Bool

	// These follow its HTTP requests.
	posted     atomic.Int32                // the status of the last POST, or of any request over SSE
	streams    atomic.Int32                // how many streams of notifications were opened
	openedWith atomic.Pointer[credentials] // those of the first request
	lastUsed   atomic.Pointer[credentials] // those of the last request outside a call

	progress progressRoutes
	calls    sync.WaitGroup
	busy     atomic.Int32   // the count of calls, which a WaitGroup does not tell
	waiting  sync.WaitGroup // for the goroutine that waits for the session's end
}

func (s *source) newLink(how greeting) *link {
	l := &link{
		greeting: how, session: s.server.Session, secrets: s.secrets,
		lost: make(chan error, 2), subscriptionAnswered: make(chan struct{}, 1),
	}
	l.ctx, l.cancel = context.WithCancelCause(s.ctx)
	l.changed = func() {
		if l.ctx.Err() == nil {
			s.request()
		}
	}
	return l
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
	if last := l.lastUsed.Load(); last != nil {
		return printable(err, l.secrets.With(last.values()...).With(l.openedWith.Load().values()...))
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
