package rawclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/catalog/mcpsource/internal/process"
	"github.com/toolcrib/toolcrib/internal/secret"
)

const (
	maxMessageBytes = 64 << 20
	// grace is how long each step of a polite shutdown may take.
	grace = 2 * time.Second
)

var (
	errClosed   = errors.New("closed")
	errHungUp   = errors.New("the server closed the connection")
	errNoAnswer = errors.New("no answer")
)

// A Link is one connection to a server. It is safe for concurrent use.
type Link struct {
	greeting
	to      *Endpoint
	ctx     context.Context // ends when the link closes
	cancel  context.CancelCauseFunc
	session *mcp.ClientSession
	conn    mcp.Connection   // nil if the session is the app's
	process *process.Process // nil unless we started one
	release func()           // frees what the transport holds; may be nil
	lost    chan error
	greeted atomic.Bool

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
	expired    atomic.Bool                 // the server has forgotten its session
	openedWith atomic.Pointer[Credentials] // those of the first request
	lastUsed   atomic.Pointer[Credentials] // those of the last request outside a call
	signIn     signIn

	progress  progressRoutes
	questions questions
	calls     sync.WaitGroup
	busy      atomic.Int32   // the count of calls, which a WaitGroup does not tell
	waiting   sync.WaitGroup // for the goroutine that waits for the session's end
}

func newLink(ctx context.Context, to *Endpoint, how greeting) *Link {
	l := &Link{greeting: how, to: to, session: to.Session, lost: make(chan error, 2), subscriptionAnswered: make(chan struct{}, 1)}
	l.ctx, l.cancel = context.WithCancelCause(ctx)
	l.signIn.handler = to.OAuth
	return l
}

// Context returns a context that ends when the link closes.
func (l *Link) Context() context.Context { return l.ctx }

// Lost receives why the link needs replacing.
func (l *Link) Lost() <-chan error { return l.lost }

// Expired reports whether the server has forgotten the link's session, and so takes no more requests on it.
func (l *Link) Expired() bool { return l.expired.Load() }

// Hello returns what the server said of itself.
func (l *Link) Hello() *mcp.InitializeResult {
	return cmp.Or(l.session.InitializeResult(), new(mcp.InitializeResult))
}

// Offers reports whether the server has the capability that a method belongs to.
func (l *Link) Offers(method string) bool {
	can := cmp.Or(l.Hello().Capabilities, new(mcp.ServerCapabilities))
	switch method {
	case methodListTools, CallTool:
		return can.Tools != nil
	case ListPrompts, GetPrompt:
		return can.Prompts != nil
	case ListResources, ListTemplates, ReadResource:
		return can.Resources != nil
	}
	return false
}

// Admits reports whether a caller with these credentials may use the link. That is so
// if the link was opened with them, or if it has no session in which the server could
// keep one caller's data for another.
func (l *Link) Admits(caller *Credentials) bool {
	return !l.sse && !l.cookies && l.session.ID() == "" || l.openedWith.Load().identity == caller.identity
}

// Hold counts one more call on the link, until [Link.Release].
func (l *Link) Hold() {
	l.calls.Add(1)
	l.busy.Add(1)
}

// Release ends a call that [Link.Hold] counted.
func (l *Link) Release() {
	l.busy.Add(-1)
	l.calls.Done()
}

// Busy reports whether any call holds the link.
func (l *Link) Busy() bool { return l.busy.Load() > 0 }

// Within returns a context that ends after limit. The clock stands still while a person
// signs in, and then starts again from zero.
func (l *Link) Within(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for left := limit; left > 0; left = limit - l.signIn.sinceLast() {
			select {
			case <-time.After(left):
			case <-ctx.Done():
				return
			}
		}
		cancel(fmt.Errorf("%w within %v", errNoAnswer, limit))
	}()
	return ctx, func() { cancel(nil) }
}

// changed asks for a new listing.
func (l *Link) changed() {
	if l.ctx.Err() == nil {
		l.to.ToolsChanged()
	}
}

func (l *Link) lose(err error) {
	select {
	case l.lost <- err:
	default:
	}
}

// signal leaves a token in a channel that holds one, unless it is there already.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Secrets returns those of the endpoint, and the link's OAuth tokens.
func (l *Link) Secrets() secret.Set {
	if used := l.signIn.used.Load(); used != nil {
		return used.secrets
	}
	return l.to.Secrets
}

// Headers returns those that the link last sent besides the endpoint's fixed ones: its OAuth token, and what HeadersFunc gave.
func (l *Link) Headers() map[string]string {
	headers := map[string]string{}
	if used := l.signIn.used.Load(); used != nil {
		headers["Authorization"] = "Bearer " + used.token
	}
	if used := l.lastUsed.Load(); used != nil {
		maps.Copy(headers, used.headers)
	}
	return headers
}

// Explain adds to err what the server's process has to say, and takes out the
// secrets that only the link knows.
func (l *Link) Explain(err error) error {
	switch {
	case l.process != nil:
		return l.explainProcess(err)
	case errors.Is(err, errNoAnswer):
		return err
	}
	return Printable(err, l.Secrets().With(l.lastUsed.Load().values()...).With(l.openedWith.Load().values()...))
}

// explainProcess replaces a bare "EOF" with how the process ended, and adds what it said last.
func (l *Link) explainProcess(err error) error {
	if errors.Is(err, errHungUp) || errors.Is(err, io.EOF) || errors.Is(err, mcp.ErrConnectionClosed) || errors.As(err, new(*os.PathError)) {
		if exit := l.process.Exit(); exit != nil {
			err = fmt.Errorf("the process ended (%v)", exit)
		}
	}
	if output := l.process.LastOutput(); output != "" {
		return fmt.Errorf("%w; its last output: %s", err, output)
	}
	return err
}

// CloseWhenIdle waits for the calls that hold the link, and closes it.
func (l *Link) CloseWhenIdle() {
	l.calls.Wait()
	l.Close()
}

// Close cancels the link's calls, ends it, and waits for all that it started.
func (l *Link) Close() {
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
