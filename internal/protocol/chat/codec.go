// Package chat is the codec of Chat Completions, as OpenAI and the servers that
// imitate it speak it. Package protocol describes the shape of a codec.
package chat

import (
	"cmp"
	"errors"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/digest"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/protocol/internal/openai"
)

// API is the protocol's name in [wire.Wire].
const API = "chat"

const maxTools = 128

// A Codec speaks to one model on one server. It is safe for concurrent use.
type Codec struct {
	quirks
	wire wire.Wire
	// origin names who can take back this server's replies.
	origin string
	// context is what those replies are tied to: a signature holds only for the model that made it.
	context string
}

// New returns the codec for target. The default mode is append.
func New(target protocol.Target) *Codec {
	return &Codec{
		quirks: quirksOf(target),
		wire: wire.Wire{
			API: API, Provider: openai.Provider(target), Model: target.Model,
			Mode: cmp.Or(target.Mode, wire.ModeAppend), MaxTools: maxTools,
		},
		origin:  API + "@" + target.Host,
		context: digest.Of(target.Model),
	}
}

// Wire implements [protocol.Rewriter].
func (c *Codec) Wire() (wire.Wire, error) {
	return c.wire, protocol.CheckMode("Chat Completions", c.wire.Mode, wire.ModeAppend, wire.ModeDispatch, wire.ModeAllowed)
}

// takesBack reports whether a reply goes to this server as it was written.
func (c *Codec) takesBack(native wire.Native) bool {
	return native.Origin == c.origin || native.Origin == protocol.AppOrigin
}

// Settings checks a user's options, which are a request body without messages or tools.
func (c *Codec) Settings(body string) (string, error) {
	errs := []error{protocol.CheckFields(body, "messages", "tools", "functions", "function_call", "stream")}
	if gjson.Get(body, "n").Int() > 1 {
		errs = append(errs, errors.New("the request sets n, but a history has room for one reply"))
	}
	var e protocol.Editor
	return e.Delete(body, "messages"), errors.Join(append(errs, e.Err())...)
}

// Generate sends req on top of settings, and reads the reply.
func (c *Codec) Generate(settings string, req *wire.Request, send protocol.Send) (wire.Response, error) {
	w := c.newWriter(nil)
	body := w.withTools(settings, req)
	if req.OnText != nil {
		body = w.Set(w.Set(body, "stream", "true"), "stream_options.include_usage", "true")
	} else {
		body = w.Delete(body, "stream_options")
	}
	if body = w.withMessages(body, req.System, c.withoutSearches(req.Turns)); w.Err() != nil {
		return wire.Response{}, w.Err()
	}
	return openai.Ask(req, body, &w.tools, send, c.readReply)
}
