package chat

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/digest"
	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/portable"
	"github.com/toolcrib/toolcrib/internal/protocol"
)

var (
	// reasons matches OpenAI's models that refuse max_tokens.
	reasons = lazy.Regexp(`^(o\d|gpt-[5-9])`)
	// toolsNeedNoReasoning matches the models that take tools here only with reasoning off.
	toolsNeedNoReasoning = lazy.Regexp(`^(gpt-5\.6|gpt-6-sol|gpt-6-luna)($|-)`)
	// toolsNeedResponses matches the models that take no tools here at all.
	toolsNeedResponses = lazy.Regexp(`^gpt-(6-astra|6\.1-(sol|terra)|6\.2-(sol|astra))($|-)`)

	mistralModel   = lazy.Regexp(`(mi[sx]|mini?s|codes|devs|magis|pix|vox)tral`)
	mistralCallID  = lazy.Regexp(`^[a-zA-Z0-9]{9}$`)
	unsignedGemini = lazy.Regexp(`gemini-[12]\.`)
)

// quirks are what a model demands beyond the protocol. They go by its name,
// since gateways and local servers apply its maker's rules.
type quirks struct {
	// deepSeek wants reasoning_content on every earlier reply.
	deepSeek bool
	// gemini takes a signature on the first call of each reply, and from Gemini 3 it is required.
	gemini, signatureRequired bool
	// mistral refuses strict, a user's message straight after a result, and all but its own form of call ID.
	mistral bool
}

func quirksOf(target protocol.Target) quirks {
	model := strings.ToLower(target.Model)
	gemini := strings.Contains(model, "gemini")
	return quirks{
		deepSeek:          strings.Contains(model, "deepseek"),
		gemini:            gemini,
		signatureRequired: gemini && !unsignedGemini().MatchString(model),
		mistral:           mistralModel().MatchString(model) || target.In("mistral.ai"),
	}
}

// callID returns the ID to send for a call. own says that this server made it.
// It gets such an ID back as it was, since some servers encode data in them.
func (q quirks) callID(id string, own bool) string {
	const mistralIDLen = 9
	switch {
	case q.mistral && !mistralCallID().MatchString(id):
		return digest.Of(id)[:mistralIDLen]
	case own:
		return id
	}
	return portable.CallID(id)
}

// SuitModel returns a request body with the settings that the model needs in order to take tools.
func (c *Codec) SuitModel(body string) (string, error) {
	var e protocol.Editor
	model := c.wire.Model
	if limit := gjson.Get(body, "max_tokens"); limit.Exists() && reasons().MatchString(model) {
		if body = e.Delete(body, "max_tokens"); !gjson.Get(body, "max_completion_tokens").Exists() {
			body = e.Set(body, "max_completion_tokens", limit.Raw)
		}
	}
	if toolsNeedNoReasoning().MatchString(model) && !gjson.Get(body, "reasoning_effort").Exists() {
		body = e.SetString(body, "reasoning_effort", "none")
	}
	if toolsNeedResponses().MatchString(model) {
		return body, fmt.Errorf("%s takes tools only on the Responses API", model)
	}
	return body, e.Err()
}
