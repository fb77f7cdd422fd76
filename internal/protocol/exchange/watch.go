package exchange

import (
	"errors"
	"net/http"
	"slices"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/origin"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/retry"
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

// Do sends req through next. It limits the size of the response, takes any key out of an
// error response, and makes an error of a redirect to another origin. Call it for each attempt.
func (w *Watch) Do(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	resp, err := next(req)
	*w = Watch{req: req}
	if err != nil {
		return resp, err
	}
	w.resp = resp
	if err := origin.Check(req, resp); err != nil {
		_ = resp.Body.Close()
		return resp, err // Given the response too, an SDK does not take this for a lost connection.
	}
	if resp.StatusCode >= http.StatusBadRequest {
		w.errorBody = secret.HideInResponse(req, resp)
		if retry.WaitsTooLong(resp) || protocol.OverSpendLimit(w.errorBody) {
			resp.Header.Set("X-Should-Retry", "false") // An SDK would wait for any time, and in vain.
		}
	} else {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxReplyBytes)
	}
	return resp, nil
}

// Failure returns the fault for an error of the SDK, judged by what was last seen.
func (w *Watch) Failure(err error) error {
	redirect, redirected := errors.AsType[*origin.RedirectError](err)
	switch {
	case redirected:
		return &wire.ModelError{Fault: wire.FaultRejected, Status: redirect.Status, Cause: wire.CauseOutside, Err: redirect}
	case w.req == nil: // the SDK would not send it, such as for want of a key
		return &wire.ModelError{Fault: wire.FaultRejected, Cause: wire.CauseOutside, Err: err}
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
	var secrets secret.Set
	if w.req != nil {
		secrets = secret.OfRequest(w.req, w.resp)
	}
	printable := *failed
	printable.Err = shortened{secrets.HideError(failed.Err)}
	if blame := printable.Blame; blame != nil {
		blame.Names = slices.DeleteFunc(blame.Names, func(word string) bool { return secrets.Hide(word) != word })
	}
	return &printable
}

// A shortened error has the text of another on one line of bounded length.
type shortened struct{ whole error }

func (s shortened) Error() string { return plain.Short(s.whole.Error(), maxErrorText) }
func (s shortened) Unwrap() error { return s.whole }
