package bindertest

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"
)

// A failure is an error response, before a provider gives it a shape.
type failure struct {
	status  int
	code    string
	message string

	// retryAfter is the wait that a rate limit asks for.
	retryAfter time.Duration
	// final marks a rate limit that waiting will not lift.
	final bool
	// contextFull marks a request that is too long for the model.
	contextFull bool
}

// blamesRequest reports whether sending the same request again would be no use.
func (f failure) blamesRequest() bool {
	switch f.status {
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return false
	}
	return f.status < http.StatusInternalServerError
}

// failure returns the error response that takes the reply's place, if its fault is of that kind.
// The faults whose words depend on the provider are not among them.
func (r Reply) failure(stream bool) (failure, bool) {
	switch {
	case r.Fault == FaultRejected:
		return failure{status: http.StatusBadRequest, message: r.Text}, true
	case r.Fault == FaultRateLimit:
		return failure{status: http.StatusTooManyRequests, message: "Rate limit reached."}, true
	case r.Fault == FaultQuota:
		return failure{status: http.StatusTooManyRequests, message: "You exceeded your current quota.", final: true}, true
	case r.Fault == FaultRequestTimeout:
		return failure{status: http.StatusRequestTimeout, message: "The request timed out."}, true
	case r.Fault == FaultConflict:
		return failure{status: http.StatusConflict, message: "Another request holds a lock. Please try again."}, true
	case r.Fault == FaultServerError, r.Fault == FaultStreamError && !stream:
		return serverFailure(), true
	}
	return failure{}, false
}

func serverFailure() failure {
	return failure{status: http.StatusInternalServerError, message: "The server had an error while processing your request."}
}

// setRetryHeaders tells the client when to try again after a rate limit. Gemini says so in the body instead.
func (f failure) setRetryHeaders(header http.Header) {
	switch {
	case f.final:
		header.Set("X-Should-Retry", "false")
	case f.status == http.StatusTooManyRequests:
		header.Set("Retry-After", strconv.Itoa(int(math.Ceil(f.retryAfter.Seconds()))))
		header.Set("Retry-After-Ms", strconv.FormatInt(f.retryAfter.Milliseconds(), 10))
	}
}

func openAIError(f failure) object {
	e := object{"message": f.message, "type": "invalid_request_error", "param": nil, "code": nil}
	switch {
	case f.final:
		e["type"], e["code"] = "insufficient_quota", "insufficient_quota"
	case f.status == http.StatusTooManyRequests:
		e["type"], e["code"] = "requests", "rate_limit_exceeded"
	case !f.blamesRequest():
		e["type"] = "server_error"
	case f.code != "":
		e["code"] = f.code
	}
	return object{"error": e}
}

// numberedError is the shape of llama.cpp and vLLM, whose code is the status.
func numberedError(f failure, rejectionType string) object {
	kind := "server_error"
	if f.blamesRequest() {
		kind = cmp.Or(f.code, rejectionType)
	}
	return object{"error": object{"code": f.status, "message": f.message, "type": kind}}
}

var anthropicErrorTypes = map[int]string{
	http.StatusNotFound:              "not_found_error",
	http.StatusRequestTimeout:        "timeout_error",
	http.StatusConflict:              "api_error",
	http.StatusRequestEntityTooLarge: "request_too_large",
	http.StatusTooManyRequests:       "rate_limit_error",
	http.StatusInternalServerError:   "api_error",
}

func anthropicError(f failure) object {
	e := object{"type": cmp.Or(anthropicErrorTypes[f.status], "invalid_request_error"), "message": f.message}
	if f.code != "" {
		e["details"] = object{"error_code": f.code}
	}
	return object{"type": "error", "error": e, "request_id": nil}
}

var googleStatuses = map[int]string{
	http.StatusNotFound:            "NOT_FOUND",
	http.StatusRequestTimeout:      "DEADLINE_EXCEEDED",
	http.StatusConflict:            "ABORTED",
	http.StatusTooManyRequests:     "RESOURCE_EXHAUSTED",
	http.StatusInternalServerError: "INTERNAL",
}

func geminiError(f failure) object {
	e := object{"code": f.status, "message": f.message, "status": cmp.Or(googleStatuses[f.status], "INVALID_ARGUMENT")}
	if f.status != http.StatusTooManyRequests {
		return object{"error": e}
	}
	quota := "GenerateRequestsPerMinutePerProjectPerModel"
	if f.final {
		quota = "GenerateRequestsPerDayPerProjectPerModel"
	}
	e["details"] = []object{
		{"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": []object{{"quotaId": quota}}},
		{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": fmt.Sprintf("%.3fs", f.retryAfter.Seconds())},
	}
	return object{"error": e}
}
