package bindertest

import (
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider"
)

// maxBody is the largest request that Anthropic accepts.
const maxBody = 32 << 20

// A visit is one HTTP request on its way through a Server.
type visit struct {
	*Server
	w        http.ResponseWriter
	api      provider.Endpoint
	request  *provider.Request
	exchange Exchange
}

func (s *Server) serve(w http.ResponseWriter, hr *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, hr.Body, maxBody))
	v := &visit{Server: s, w: w, request: provider.NewRequest()}
	v.exchange = Exchange{Path: hr.URL.Path, Header: hr.Header.Clone(), Body: body, Status: http.StatusOK}
	api, route := findRoute(hr)
	v.request.Route, v.request.Header = route, v.exchange.Header
	v.request.Parse(body)
	v.api = s.open(api, v.request)
	v.request.Push(provider.Segment{Key: provider.Hash(v.api.SchemaFile), Joined: true}) // APIs do not share a cache
	switch {
	case api == "":
		v.fail(provider.Failure{Status: http.StatusNotFound, Message: fmt.Sprintf("Invalid URL (%s %s)", hr.Method, hr.URL.EscapedPath())})
		return
	case err != nil:
		v.fail(provider.Failure{Status: http.StatusRequestEntityTooLarge, Message: "Reading the request: " + err.Error()})
		return
	}
	if f := v.read(); f != nil {
		v.fail(*f)
		return
	}

	v.exchange.Prompt = v.request.Prompt()
	if v.request.Counting {
		s.record(v.exchange)
		provider.WriteJSON(w, http.StatusOK, provider.Encode(v.api.Count(s.cache.Size(v.request))))
		return
	}
	v.answer(provider.Shaped(s.script(v.exchange.Prompt)))
	if v.exchange.Fault == FaultStall {
		select {
		case <-hr.Context().Done():
		case <-s.closed:
		}
		panic(http.ErrAbortHandler) // net/http's way to drop the connection
	}
}

// read returns why the request is refused, or nil. The provider's rules come before its schema,
// since they explain themselves better, and the refusals that the test asked for come last.
func (v *visit) read() *provider.Failure {
	r := v.request
	if r.Rejection == nil {
		v.api.Read()
	}
	if r.Rejection == nil && v.options.SchemaDir != "" && v.api.SchemaFile != "" && !r.Counting {
		if err := provider.Validate(v.options.SchemaDir, v.api.SchemaFile, r); err != nil {
			r.Reject("%v", err)
		}
	}
	if r.Rejection != nil {
		return r.Rejection
	}
	return v.refusalByOptions()
}

func (v *visit) refusalByOptions() *provider.Failure {
	r, options := v.request, v.options
	if options.RefuseTool != nil {
		if i := slices.IndexFunc(r.Definitions, func(t provider.PlacedTool) bool { return options.RefuseTool(t.Tool) }); i >= 0 {
			return new(v.api.Dialect.RefuseTool(r.Definitions[i]))
		}
	}
	if options.RefuseImage != nil && slices.ContainsFunc(r.Images(), func(i provider.Picture) bool { return options.RefuseImage(i.Bytes()) }) {
		return new(v.api.Dialect.RefuseImage())
	}
	if options.ContextWindow > 0 && !r.Counting {
		if tokens := v.cache.Size(r); tokens > options.ContextWindow {
			return new(v.api.Dialect.ContextIsFull(tokens, options.ContextWindow))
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
	v.ids.Assign(reply, v.api.CallPrefix, v.exchange.Prompt)
	whole := !provider.BreaksTransit(reply.Fault)
	u := v.cache.Bill(r, v.api.Cache, provider.Output(reply), whole)
	if whole {
		v.exchange.Usage = binder.Usage{Input: u.Input, CacheRead: u.Cached, CacheWrite: u.Written, Output: u.Output}
	}
	v.send(v.api.Answer(reply, u), reply.Fault)
}

// scriptedFailure returns the error that takes the reply's place, if its fault is of that kind.
func (v *visit) scriptedFailure(reply Reply) (provider.Failure, bool) {
	if f, ok := v.api.Failures[reply.Fault]; ok {
		return f, true
	}
	switch reply.Fault {
	case FaultContextFull:
		tokens := v.cache.Size(v.request)
		return v.api.Dialect.ContextIsFull(tokens, max(tokens-1, 0)), true
	case FaultImageRefused:
		return v.api.Dialect.RefuseImage(), true
	}
	f, ok := provider.FailureOf(reply, v.request.Streams())
	f.RetryAfter = v.options.RetryAfter
	return f, ok
}

func (v *visit) send(answer provider.Response, fault Fault) {
	v.record(v.exchange)
	if v.request.Streams() {
		answer.WriteStream(v.w, fault, v.api.ErrorEvent(provider.ServerFailure()))
	} else {
		answer.WriteBody(v.w, fault)
	}
}

func (v *visit) fail(f provider.Failure) {
	if f.BlamesRequest() {
		v.exchange.Rejection = f.Message
	}
	if v.api.FailInBody != nil {
		if answer, ok := v.api.FailInBody(f); ok {
			v.send(answer, "")
			return
		}
	}
	v.exchange.Status = f.Status
	v.record(v.exchange)
	if !v.api.Dialect.WaitInBody {
		f.SetRetryHeaders(v.w.Header())
	}
	provider.WriteJSON(v.w, f.Status, provider.Encode(v.api.Dialect.ErrorBody(f)))
}
