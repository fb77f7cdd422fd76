package modelhub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/toolcrib/toolcrib/internal/origin"
	"github.com/toolcrib/toolcrib/internal/retry"
)

// A client makes one transfer. A slow line may take as long as it needs, but a silent one may not.
type client struct {
	ctx      context.Context
	cancel   context.CancelCauseFunc
	patience time.Duration
	watchdog *time.Timer
	token    string
}

func newClient(ctx context.Context) *client {
	c := &client{patience: patience(), token: token()}
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	c.watchdog = time.AfterFunc(c.patience, func() { c.cancel(fmt.Errorf("nothing arrived for %v", c.patience)) })
	return c
}

func (c *client) close() {
	c.watchdog.Stop()
	c.cancel(nil)
}

// heard starts the wait for the hub's next bytes.
func (c *client) heard() { c.watchdog.Reset(c.patience) }

// explain returns why the transfer ended with err, without the URL, which may be a signed one.
func (c *client) explain(err error) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err
	}
	return cmp.Or(context.Cause(c.ctx), err)
}

// get returns a successful response for source, and asks that it start at the byte from.
func (c *client) get(source *url.URL, from int64) (*http.Response, error) {
	req, err := http.NewRequestWithContext(c.ctx, http.MethodGet, source.String(), nil)
	if err != nil {
		return nil, err
	}
	if from > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", from))
	}
	sendsToken := c.token != "" && source.User == nil // A mirror's own password goes in the same header.
	if sendsToken {
		req.Header.Set("Authorization", "Bearer "+c.token)
	}
	resp, err := retry.New(c, 0).Do(req)
	if err != nil {
		return nil, c.explain(err)
	}
	if resp.StatusCode == http.StatusOK || resp.StatusCode == http.StatusPartialContent {
		c.heard()
		return resp, nil
	}
	_ = resp.Body.Close()
	switch wait, asked := retry.AskedWait(resp); {
	case sendsToken && (resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden):
		c.token = "" // The models are public, so an expired token must not stand in the way.
		return c.get(source, from)
	case from > 0 && resp.StatusCode == http.StatusRequestedRangeNotSatisfiable:
		return c.get(source, 0)
	case asked && resp.StatusCode == http.StatusTooManyRequests:
		return nil, fmt.Errorf("%s; try again in %v (the limit is higher with HF_TOKEN)", resp.Status, wait.Round(time.Second))
	}
	return nil, errors.New(resp.Status)
}

// Do makes one attempt. The hub redirects to storage at other origins, so Do follows, and leaves the token behind.
func (c *client) Do(req *http.Request) (*http.Response, error) {
	c.heard()
	resp, err := origin.Anonymous().Do(req)
	if err == nil && resp.StatusCode >= http.StatusBadRequest {
		_ = resp.Body.Close()
		resp.Body = http.NoBody
	}
	c.watchdog.Stop() // A wait that the hub asks for is no silence.
	return resp, err
}
