// Package retry is the HTTP client that we put under an SDK which sends each
// request only once, or which ignores a server's hints. Start with [New].
package retry

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/toolcrib/toolcrib/internal/origin"
	"github.com/toolcrib/toolcrib/internal/secret"
)

const (
	defaultRetries = 2
	firstWait      = 250 * time.Millisecond
	longestWait    = 8 * time.Second
	jitter         = 0.25
	// longestAskedWait is the most that a server can make us wait before a retry.
	longestAskedWait = time.Minute
)

// A Doer sends HTTP requests. It must be safe for concurrent use.
type Doer interface {
	Do(*http.Request) (*http.Response, error)
}

// New returns a client that sends through inner, and again after a rate limit, a
// timeout, a conflict, a server's error or a lost connection. It obeys the headers
// Retry-After-Ms, Retry-After, RateLimit and X-Should-Retry. An error response that
// repeats the request's key comes back without it.
//
// A redirect to another origin is an error. An [*http.Client] is kept from following it,
// and any other Doer has its own policy. A nil inner means [http.DefaultClient].
// Zero retries means 2, and a negative number none.
func New(inner Doer, retries int) Doer {
	if standard, ok := inner.(*http.Client); ok || inner == nil {
		inner = origin.Confine(standard)
	}
	return client{inner, max(cmp.Or(retries, defaultRetries), 0)}
}

type client struct {
	inner   Doer
	retries int
}

func (c client) Do(req *http.Request) (*http.Response, error) {
	req, err := repeatable(req)
	if err != nil {
		return nil, err
	}
	waits := backoff.ExponentialBackOff{InitialInterval: firstWait, MaxInterval: longestWait, Multiplier: 2, RandomizationFactor: jitter}
	for attempt := 0; ; attempt++ {
		resp, err := c.send(req)
		if attempt == c.retries || req.Context().Err() != nil || !shouldRetry(resp, err) {
			return resp, err
		}
		wait, asked := AskedWait(resp)
		if !asked {
			wait = waits.NextBackOff()
		}
		if err == nil {
			_ = resp.Body.Close()
		}
		select {
		case <-req.Context().Done():
			return nil, req.Context().Err()
		case <-time.After(wait):
		}
	}
}

// repeatable returns req with a GetBody, which redirects need as well.
func repeatable(req *http.Request) (*http.Request, error) {
	if req.Body == nil || req.GetBody != nil {
		return req, nil
	}
	defer req.Body.Close()
	body, err := io.ReadAll(req.Body)
	req = req.WithContext(req.Context())
	req.ContentLength = int64(len(body))
	req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	return req, err
}

// send makes one attempt.
func (c client) send(req *http.Request) (resp *http.Response, err error) {
	req = req.Clone(req.Context())
	if req.GetBody != nil {
		if req.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	if resp, err = c.inner.Do(req); err != nil {
		return nil, err
	}
	if err := origin.Check(req, resp); err != nil {
		_ = resp.Body.Close()
		return nil, err
	}
	if resp.StatusCode >= http.StatusBadRequest {
		secret.HideInResponse(req, resp)
	}
	return resp, nil
}

func shouldRetry(resp *http.Response, err error) bool {
	if err != nil {
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		_, redirected := errors.AsType[*origin.RedirectError](err)
		return !untrusted && !redirected && !errors.Is(err, http.ErrSchemeMismatch)
	}
	if resp.StatusCode < http.StatusBadRequest || WaitsTooLong(resp) {
		return false
	}
	if should, err := strconv.ParseBool(resp.Header.Get("X-Should-Retry")); err == nil {
		return should
	}
	switch resp.StatusCode {
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return true
	case http.StatusNotImplemented:
		return false
	}
	return resp.StatusCode >= http.StatusInternalServerError
}

// WaitsTooLong reports whether resp, which may be nil, asks for a longer wait
// before a retry than we are willing to make.
func WaitsTooLong(resp *http.Response) bool {
	wait, _ := AskedWait(resp)
	return wait > longestAskedWait
}

// AskedWait returns the wait that resp asks for, if it asks for one.
func AskedWait(resp *http.Response) (wait time.Duration, asked bool) {
	if resp == nil {
		return 0, false
	}
	if wait, ok := parseWait(resp.Header.Get("Retry-After-Ms"), time.Millisecond); ok {
		return wait, true
	}
	after := resp.Header.Get("Retry-After")
	if date, err := http.ParseTime(after); err == nil {
		return max(time.Until(date), 0), true
	}
	if wait, ok := parseWait(after, time.Second); ok || resp.StatusCode != http.StatusTooManyRequests {
		return wait, ok
	}
	return untilQuotaReturns(resp.Header)
}

// untilQuotaReturns reads the header RateLimit, as in `"minute";r=0;t=5, "day";r=70;t=900`.
// Each policy says how many requests remain, and in how many seconds it starts afresh.
func untilQuotaReturns(header http.Header) (longest time.Duration, asked bool) {
	for policy := range strings.SplitSeq(strings.Join(header.Values("RateLimit"), ","), ",") {
		parameters := map[string]string{}
		for parameter := range strings.SplitSeq(policy, ";") {
			name, value, _ := strings.Cut(strings.TrimSpace(parameter), "=")
			parameters[name] = value
		}
		if wait, ok := parseWait(parameters["t"], time.Second); ok && parameters["r"] == "0" {
			longest, asked = max(longest, wait), true
		}
	}
	return longest, asked
}

// parseWait reads a number of units, which may have a fraction.
func parseWait(text string, unit time.Duration) (time.Duration, bool) {
	const day = float64(24 * time.Hour) // so that a huge number does not overflow
	if n, err := strconv.ParseFloat(text, 64); err == nil && n >= 0 {
		return time.Duration(min(n*float64(unit), day)), true
	}
	return 0, false
}
