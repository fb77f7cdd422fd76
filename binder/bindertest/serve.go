package bindertest

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/toolcrib/toolcrib/binder"
)

// maxBody is the largest request that Anthropic accepts.
const maxBody = 32 << 20

// A visit is one HTTP request on its way through a Server.
type visit struct {
	*Server
	w        http.ResponseWriter
	api      *wire
	request  *request
	exchange Exchange
}

func (s *Server) serve(w http.ResponseWriter, hr *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, hr.Body, maxBody))
	v := &visit{Server: s, w: w, request: newRequest()}
	v.exchange = Exchange{Path: hr.URL.Path, Header: hr.Header.Clone(), Body: body, Status: http.StatusOK}
	v.api, v.request.route = findRoute(hr)
	switch {
	case v.api == nil:
		v.fail(failure{status: http.StatusNotFound, message: fmt.Sprintf("Invalid URL (%s %s)", hr.Method, hr.URL.EscapedPath())})
		return
	case err != nil:
		v.fail(failure{status: http.StatusRequestEntityTooLarge, message: "Reading the request: " + err.Error()})
		return
	}
	if f := v.read(); f != nil {
		v.fail(*f)
		return
	}

	v.exchange.Prompt = v.request.prompt()
	if v.request.counting {
		s.record(v.exchange)
		writeJSON(w, http.StatusOK, encode(v.api.count(s.cache.size(v.request))))
		return
	}
	v.answer(s.script(v.exchange.Prompt).shaped())
	if v.exchange.Fault == FaultStall {
		select {
		case <-hr.Context().Done():
		case <-s.closed:
		}
		panic(http.ErrAbortHandler) // net/http's way to drop the connection
	}
}

func (v *visit) dialect() dialect { return dialectOf(v.api, v.request.host) }

// read returns why the request is refused, or nil. The provider's rules come before its schema,
// since they explain themselves better, and the refusals that the test asked for come last.
func (v *visit) read() *failure {
	r := v.request
	r.header, r.memory = v.exchange.Header, &v.memory
	r.parse(v.exchange.Body)
	if v.api == chatWire {
		r.host = cmp.Or(v.options.Host, usualHost(r.model))
	}
	r.push(segment{key: hash(v.api.schemaFile), joined: true}) // wires do not share a cache
	if r.rejection == nil {
		v.api.read(r)
	}
	if r.rejection == nil && v.options.SchemaDir != "" && v.api.schemaFile != "" && !r.counting {
		if err := validate(v.options.SchemaDir, v.api.schemaFile, r); err != nil {
			r.reject("%v", err)
		}
	}
	if r.rejection != nil {
		return r.rejection
	}
	return v.refusalByOptions()
}

func (v *visit) refusalByOptions() *failure {
	r, options := v.request, v.options
	if options.RefuseTool != nil {
		if i := slices.IndexFunc(r.definitions, func(t placedTool) bool { return options.RefuseTool(t.Tool) }); i >= 0 {
			return new(v.dialect().refuseTool(r.definitions[i]))
		}
	}
	if options.RefuseImage != nil && slices.ContainsFunc(r.images(), func(i picture) bool { return options.RefuseImage(i.bytes()) }) {
		return new(v.dialect().refuseImage())
	}
	if options.ContextWindow > 0 && !r.counting {
		if tokens := v.cache.size(r); tokens > options.ContextWindow {
			return new(v.dialect().contextIsFull(tokens, options.ContextWindow))
		}
	}
	return nil
}

func (v *visit) answer(reply Reply) {
	r := v.request
	v.exchange.Fault = reply.Fault
	if f, ok := v.scriptedFailure(reply); ok {
		v.fail(f)
		return
	}
	v.ids.assign(reply, v.api.callPrefix, v.exchange.Prompt)
	whole := !reply.Fault.breaksTransit()
	u := v.cache.bill(r, v.api.policy(r), reply.output(), whole)
	if whole {
		v.exchange.Usage = binder.Usage{Input: u.input, CacheRead: u.cached, CacheWrite: u.written, Output: u.output}
	}
	v.send(v.api.answer(r, reply, u), reply.Fault)
}

// scriptedFailure returns the error that takes the reply's place, if its fault is of that kind.
func (v *visit) scriptedFailure(reply Reply) (failure, bool) {
	onResponses := v.api == responsesWire
	switch {
	case reply.Fault == FaultContextFull:
		tokens := v.cache.size(v.request)
		return v.dialect().contextIsFull(tokens, max(tokens-1, 0)), true
	case reply.Fault == FaultImageRefused && onResponses:
		return failure{status: http.StatusOK, code: "image_too_large", message: "The image is too large."}, true
	case reply.Fault == FaultImageRefused:
		return v.dialect().refuseImage(), true
	case reply.Fault == FaultPolicy && onResponses:
		return failure{status: http.StatusOK, code: "bio_policy", message: "This request was flagged for possible biological risk."}, true
	}
	f, ok := reply.failure(v.request.streams())
	f.retryAfter = v.options.RetryAfter
	return f, ok
}

func (v *visit) send(answer response, fault Fault) {
	v.record(v.exchange)
	if v.request.streams() {
		answer.writeStream(v.w, fault, v.api.errorEvent(serverFailure()))
	} else {
		answer.writeBody(v.w, fault)
	}
}

func (v *visit) fail(f failure) {
	if f.blamesRequest() {
		v.exchange.Rejection = f.message
	}
	// Responses reports some failures in a response of status 200. It finds that the context is
	// full only after a stream has begun.
	if f.status == http.StatusOK || f.contextFull && v.api == responsesWire && v.request.streams() {
		v.send(failedResponse(v.request, f), "")
		return
	}
	v.exchange.Status = f.status
	v.record(v.exchange)
	if v.api != geminiWire && v.request.host != HostGemini {
		f.setRetryHeaders(v.w.Header())
	}
	writeJSON(v.w, f.status, encode(v.dialect().errorBody(f)))
}
