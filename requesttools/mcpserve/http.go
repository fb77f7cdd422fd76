package mcpserve

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/internal/loopback"
)

const (
	defaultMaxRequests = 1024
	// bodyTimeout is how long a client has to send a request's body.
	bodyTimeout = time.Minute
)

// HTTPOptions configure [Server.Handler]. Nil and the zero value mean the defaults, which serve
// only programs on this machine, and take no approval from them.
type HTTPOptions struct {
	// Token, if set, is the bearer token that every request must carry. To tell users apart, wrap the
	// handler in the SDK's [auth.RequireBearerToken] instead.
	Token string
	// Authenticated says that the app checks every request's credentials in some other way before
	// this handler gets it.
	Authenticated bool
	// TrustLocal lets a program on this machine answer [Ask] without credentials, and so approve its own calls.
	TrustLocal bool

	// Hosts are the names, besides those of the loopback interface, that the Host header may have.
	// If it is empty, a request that arrives on another interface may have any.
	Hosts []string
	// Origins are the sites, such as "https://app.example.com", whose pages may make requests, besides
	// pages on this machine. The handler sends no CORS headers.
	Origins []string

	// MaxBodyBytes is the size of the largest request. The default is 4 MiB.
	MaxBodyBytes int64
	// MaxRequests is the most requests that are served at once, and also the most clients that listen
	// for changes. A request counts once more for each 128 KiB of its body, and not at all while it waits
	// for a person. One more gets status 503. The default is 1,024.
	MaxRequests int
}

// Handler returns the server's endpoint for streamable HTTP, to mount at any path. It keeps no
// sessions, and the context of a call has the values of its own HTTP request.
//
// A request that does not come straight from this machine is refused unless it is authenticated,
// by [HTTPOptions.Token], by [auth.RequireBearerToken] or as [HTTPOptions.Authenticated] says. One that
// is not authenticated cannot approve a call, since any program could have sent it.
func (s *Server) Handler(opts *HTTPOptions) http.Handler {
	o := *cmp.Or(opts, &HTTPOptions{})
	o.Hosts, o.Origins = slices.Clone(o.Hosts), slices.Clone(o.Origins)
	for i, origin := range o.Origins {
		o.Origins[i] = strings.TrimSuffix(origin, "/") // An address bar shows the slash, and a browser does not send it.
	}
	o.MaxBodyBytes, o.MaxRequests = cmp.Or(o.MaxBodyBytes, mcp.DefaultMaxRequestBodyBytes), cmp.Or(o.MaxRequests, defaultMaxRequests)
	sdk := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.sdk }, &mcp.StreamableHTTPOptions{
		Stateless: true,
		// The handler checks these itself, since it also reads the body and knows of Hosts.
		DisableLocalhostProtection: true,
		MaxRequestBodyBytes:        -1,
	})
	return &handler{
		opts: o, sdk: sdk, old: &oldRevisions{sdk: sdk, caller: s.opts.Caller},
		requests: room{size: int64(o.MaxRequests)}, listeners: room{size: int64(o.MaxRequests)},
	}
}

// A handler guards the SDK's handler.
type handler struct {
	opts HTTPOptions
	sdk  http.Handler
	old  *oldRevisions
	// Clients that only listen are counted apart, so that they cannot keep calls out.
	requests, listeners room
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if status, reason := h.refusal(r); status != 0 {
		if status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", "Bearer")
		}
		http.Error(w, reason, status)
		return
	}
	places := &h.requests
	if r.Header.Get("Mcp-Method") == "subscriptions/listen" {
		places = &h.listeners
	}
	size := r.ContentLength
	if size < 0 || size > h.opts.MaxBodyBytes {
		size = h.opts.MaxBodyBytes
	}
	seat := places.enter(int(size))
	if seat == nil {
		w.Header().Set("Retry-After", "1")
		http.Error(w, fmt.Sprintf("the server is at its limit of %d requests at once", h.opts.MaxRequests), http.StatusServiceUnavailable)
		return
	}
	defer seat.leave()

	body, err := readBody(w, r, h.opts.MaxBodyBytes)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, fmt.Sprintf("the request is larger than the limit of %d bytes", h.opts.MaxBodyBytes), http.StatusRequestEntityTooLarge)
		return
	} else if err != nil {
		http.Error(w, "the request's body could not be read", http.StatusBadRequest)
		return
	}
	// A stream cannot be resumed, so a call whose client has gone is cancelled.
	ctx := context.WithValue(context.WithValue(r.Context(), lifeKey{}, r.Context()), httpSeatKey{}, seat)
	if !h.authenticates(r) && !h.opts.TrustLocal {
		ctx = context.WithValue(ctx, strangerKey{}, true)
	}
	r = r.WithContext(ctx)
	r.Body = io.NopCloser(bytes.NewReader(body))
	if isOldRevision(r.Header.Get("Mcp-Protocol-Version")) && r.Method == http.MethodPost {
		h.old.serve(w, r, body)
	} else {
		serveRefusably(h.sdk, w, r, body)
	}
}

func readBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	// The errors say only that this writer has no deadlines.
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Now().Add(bodyTimeout))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if err == nil {
		_ = connection.SetReadDeadline(time.Time{})
	}
	return body, err
}

// refusal says why a request may not be served. The status is zero if it may.
func (h *handler) refusal(r *http.Request) (status int, reason string) {
	local, localName := arrivedLocally(r), loopback.Host(r.Host)
	hostListed := containsFold(h.opts.Hosts, r.Host) || containsFold(h.opts.Hosts, (&url.URL{Host: r.Host}).Hostname())
	// A proxy on this machine makes anyone's request arrive locally.
	forwarded := r.Header.Get("Forwarded") != "" || r.Header.Get("X-Forwarded-For") != "" || r.Header.Get("X-Real-Ip") != ""
	switch {
	case !localName && !hostListed && (local || len(h.opts.Hosts) > 0):
		return http.StatusForbidden, "the Host header is not one of this server's names"
	case loopback.FromOtherSite(r) && !containsFold(h.opts.Origins, r.Header.Get("Origin")):
		return http.StatusForbidden, "requests from other sites' pages are refused"
	case h.opts.Token != "" && !carriesToken(r, h.opts.Token):
		return http.StatusUnauthorized, "the bearer token is missing or wrong"
	case !h.authenticates(r) && (!local || !localName || forwarded):
		return http.StatusForbidden, "this server has no bearer token, and so serves only its own machine"
	}
	return 0, ""
}

// authenticates reports whether a request's credentials are checked, here or before it gets here.
func (h *handler) authenticates(r *http.Request) bool {
	return h.opts.Token != "" || h.opts.Authenticated || auth.TokenInfoFromContext(r.Context()) != nil
}

// strangerKey marks the context of a request that any program on this machine could have sent.
type strangerKey struct{}

// arrivedLocally reports whether a request came through the loopback interface or a Unix socket.
func arrivedLocally(r *http.Request) bool {
	address, ok := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	return ok && (address.Network() == "unix" || loopback.Host(address.String()))
}

func containsFold(list []string, text string) bool {
	return text != "" && slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, text) })
}

func carriesToken(r *http.Request, token string) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && loopback.IsToken(strings.TrimSpace(given), token)
}
