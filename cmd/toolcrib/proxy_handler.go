package main

import (
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/loopback"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/requesttools/transport"
)

// maxIdleUpstream is how many connections to the upstream are kept open. The default of two suits many hosts, not one.
const maxIdleUpstream = 100

// newProxy returns a handler that sends every request to upstream, through a transport with these options.
func newProxy(upstream *url.URL, opts *transport.Options, con *console) http.Handler {
	base := http.DefaultTransport.(*http.Transport).Clone()
	base.MaxIdleConnsPerHost = maxIdleUpstream
	opts.Base = base
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			target := *upstream
			if strings.HasPrefix(r.In.URL.Path+"/", upstream.Path+"/") {
				target.Path, target.RawPath = "", "" // The client's base URL has the upstream's path already.
			}
			r.SetURL(&target)
			// The transport reads each reply's usage, and cannot undo every encoding that a client takes.
			if strings.Contains(r.Out.Header.Get("Accept-Encoding"), "gzip") {
				r.Out.Header.Set("Accept-Encoding", "gzip")
			}
		},
		Transport:     transport.New(opts),
		FlushInterval: -1,
		ErrorLog:      log.New(noteWriter{con}, "", 0),
		ModifyResponse: func(r *http.Response) error {
			// The path shows a wrong base URL. The query is left out, since it may hold a key.
			if r.StatusCode >= http.StatusBadRequest {
				con.notef("the upstream answered %d to %s %s", r.StatusCode, r.Request.Method, plain.Short(r.Request.URL.Path, 200))
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if r.Context().Err() == nil {
				con.notef("failed: %v", err)
			}
			refuse(w, http.StatusBadGateway, err.Error())
		},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/healthz" && (r.Method == http.MethodGet || r.Method == http.MethodHead) {
			_, _ = io.WriteString(w, "ok\n") // It fails only if the client has left.
			return
		}
		if r.Method == http.MethodConnect || slices.Contains(strings.Split(r.URL.Path, "/"), "..") {
			refuse(w, http.StatusBadRequest, "only paths under the upstream's are forwarded")
			return
		}
		proxy.ServeHTTP(w, r)
	})
}

// refuseOtherSites keeps a web page that the user has open from reaching the upstream, which may need no key.
// A browser names such a page in Origin. If its site has pointed its own name at this machine, that name is in Host.
// local says that the listener is on the loopback interface, so that no other Host is right.
func refuseOtherSites(next http.Handler, local bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case local && !loopback.Host(r.Host):
			refuse(w, http.StatusForbidden, "the Host header must name the loopback interface")
		case loopback.FromOtherSite(r):
			refuse(w, http.StatusForbidden, "requests from other sites' pages are refused")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// refuse answers in a shape that every provider's SDK shows as an error.
func refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	body := `{"type":"error","error":{"type":"proxy_error","message":` + plain.JSON("toolcrib proxy: "+message) + "}}\n"
	_, _ = w.Write([]byte(body)) // It fails only if the client has left.
}

// A noteWriter prints each write as a note.
type noteWriter struct{ con *console }

func (w noteWriter) Write(line []byte) (int, error) {
	w.con.notef("%s", plain.Line(string(line)))
	return len(line), nil
}
