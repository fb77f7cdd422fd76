package exchange

import (
	"errors"
	"net/http"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/secret"
)

const (
	// maxReplyBytes is the most that we read of one response.
	maxReplyBytes = 64 << 20
	// maxErrorText is about the most that an error says.
	maxErrorText = 1000
)

// A Watch sees the HTTP traffic of one call of [wire.Model.Generate], between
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
		w.errorBody = secret.HideInResponse(req, resp)
	} else {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxReplyBytes)
	}
	return resp, nil
}

// Failure returns the fault for an error of the SDK, judged by what was last seen.
func (w *Watch) Failure(err error) error {
	switch {
	case w.req == nil: // the SDK would not send it, such as for want of a key
		return &wire.ModelError{Fault: wire.FaultRejected, Err: err}
	case w.resp == nil:
		return &wire.ModelError{Fault: wire.FaultUnavailable, Err: err}
	case w.resp.StatusCode >= http.StatusBadRequest:
		return protocol.Rejection(w.resp.StatusCode, w.errorBody, err)
	}
	return protocol.Broken(err)
}

// Printable returns a fault whose text is short, cannot drive a terminal, and
// holds none of the request's credentials. Every error of Generate goes through it.
func (w *Watch) Printable(err error) error {
	failed, ok := errors.AsType[*wire.ModelError](err)
	if !ok || failed.Err == nil {
		return err
	}
	cause := failed.Err
	if w.req != nil {
		cause = secret.OfRequest(w.req, w.resp).HideError(cause)
	}
	return &wire.ModelError{Fault: failed.Fault, Status: failed.Status, Err: shortened{cause}}
}

// A shortened error has the text of another on one line of bounded length.
type shortened struct{ whole error }

func (s shortened) Error() string { return plain.Short(s.whole.Error(), maxErrorText) }
func (s shortened) Unwrap() error { return s.whole }
