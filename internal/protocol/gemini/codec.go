// Package gemini is the codec of Google's generateContent, on the Gemini API and
// on Vertex AI. It has the shape that package protocol describes. Start with [New].
//
// generateContent cannot load a tool at a position. Google's Interactions API
// can, but it is a preview whose rules are not all published.
package gemini

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/protocol"
)

const (
	api = "gemini"
	// maxFunctions is the most that one request may declare.
	maxFunctions = 512
	// maxContinuations is how often one reply is continued after the server has broken it off.
	maxContinuations = 10
	// showHostedCalls is the setting that puts the calls of hosted tools in a reply.
	showHostedCalls = "toolConfig.includeServerSideToolInvocations"
)

// A Codec writes the requests for one model, and reads its replies. It is safe for concurrent use.
type Codec struct {
	traits
	wire wire.Wire
}

// New returns the codec for a target.
func New(target protocol.Target) *Codec {
	t := traitsOf(target)
	return &Codec{traits: t, wire: wire.Wire{
		API: api, Provider: t.provider, Model: target.Model,
		Mode: cmp.Or(target.Mode, wire.ModeAppend), MaxTools: maxFunctions,
	}}
}

// Wire tells how to plan. Its error reports a mode that the API cannot do.
func (c *Codec) Wire() (wire.Wire, error) {
	return c.wire, protocol.CheckMode("generateContent", c.wire.Mode, wire.ModeAppend, wire.ModeDispatch)
}

// Settings checks a request body that holds the user's options, and returns it
// as the base of every request. Hosted tools stay in it.
func (c *Codec) Settings(body string) (string, error) {
	errs := []error{protocol.CheckFields(body,
		"contents", "systemInstruction", "cachedContent", "continuationToken",
		"toolConfig.functionCallingConfig.allowedFunctionNames",
	)}
	if gjson.Get(body, "generationConfig.candidateCount").Int() > 1 {
		errs = append(errs, errors.New("the request asks for several candidates, and a conversation can go on with only one"))
	}
	if gjson.Get(body, "toolConfig.functionCallingConfig.streamFunctionCallArguments").Bool() {
		errs = append(errs, errors.New("the request sets streamFunctionCallArguments, and calls are read only whole"))
	}
	for _, tool := range gjson.Get(body, "tools").Array() {
		for _, kind := range []string{"functionDeclarations", "computerUse"} {
			if tool.Get(kind).Exists() {
				errs = append(errs, fmt.Errorf("the request's tools have %s; only tools that Google runs go there, and functions go in the catalog", kind))
			}
		}
	}
	return body, errors.Join(errs...)
}

// Generate writes req on top of settings, has send deliver it, and reads the
// reply. A reply that the server breaks off is continued with further requests.
func (c *Codec) Generate(settings string, req *wire.Request, send protocol.Send) (wire.Response, error) {
	w := writer{Codec: c}
	hosted := protocol.Elements(gjson.Get(settings, "tools"))
	if c.showsHostedCalls && len(hosted) > 0 && len(req.Tools) > 0 && !gjson.Get(settings, showHostedCalls).Exists() {
		settings = w.Set(settings, showHostedCalls, "true")
	}
	body := w.request(settings, hosted, req)
	r := reply{onText: req.OnText}
	for range maxContinuations + 1 {
		if err := w.Err(); err != nil {
			return wire.Response{}, &wire.ModelError{Fault: wire.FaultRejected, Cause: wire.CauseOutside, Err: err}
		}
		answer, err := send(body, req.OnText != nil)
		if err == nil {
			err = r.read(answer)
		}
		if err != nil {
			return r.unfinished(), err
		}
		if !r.continues() {
			return r.response(c.origin)
		}
		body = w.Set(body, "continuationToken", plain.JSON(r.continuation))
	}
	return r.unfinished(), protocol.Fail(wire.FaultTruncated, fmt.Sprintf("the reply was broken off more than %d times", maxContinuations))
}
