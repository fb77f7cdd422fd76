package rawclient

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/inflight"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// A tap rides in the context of one request and catches its result as the
// server wrote it. The SDK decodes into maps and floats, which loses the order
// of a schema's keys and the digits of a large ID, and it refuses a whole page
// for one bad tool.
type tap struct {
	ctx    context.Context // of the request
	method string
	told   chan struct{} // signalled when the server has been told of a cancellation
	feed   *progressFeed // nil if nobody listens to the request's progress
	asker  *asker        // nil for a listing of tools

	mu      sync.Mutex
	sent    bool // it may have gone out
	raw     string
	refusal error // why the request is known not to have been carried out
}

type tapKey struct{}

func newTap(ctx context.Context, method string) *tap {
	t := &tap{method: method, told: make(chan struct{}, 1)}
	t.ctx = context.WithValue(ctx, tapKey{}, t)
	return t
}

func withoutTap(ctx context.Context) context.Context { return context.WithValue(ctx, tapKey{}, nil) }

// tapOf returns the tap in ctx, or else one that nobody reads.
func tapOf(ctx context.Context) (t *tap, tapped bool) {
	if t, ok := ctx.Value(tapKey{}).(*tap); ok {
		return t, true
	}
	return &tap{ctx: ctx}, false
}

// cancelledBy reports whether ctx is that of the notice of cancellation, which
// the SDK sends in the background with the values of the request's context.
func (t *tap) cancelledBy(ctx context.Context) bool { return t.ctx.Err() != nil && ctx.Err() == nil }

func (t *tap) update(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
}

func (t *tap) catch(raw string) { t.update(func() { t.raw = raw }) }

func (t *tap) result() (raw string) {
	t.update(func() { raw = t.raw })
	return raw
}

// resultOr returns the request's result as JSON, given what the SDK returned.
// Where the transport cannot be tapped, that is the SDK's reading, with sorted keys.
func (t *tap) resultOr(decoded mcp.Result, err error) (string, error) {
	if raw := t.result(); raw != "" {
		return raw, nil
	}
	if err != nil {
		return "", err
	}
	return plain.Marshal(decoded)
}

// hearsProgress notes that the request's progress will be read from the wire.
func (t *tap) hearsProgress() {
	if t.feed != nil {
		t.feed.tapped.Store(true)
	}
}

// notified acts on a notification as soon as it is read. The SDK's own handlers
// may run after the result that follows it has been returned.
func (l *Link) notified(method string, params []byte) {
	switch method {
	case methodListChanged:
		l.changed()
	case methodProgress:
		l.progress.fromWire(gjson.ParseBytes(params))
	}
}

// A streamTransport taps a transport whose messages all come on one stream.
type streamTransport struct {
	mcp.Transport
	link *Link
}

func (t *streamTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	conn, err := t.Transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	t.link.singleStream = true
	return &tappedConn{Connection: conn, link: t.link}, nil
}

// A tappedConn feeds the taps of requests that go over a stream.
type tappedConn struct {
	mcp.Connection
	link    *Link
	pending sync.Map // of jsonrpc.ID to pendingTap
}

// A pendingTap waits for its result, and is dropped when its request ends. That takes a goroutine, which stop spares.
type pendingTap struct {
	*tap
	stop func() bool
}

func (c *tappedConn) Write(ctx context.Context, msg jsonrpc.Message) error {
	t, tapped := tapOf(ctx)
	if t.cancelledBy(ctx) {
		defer signal(t.told)
	} else if req, ok := msg.(*jsonrpc.Request); ok && tapped && req.IsCall() {
		t.hearsProgress()
		t.update(func() { t.sent = !c.link.sse }) // over SSE, the request to the server says so
		c.pending.Store(req.ID, pendingTap{t, context.AfterFunc(ctx, func() { c.pending.Delete(req.ID) })})
		if ctx.Err() != nil {
			c.pending.Delete(req.ID) // it may have been dropped before it was stored
		}
	}
	// A write blocks when the server has stopped reading. Closing ends it.
	done := make(chan error, 1)
	go func() { done <- c.Connection.Write(ctx, msg) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *tappedConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	msg, err := c.Connection.Read(ctx)
	switch msg := msg.(type) {
	case *jsonrpc.Response:
		if value, ok := c.pending.LoadAndDelete(msg.ID); ok && msg.Error == nil {
			t := value.(pendingTap)
			t.stop()
			inflight.Await(t.ctx, len(msg.Result)) // so that results come no faster than they are passed on
			t.catch(string(msg.Result))
			if !c.link.logged {
				msg.Result = json.RawMessage("{}") // spare the SDK decoding what nobody reads
			}
		}
	case *jsonrpc.Request:
		c.link.notified(msg.Method, msg.Params)
		if msg.Method == methodElicit {
			c.link.questions.heard(fmt.Sprint(msg.ID.Raw()), question{params: msg.Params})
		}
	}
	return msg, err
}
