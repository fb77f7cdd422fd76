// Package responses is the codec of OpenAI's Responses API. Package protocol
// describes the shape of a codec.
package responses

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/digest"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/protocol/internal/openai"
)

// API is the protocol's name in [wire.Wire].
const API = "responses"

// A Codec speaks to one model on one server. It is safe for concurrent use.
type Codec struct {
	wire wire.Wire
	// origin names who can take back this server's replies.
	origin string
	// context is what those replies are tied to: whether a call has a namespace
	// depends on the mode in which its tool was declared.
	context string
}

// New returns the codec for target.
func New(target protocol.Target) *Codec {
	mode := cmp.Or(target.Mode, defaultMode(target))
	return &Codec{
		wire:    wire.Wire{API: API, Provider: openai.Provider(target), Model: target.Model, Mode: mode},
		origin:  API + "@" + target.Host,
		context: digest.Of(string(mode)),
	}
}

// Wire implements [protocol.Rewriter].
func (c *Codec) Wire() (wire.Wire, error) {
	return c.wire, protocol.CheckMode("Responses", c.wire.Mode, wire.ModePositional, wire.ModeAppend, wire.ModeDispatch, wire.ModeAllowed)
}

// Settings checks a user's options, which are a request body with no input and only hosted tools.
func (c *Codec) Settings(body string) (string, error) {
	var e protocol.Editor
	settings := e.Delete(body, "input")
	return settings, errors.Join(e.Err(), CheckSettings(body), protocol.CheckFields(body, "input", "instructions", "stream", "background"))
}

// CheckSettings refuses settings under which the server would keep or cut the history, or pick the tools.
func CheckSettings(body string) error {
	errs := []error{protocol.CheckFields(body, "previous_response_id", "conversation", "context_management", "prompt")}
	if gjson.Get(body, "truncation").Str == "auto" {
		errs = append(errs, errors.New("the request sets truncation, which would drop tool changes; compact the conversation instead"))
	}
	if gjson.Get(body, "tool_choice.type").Str == "allowed_tools" {
		errs = append(errs, errors.New("the request sets allowed_tools, which cannot see tools that were bound later; use binder.ModeAllowed"))
	}
	for _, tool := range gjson.Get(body, "tools").Array() {
		kind := tool.Get("type").Str
		if slices.Contains(clientTools, kind) || kind == "shell" && !strings.HasPrefix(tool.Get("environment.type").Str, "container") {
			errs = append(errs, fmt.Errorf("the request has a tool of type %q; only hosted tools go there, and functions go in the catalog (see FromFunctions)", kind))
		}
	}
	return errors.Join(errs...)
}

// Generate sends req on top of settings, and reads the reply.
func (c *Codec) Generate(settings string, req *wire.Request, send protocol.Send) (wire.Response, error) {
	w := c.newWriter(nil)
	body := w.withInstructions(settings, req.System)
	if req.OnText != nil {
		body = w.Set(body, "stream", "true")
	} else {
		body = w.Delete(body, "stream_options")
	}
	hosted := protocol.Elements(gjson.Get(settings, "tools"))
	if body = w.withInput(w.withTools(body, hosted, req), req.Turns); w.Err() != nil {
		return wire.Response{}, w.Err()
	}
	return openai.Ask(req, body, &w.tools, send, c.readReply)
}
