package openapi

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/inflight"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
	"github.com/toolcrib/toolcrib/internal/secret"
)

// call is the handler of an operation's tool. It sends one request, once.
func (e *endpoint) call(ctx context.Context, text json.RawMessage) (catalog.Result, error) {
	parsed, err := plain.ParseObject(portable.Arguments(string(text)))
	if err != nil {
		return catalog.Result{}, catalog.Errorf(textBadArguments, err)
	}
	var connected atomic.Bool
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	arguments := objectOf(parsed)
	e.fillDefaults(arguments)
	req, err := e.request(traced, arguments)
	if err != nil {
		return catalog.Result{}, err
	}
	cookies, err := e.pairsIn(inCookie, arguments)
	if err != nil {
		return catalog.Result{}, err
	}
	perCall, err := e.authorize(ctx, req)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return catalog.Result{}, err
	}
	if len(cookies) > 0 { // They go after the app's own, in the one header that HTTP allows.
		req.Header.Set("Cookie", strings.TrimPrefix(req.Header.Get("Cookie")+"; "+joinPairs(cookies, "; "), "; "))
	}
	forbidResending(req)

	resp, err := e.client.http.Do(req)
	if err != nil {
		hidden := secret.Of(e.client.suppliedByApp(perCall, req, req)...)
		return catalog.Result{}, e.failure(hidden.HideError(withoutURL(err)), connected.Load())
	}
	defer resp.Body.Close()
	resp.Body = inflight.Reader(ctx, resp.Body)
	sent := cmp.Or(resp.Request, req)
	credentials := e.client.credentialsIn(sent)
	result := e.result(resp, secret.Of(credentials...), func() secret.Set {
		return secret.Of(e.client.suppliedByApp(perCall, req, sent)...).WithShort(credentials...)
	})
	if result.IsError && !onlyReads(e.method) && mayHaveActed(resp.StatusCode) {
		var reply []string
		for _, part := range result.Parts {
			reply = append(reply, part.Text)
		}
		return catalog.Result{}, e.failure(catalog.Errorf("%s", strings.Join(reply, "\n")), true)
	}
	return result, nil
}

// authorize adds the app's headers to a request, and returns those that are for this call alone.
func (e *endpoint) authorize(ctx context.Context, req *http.Request) (perCall map[string]string, err error) {
	if e.anonymous {
		return nil, nil
	}
	c := e.client
	if c.headersFunc != nil {
		perCall, err = c.headersFunc(ctx)
	}
	if err := cmp.Or(err, setHeaders(req.Header, c.headers), setHeaders(req.Header, perCall)); err != nil {
		return nil, fmt.Errorf("openapi: headers: %w", err)
	}
	req.Host = req.Header.Get("Host") // Go takes this header only from here.
	return perCall, nil
}

// forbidResending keeps Go's transport from sending a write again when a connection
// breaks. It does that if it sees an idempotency key, though the server may not
// honour one. It looks for the usual spelling only, and HTTP takes any.
func forbidResending(req *http.Request) {
	for _, name := range []string{"Idempotency-Key", "X-Idempotency-Key"} {
		if values, found := req.Header[name]; found {
			delete(req.Header, name)
			req.Header[strings.ToLower(name)] = values
		}
	}
}

// withoutURL drops the address from a client's error, since its query may hold a key.
func withoutURL(err error) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		return e.Err
	}
	return err
}

// failure tells a write that may have reached the API from a call that changed nothing.
func (e *endpoint) failure(cause error, connected bool) error {
	dial, isNetwork := errors.AsType[*net.OpError](cause)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](cause)
	neverSent := !connected && (isNetwork && (dial.Op == "dial" || dial.Op == "proxyconnect") || untrusted)
	if !neverSent && !onlyReads(e.method) {
		return fmt.Errorf("openapi: %s %s: %w: %w", e.method, e.path, catalog.ErrOutcomeUnknown, cause)
	}
	// The cause may name an address, so it is for the app alone.
	return fmt.Errorf("openapi: %s %s: %w: %w", e.method, e.path, cause, catalog.Errorf(textUnreachable))
}
