package rawclient

import (
	"context"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/inflight"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/rpcline"
)

// pipes are the transport to a link's process, and its one connection. The SDK's own would hang up at a
// bad line, and keep for ever a buffer as large as the largest message.
type pipes struct {
	link    *Link
	lines   *rpcline.Reader
	output  struct{ io.Reader } // counts what is read against claim
	claim   *inflight.Claim     // of the last line
	unread  []string
	writing chan struct{} // holds a value during each write
}

func newPipes(l *Link) *pipes {
	p := &pipes{link: l, writing: make(chan struct{}, 1)}
	p.lines = rpcline.NewReader(&p.output, maxMessageBytes, p.replaceFlaw)
	return p
}

func (p *pipes) Connect(context.Context) (mcp.Connection, error) { return p, nil }
func (p *pipes) SessionID() string                               { return "" }
func (p *pipes) Close() error                                    { return p.link.process.Close() }

func (p *pipes) Read(context.Context) (_ jsonrpc.Message, err error) {
	defer func() {
		if err != nil {
			p.claim.Release() // the SDK reads no further
		}
	}()
	for len(p.unread) == 0 {
		if p.claim != nil {
			p.claim.Release() // only now has the last line been handed over
		}
		var ctx context.Context
		ctx, p.claim = p.link.to.Reading.Open(p.link.ctx)
		p.output.Reader = inflight.Reader(ctx, p.link.process.Output())
		if p.unread, err = p.lines.ReadLine(); err != nil && len(p.unread) == 0 {
			return nil, err
		}
	}
	message := p.unread[0]
	p.unread[0], p.unread = "", p.unread[1:]
	return jsonrpc.DecodeMessage([]byte(message))
}

func (p *pipes) Write(ctx context.Context, msg jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(msg)
	if err != nil {
		return err
	}
	select {
	case p.writing <- struct{}{}:
		defer func() { <-p.writing }()
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	_, err = p.link.process.Input().Write(append(line, '\n'))
	return err
}

// replaceFlaw returns an error in place of an answer that cannot be read, so that only its own request is lost.
// Any other line is taken for a banner or a log, which many servers print.
func (p *pipes) replaceFlaw(flaw rpcline.Flaw) string {
	message := flaw.Envelope
	if id := message.Get("id"); message.IsObject() && id.Type == gjson.Number && message.Get("jsonrpc").Exists() && !message.Get("method").Exists() {
		unread := jsonrpc.Error{Code: codeRejected, Message: "its answer cannot be read: " + flaw.Reason.Message}
		return plain.JSON(map[string]any{"jsonrpc": "2.0", "id": id.Int(), "error": unread})
	}
	p.link.process.Note(flaw.Text)
	if message.Get("jsonrpc").Exists() && message.Get("error").Exists() && !p.link.greeted.Load() {
		return flaw.Text // The greeting is refused without its ID. The SDK hangs up, and the older one is tried at once.
	}
	return ""
}
