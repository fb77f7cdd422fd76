// Package retry is the HTTP client that we put under go-openai, which sends each request only once. Start with [New].
package retry

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

const (
	// maxErrorBytes is the most that is read of an error response.
	maxErrorBytes = 1 << 20
	// minKeyBytes tells a key from a placeholder such as "none", which may be a word of any message.
	minKeyBytes = 8
)

// A Doer sends HTTP requests. It must be safe for concurrent use.
type Doer interface {
	Do(*http.Request) (*http.Response, error)
}

// New returns a client that sends through inner, and again after a rate limit, a server's error or a lost
// connection. An error response that repeats the request's key comes back without it.
// A nil inner means [http.DefaultClient]. Zero retries means 2, and a negative number none.
func New(inner Doer, retries int) Doer {
	if inner == nil {
		inner = http.DefaultClient
	}
	return client{&retryablehttp.Client{
		HTTPClient: &http.Client{
			Transport:     transport{inner},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }, // inner's business
		},
		RetryMax: max(cmp.Or(retries, 2), 0), RetryWaitMin: 250 * time.Millisecond, RetryWaitMax: 8 * time.Second,
		Backoff: retryablehttp.DefaultBackoff, CheckRetry: shouldRetry, ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}}
}

// WaitsTooLong reports whether resp asks for a longer wait before a retry than we are willing to make.
func WaitsTooLong(resp *http.Response) bool {
	return retryablehttp.DefaultBackoff(0, 0, 0, resp) > time.Minute
}

func shouldRetry(ctx context.Context, resp *http.Response, err error) (bool, error) {
	if WaitsTooLong(resp) {
		return false, nil
	}
	return retryablehttp.DefaultRetryPolicy(ctx, resp, err)
}

type client struct{ retrying *retryablehttp.Client }

func (c client) Do(req *http.Request) (*http.Response, error) {
	again := &retryablehttp.Request{Request: req}
	if err := again.SetBody(req.Body); err != nil {
		return nil, err
	}
	resp, err := c.retrying.Do(again)
	if err == nil && resp.StatusCode >= http.StatusBadRequest {
		hideKey(req, resp)
	}
	return resp, err
}

func hideKey(req *http.Request, resp *http.Response) {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes)) // if it is cut short, the status still tells
	_ = resp.Body.Close()
	for _, header := range []string{"Authorization", "Api-Key"} {
		if key := strings.TrimPrefix(req.Header.Get(header), "Bearer "); len(key) >= minKeyBytes {
			body = bytes.ReplaceAll(body, []byte(key), []byte("[key]"))
		}
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
}

// transport lets the retrying client send through the user's.
type transport struct{ Doer }

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := t.Do(req)
	if e, ok := errors.AsType[*url.Error](err); ok {
		return nil, e.Err // the retrying client wraps it again
	}
	return resp, err
}
