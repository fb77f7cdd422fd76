package login

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/toolcrib/toolcrib/internal/loopback"
)

// A callback is where the browser comes back to, on this machine.
type callback struct {
	url      *url.URL
	listener net.Listener
}

// listen takes the port of the given address, or else any that is free.
func listen(address string) (*callback, error) {
	u, err := url.Parse(cmp.Or(address, "http://127.0.0.1:0/callback"))
	if err != nil || u.Scheme != "http" || !loopback.Host(u.Host) {
		return nil, errors.New("its redirectUri must be on this machine, such as http://localhost:8080/callback")
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "80")))
	if err != nil {
		return nil, err
	}
	if u.Port() == "0" {
		u.Host = listener.Addr().String()
	}
	return &callback{u, listener}, nil
}

func (c *callback) close() { _ = c.listener.Close() }

// await shows the sign-in page, and waits for the answer that carries its state.
func (c *callback) await(ctx context.Context, page *url.URL, user User) (*auth.AuthorizationResult, error) {
	answers := make(chan url.Values, 1)
	take := func(answer *url.URL) bool {
		if answer.Query().Get("state") != page.Query().Get("state") {
			return false
		}
		select {
		case answers <- answer.Query():
		default: // The page was loaded twice.
		}
		return true
	}
	web := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !take(r.URL) {
			http.Error(w, "This is not the sign-in that toolcrib is waiting for.", http.StatusBadRequest)
			return
		}
		_, _ = io.WriteString(w, "You can close this page, and go back to the terminal.\n")
	})}
	go func() { _ = web.Serve(c.listener) }()
	defer func() {
		ctx, cancel := context.WithTimeout(ctx, time.Second) // Browsers open connections that they never use.
		defer cancel()
		_ = web.Shutdown(ctx)
	}()
	go func() {
		for lines := bufio.NewScanner(user.Pasted); lines.Scan(); {
			if pasted, err := url.Parse(strings.TrimSpace(lines.Text())); err == nil && take(pasted) {
				return
			}
		}
	}()

	user.Open(page)
	select {
	case answer := <-answers:
		if refusal := answer.Get("error"); refusal != "" {
			return nil, fmt.Errorf("it was refused: %s %s", refusal, answer.Get("error_description"))
		}
		return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
