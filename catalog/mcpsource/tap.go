package mcpsource

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/internal/plain"
)

const methodListChanged = "notifications/tools/list_changed"

// A tap rides in the context of one request and catches its result as the
// server wrote it. The SDK decodes into maps and floats, which loses the order
// of a schema's keys and the digits of a large ID, and it refuses a whole page
// for one bad tool.
type tap struct {
	ctx  context.Context // of the request
	told chan struct{}   // signalled when the server has been told of a cancellation

	mu      sync.Mutex
	raw     string
	refusal error    // why the request is known not to have been carried out
	secrets []string // the values of its own headers
}

type tapKey struct{}

func newTap(ctx context.Context) *tap {
	t := &tap{told: make(chan struct{}, 1)}
	t.ctx = context.WithValue(ctx, tapKey{}, t)
	return t
}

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

// exchange makes one request and returns its result as JSON. Where the transport
// cannot be tapped, that is the SDK's reading of it, with sorted keys.
func exchange[P, R any](t *tap, send func(context.Context, P) (R, error), params P) (string, error) {
	decoded, err := send(t.ctx, params)
	if raw := t.result(); raw != "" {
		return raw, nil
	}
	if err != nil {
		return "", err
	}
	return plain.Marshal(decoded)
}

// A tappedConn feeds the taps of requests that go over a stream.
type tappedConn struct {
	mcp.Connection
	changed func()
	pending sync.Map // of jsonrpc.ID to *tap
}

func (c *tappedConn) Write(ctx context.Context, msg jsonrpc.Message) error {
	t, tapped := tapOf(ctx)
	if t.cancelledBy(ctx) {
		defer signal(t.told)
	} else if req, ok := msg.(*jsonrpc.Request); ok && tapped && req.IsCall() {
		t.catch("") // of an earlier leg
		c.pending.Store(req.ID, t)
		context.AfterFunc(ctx, func() { c.pending.Delete(req.ID) })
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
		if t, ok := c.pending.LoadAndDelete(msg.ID); ok && msg.Error == nil {
			raw := string(msg.Result)
			t.(*tap).catch(raw)
			if !needsInput(raw) {
				msg.Result = json.RawMessage("{}") // spare the SDK decoding what nobody reads
			}
		}
	case *jsonrpc.Request:
		if msg.Method == methodListChanged {
			c.changed() // now, ahead of the result of a call that caused it
		}
	}
	return msg, err
}
