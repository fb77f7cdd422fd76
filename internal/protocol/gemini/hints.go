package gemini

import (
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// A RetryHint is what an error response says about trying again. Gemini puts it
// in the body, where other providers use headers.
type RetryHint struct {
	// Wait is how long to wait first, if HasWait is set.
	Wait    time.Duration
	HasWait bool
	// Useless says that a daily quota is spent, so that no short wait will help.
	Useless bool
}

// ReadRetryHint reads the body of an error response.
func ReadRetryHint(body string) RetryHint {
	var hint RetryHint
	for _, detail := range ErrorIn(body).Get("details").Array() {
		if wait, err := time.ParseDuration(detail.Get("retryDelay").Str); err == nil && wait >= 0 {
			hint.Wait, hint.HasWait = wait, true
		}
		for _, violation := range detail.Get("violations").Array() {
			hint.Useless = hint.Useless || strings.Contains(violation.Get("quotaId").Str, "PerDay")
		}
	}
	return hint
}

// ErrorIn returns the error in the body of an error response, which Vertex AI may put in a list.
func ErrorIn(body string) gjson.Result {
	if failure := gjson.Get(body, "error"); failure.Exists() {
		return failure
	}
	return gjson.Get(body, "0.error")
}
