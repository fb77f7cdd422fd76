package provider

import (
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/binder/bindertest/internal/scripted"
)

// A Failure is an error response, before a provider gives it a shape.
type Failure struct {
	Status  int
	Code    string
	Message string

	// RetryAfter is the wait that a rate limit asks for.
	RetryAfter time.Duration
	// Final marks a rate limit that waiting will not lift.
	Final bool
	// ContextFull marks a request that is too long for the model.
	ContextFull bool
}

// BlamesRequest reports whether sending the same request again would be no use.
func (f Failure) BlamesRequest() bool {
	switch f.Status {
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return false
	}
	return f.Status < http.StatusInternalServerError
}

// FailureOf returns the error response that takes the reply's place, if its fault is of that kind.
// The faults whose words depend on the provider are not among them.
func FailureOf(r scripted.Reply, stream bool) (Failure, bool) {
	switch {
	case r.Fault == scripted.FaultRejected:
		return Failure{Status: http.StatusBadRequest, Message: r.Text}, true
	case r.Fault == scripted.FaultRateLimit:
		return Failure{Status: http.StatusTooManyRequests, Message: "Rate limit reached."}, true
	case r.Fault == scripted.FaultQuota:
		return Failure{Status: http.StatusTooManyRequests, Message: "You exceeded your current quota.", Final: true}, true
	case r.Fault == scripted.FaultRequestTimeout:
		return Failure{Status: http.StatusRequestTimeout, Message: "The request timed out."}, true
	case r.Fault == scripted.FaultConflict:
		return Failure{Status: http.StatusConflict, Message: "Another request holds a lock. Please try again."}, true
	case r.Fault == scripted.FaultServerError, r.Fault == scripted.FaultStreamError && !stream:
		return ServerFailure(), true
	}
	return Failure{}, false
}

// ServerFailure returns an error with the status 500.
func ServerFailure() Failure {
	return Failure{Status: http.StatusInternalServerError, Message: "The server had an error while processing your request."}
}

// SetRetryHeaders tells the client when to try again after a rate limit.
func (f Failure) SetRetryHeaders(header http.Header) {
	switch {
	case f.Final:
		header.Set("X-Should-Retry", "false")
	case f.Status == http.StatusTooManyRequests:
		header.Set("Retry-After", strconv.Itoa(int(math.Ceil(f.RetryAfter.Seconds()))))
		header.Set("Retry-After-Ms", strconv.FormatInt(f.RetryAfter.Milliseconds(), 10))
	}
}

// A Dialect is how one provider words and shapes its errors.
type Dialect struct {
	// ContextFull is a format that takes the request's tokens and then the size of the window.
	ContextFull, ContextCode string
	BadImage, ImageCode      string
	// BadTool is a format that takes the tool's place in the request and then its name.
	BadTool, ToolCode string
	ErrorBody         func(Failure) any
	// WaitInBody says that the wait after a rate limit is in the error's body, and in no header.
	WaitInBody bool
}

// ContextIsFull returns the error for a request of this many tokens.
func (d Dialect) ContextIsFull(tokens, window int) Failure {
	return Failure{Status: http.StatusBadRequest, Code: d.ContextCode, Message: fill(d.ContextFull, tokens, window), ContextFull: true}
}

// RefuseImage returns the error for an image that cannot be used.
func (d Dialect) RefuseImage() Failure {
	return Failure{Status: http.StatusBadRequest, Code: d.ImageCode, Message: d.BadImage}
}

// RefuseTool returns the error for a definition that cannot be used.
func (d Dialect) RefuseTool(t PlacedTool) Failure {
	return Failure{Status: http.StatusBadRequest, Code: d.ToolCode, Message: fill(d.BadTool, t.At, t.Name)}
}

// fill is Sprintf for a format that may use none of its arguments.
func fill(format string, args ...any) string {
	if !strings.Contains(format, "%") {
		return format
	}
	return fmt.Sprintf(format, args...)
}
