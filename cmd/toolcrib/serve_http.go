package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/serve"
	"github.com/toolcrib/toolcrib/internal/loopback"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/requesttools/mcpserve"
)

// Secrets come from the environment, since any user can read a command line.
const (
	tokenVariable       = "TOOLCRIB_SERVE_TOKEN"
	approvalKeyVariable = "TOOLCRIB_APPROVAL_KEY"
)

// httpFlags say how "toolcrib serve" speaks HTTP.
type httpFlags struct {
	HTTP      string   `group:"HTTP" name:"http" placeholder:"ADDR" help:"Serve streamable HTTP at this host and port. A port alone is on 127.0.0.1. Requests need a bearer token, which is made once and printed. Any address but a loopback one needs a token of your own in TOOLCRIB_SERVE_TOKEN."`
	NoToken   bool     `group:"HTTP" help:"Ask for no token. Any program on this machine can then use your servers, and approve its own calls."`
	Host      []string `group:"HTTP" placeholder:"NAME" help:"A name that the Host header may have, as behind a reverse proxy. It needs TOOLCRIB_SERVE_TOKEN. May be repeated."`
	Origin    []string `group:"HTTP" placeholder:"URL" help:"A site whose pages may make requests. May be repeated."`
	Approvals string   `group:"HTTP" placeholder:"DIR" help:"For replicas: a folder that they share, which records the approvals that have been used. Exclusive creation of a file must be atomic there. They also need the same secret, of 32 characters or more, in TOOLCRIB_APPROVAL_KEY."`
}

// Validate is called by kong.
func (f *httpFlags) Validate() error {
	if f.HTTP == "" {
		if len(f.Host)+len(f.Origin) > 0 || f.Approvals != "" || f.NoToken {
			return errors.New("--host, --origin, --approvals and --no-token need --http")
		}
		return nil
	}
	if err := checkAddress("--http", f.HTTP); err != nil {
		return err
	}
	switch {
	case f.NoToken && givenToken() != "":
		return fmt.Errorf("--no-token and %s contradict each other", tokenVariable)
	case givenToken() != "":
	case !loopback.Host(f.address()):
		return fmt.Errorf("other machines could reach %s, so it needs a bearer token; set %s", f.HTTP, tokenVariable)
	case len(f.Host) > 0:
		return fmt.Errorf("--host lets other machines in, so it needs a bearer token; set %s", tokenVariable)
	}
	return nil
}

// address returns --http with its host filled in. Even ":8765" stays on this machine.
func (f *httpFlags) address() string { return withHost(strings.TrimPrefix(f.HTTP, ":")) }

func givenToken() string {
	return strings.TrimPrefix(strings.TrimSpace(os.Getenv(tokenVariable)), "Bearer ")
}

// token returns the token that requests need, and the file that keeps it unless the user has given it.
func (f *httpFlags) token(ctx context.Context) (token, path string, err error) {
	if token = givenToken(); token != "" || f.NoToken {
		return token, "", nil
	}
	if token, path, err = serve.StoredToken(ctx); err != nil {
		return "", "", fmt.Errorf("keeping a bearer token for --http: %w; or give one in %s", err, tokenVariable)
	}
	return token, path, nil
}

// showEntry prints what a client's file needs. A token from the environment is never shown, and nor is one in a log
// that other users can read.
func showEntry(con *console, url, token, path string) {
	entry := struct {
		Type    string            `json:"type"`
		URL     string            `json:"url"`
		Headers map[string]string `json:"headers,omitempty"`
	}{Type: "http", URL: url}
	switch log, err := con.log.file.Stat(); {
	case token == "":
		con.notef("warning: there is no token, so any program on this machine can use your servers and approve its own calls")
	case path == "":
		token = "${" + tokenVariable + "}"
	case err != nil || log.Mode().IsRegular() && log.Mode().Perm()&0o044 != 0:
		token = "TOKEN"
		fallthrough
	default:
		con.notef("requests need the token that is kept in %s", path)
	}
	if token != "" {
		entry.Headers = map[string]string{"Authorization": "Bearer " + token}
	}
	con.notef(`the client's entry: {"mcpServers":{"toolcrib":%s}}`, plain.JSON(entry))
}

// serveHTTP serves until ctx ends, and then lets the calls that are under way finish.
func (f *httpFlags) serveHTTP(ctx context.Context, con *console, server *mcpserve.Server) error {
	token, tokenPath, err := f.token(ctx)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", f.address())
	if err != nil {
		return err
	}
	defer listener.Close()
	server.SDK().AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(request context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method == "subscriptions/listen" { // It would never finish by itself.
				var release func()
				request, release = endingWith(request, ctx)
				defer release()
			}
			return next(request, method, req)
		}
	})
	endpoint := server.Handler(&mcpserve.HTTPOptions{Token: token, TrustLocal: f.NoToken, Hosts: f.Host, Origins: f.Origin})
	mux := http.NewServeMux()
	mux.Handle("/mcp", endpoint)
	mux.Handle("/mcp/{$}", endpoint)
	mux.Handle("/{$}", endpoint)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })

	url := fmt.Sprintf("http://%s/mcp", listener.Addr())
	con.notef("serving MCP at %s", url)
	showEntry(con, url, token, tokenPath)
	if !loopback.Host(f.address()) {
		con.notef("warning: the token and the calls travel unencrypted; put TLS in front of this address")
	}
	return serveUntil(ctx, listener, mux)
}

// replicas returns what --approvals shares, or nil.
func (f *httpFlags) replicas() (*mcpserve.Replicas, error) {
	if f.Approvals == "" {
		return nil, nil
	}
	const minKeyLength = 32
	key := strings.TrimSpace(os.Getenv(approvalKeyVariable))
	if len(key) < minKeyLength {
		return nil, fmt.Errorf("--approvals needs a secret of at least %d characters in %s", minKeyLength, approvalKeyVariable)
	}
	if err := os.MkdirAll(f.Approvals, 0o700); err != nil {
		return nil, fmt.Errorf("--approvals: %w", err)
	}
	return &mcpserve.Replicas{Key: []byte(key), Spend: serve.SpentFolder(f.Approvals).Spend}, nil
}
