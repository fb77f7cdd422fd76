package wire

import (
	"errors"
	"net/http"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/wire/echo"
)

const (
	// maxReplyBytes is the most that we read of one response.
	maxReplyBytes = 64 << 20
	// maxErrorText is about the most that an error says.
	maxErrorText = 1000
)

// A Watch sees the HTTP traffic of one call of [binder.Model.Generate], between
// the SDK and the network. The zero value is ready. It is not safe for concurrent use.
type Watch struct {
	req       *http.Request  // the last one
	resp      *http.Response // its response, or nil
	errorBody string
}

// Do sends req through next. It limits the size of the response, and takes any
// key out of an error response. Call it for each attempt.
func (w *Watch) Do(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	resp, err := next(req)
	*w = Watch{req: req}
	if err != nil {
		return resp, err
	}
	w.resp = resp
	if resp.StatusCode >= http.StatusBadRequest {
		w.errorBody = echo.Hide(req, resp)
	} else {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxReplyBytes)
	}
	return resp, nil
}

// Failure returns the fault for an error of the SDK, judged by what was last seen.
func (w *Watch) Failure(err error) error {
	switch {
	case w.req == nil: // the SDK would not send it, such as for want of a key
		return &binder.ModelError{Fault: binder.FaultRejected, Err: err}
	case w.resp == nil:
		return &binder.ModelError{Fault: binder.FaultUnavailable, Err: err}
	case w.resp.StatusCode >= http.StatusBadRequest:
		return protocol.Rejection(w.resp.StatusCode, w.errorBody, err)
	}
	return protocol.Broken(err)
}

// Printable returns a fault whose text is short, cannot drive a terminal, and
// holds none of the request's credentials. Every error of Generate goes through it.
func (w *Watch) Printable(err error) error {
	failed, ok := errors.AsType[*binder.ModelError](err)
	if !ok || failed.Err == nil {
		return err
	}
	text := failed.Err.Error()
	if w.req != nil {
		text = echo.Secrets(w.req, w.resp).Hide(text)
	}
	return &binder.ModelError{Fault: failed.Fault, Status: failed.Status, Err: &printable{plain.Short(text, maxErrorText), failed.Err}}
}

// A printable stands in for an error that a server had a hand in. It answers
// [errors.Is] and [errors.As] as that error does. It has no Unwrap, so a logger
// that prints a whole chain of errors stops here.
type printable struct {
	text     string
	original error
}

func (p *printable) Error() string        { return p.text }
func (p *printable) Is(target error) bool { return errors.Is(p.original, target) }
func (p *printable) As(target any) bool   { return errors.As(p.original, target) }
