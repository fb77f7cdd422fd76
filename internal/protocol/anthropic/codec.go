// Package anthropic is the codec of Anthropic's Messages API, whose token
// counting takes the same requests. Package protocol describes the shape of a codec.
package anthropic

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/protocol"
)

// API is the protocol's name in [wire.Wire].
const API = "anthropic"

const (
	inlineToolsBeta = "inline-tools-2026-09-15"
	// maxPauses is how often one reply is continued after it was paused.
	maxPauses = 10
)

// A Codec speaks to one model. It is safe for concurrent use.
type Codec struct {
	traits
	wire wire.Wire
}

// New returns the codec for target. The default mode goes by the model's name and platform.
func New(target protocol.Target) *Codec {
	t := traitsOf(target)
	return &Codec{t, wire.Wire{API: API, Provider: "anthropic", Model: target.Model, Mode: cmp.Or(target.Mode, t.mode), Revocable: true}}
}

// Wire implements [protocol.Rewriter].
func (c *Codec) Wire() (wire.Wire, error) {
	return c.wire, protocol.CheckMode("Messages", c.wire.Mode, wire.ModePositional, wire.ModeDeferred, wire.ModeAppend, wire.ModeDispatch)
}

// Betas returns what the mode needs in the anthropic-beta header.
func (c *Codec) Betas() []string {
	if c.wire.Mode == wire.ModePositional {
		return []string{inlineToolsBeta}
	}
	return nil
}

// Settings checks a user's options, which are a request body with no messages and
// only hosted tools. If it has a cache_control, [Codec.Generate] sets its
// breakpoints with that value. Otherwise nothing is cached.
func (c *Codec) Settings(body string) (string, error) {
	errs := []error{protocol.CheckFields(body, "messages", "system", "context_management", "compaction", "thread", "stream", "resumption.token")}
	for _, tool := range gjson.Get(body, "tools").Array() {
		if kind := tool.Get("type").Str; notHosted().MatchString(kind) || tool.Get("defer_loading").Bool() {
			errs = append(errs, fmt.Errorf("the request has the tool %q; only hosted tools that are not deferred go there, and functions go in the catalog", cmp.Or(tool.Get("name").Str, kind)))
		}
	}
	var e protocol.Editor
	return e.Delete(body, "messages"), errors.Join(append(errs, e.Err())...)
}

// Generate sends req on top of settings, and reads the reply. A reply that a
// hosted tool has paused is continued with further requests. If the settings
// enable resumption, so is one that has met a limit on tokens or time.
func (c *Codec) Generate(settings string, req *wire.Request, send protocol.Send) (wire.Response, error) {
	hosted, err := ReadTools(gjson.Get(settings, "tools").Raw)
	if err != nil {
		return wire.Response{}, err
	}
	w := c.newWriter(hosted)
	w.marker = gjson.Get(settings, "cache_control").Raw
	settings = w.Delete(settings, "tools", "cache_control")
	w.translate(req)

	var r reply
	if w.images.editsHistory {
		r.CacheBreak = wire.BreakHistory
	}
	for range maxPauses + 1 {
		body := w.cachedBody(settings, req.System, r.blocks)
		if w.Err() != nil {
			return r.Response, w.Err()
		}
		response, err := send(body, req.OnText != nil)
		if err == nil {
			err = r.read(req, response)
		}
		if err != nil {
			return r.Response, err
		}
		switch {
		case r.token != "" && r.doubt == nil:
			settings = w.Set(settings, "resumption", `{"type":"enabled","token":`+plain.JSON(r.token)+`}`)
		case r.Finish == "pause_turn" && len(r.calls) == 0:
			settings = w.Delete(settings, "resumption") // While that is enabled, only a token can continue a turn.
		default:
			protocol.RestoreKeys(&w.tools, r.calls)
			return r.response(c.traits, w.prefix.String())
		}
	}
	return r.Response, protocol.Fail(wire.FaultStalled, fmt.Sprintf("the turn was paused more than %d times", maxPauses))
}
