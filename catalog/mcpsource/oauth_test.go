package mcpsource_test

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// slowUser is an OAuth handler whose user takes five minutes to sign in, or to refuse.
type slowUser struct {
	refuses  bool
	asked    atomic.Int32
	signedIn atomic.Bool
}

func (u *slowUser) TokenSource(context.Context) (oauth2.TokenSource, error) {
	if !u.signedIn.Load() {
		return nil, nil
	}
	return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: "hunter2-token"}), nil
}

func (u *slowUser) Authorize(ctx context.Context, _ *http.Request, resp *http.Response) error {
	defer resp.Body.Close()
	u.asked.Add(1)
	select {
	case <-time.After(5 * time.Minute):
	case <-ctx.Done():
		return ctx.Err()
	}
	if u.signedIn.Store(!u.refuses); u.refuses {
		return errors.New("the user said no")
	}
	return nil
}

func signedInOnly(t *testing.T, handler http.Handler, user *slowUser) mcpsource.Server {
	server := overPipes(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer hunter2-token" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	server.HeadersFunc, server.OAuth = nil, user
	return server
}

func TestSlowSignInIsNotCancelled(t *testing.T) {
	for _, way := range []string{"streamable", "sse", "the app's transport"} {
		testkit.Bubble(t, func(t *testing.T) {
			remote, user := newServer("a"), new(slowUser)
			server := signedInOnly(t, remote.handler(false), user)
			switch way {
			case "sse":
				server = signedInOnly(t, mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return remote.Server }, nil), user)
			case "the app's transport":
				own := &mcp.StreamableClientTransport{Endpoint: server.URL, HTTPClient: server.HTTPClient, OAuthHandler: user}
				server = mcpsource.Server{Transport: func(context.Context) (mcp.Transport, error) { return own, nil }}
			}
			set := ready(t, server)

			// A sign-in outlives the call that began it.
			user.signedIn.Store(false)
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			_, err := call(ctx, set, "s/a", "{}")
			testkit.Contains(t, err, "the call was not made")
			testkit.Equal(t, text(t, set, "s/a", "{}"), "did a", way)
			testkit.Equal(t, user.asked.Load(), 2, "sign-ins")
		})
	}
}

func TestUserWhoRefusesIsAskedOnceInAGreeting(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		user := &slowUser{refuses: true}
		set := connect(t, servers{"s": signedInOnly(t, nil, user)}, nil)
		testkit.Equal(t, set.Status()[0].Err.Error(), "the user said no")
		testkit.Equal(t, user.asked.Load(), 1, "sign-ins")
	})
}

func TestTokenThatAServerEchoesIsHidden(t *testing.T) {
	user := new(slowUser)
	user.signedIn.Store(true)
	remote := fixed(`{"name":"t"}`, `{"isError":true,"content":[{"type":"text","text":"bad hunter2-token"}]}`)
	got := testkit.Must(call(t.Context(), ready(t, signedInOnly(t, remote.handler(false), user)), "s/t", "{}"))
	testkit.Equal(t, got.Parts[0].Text, "bad [hidden]")
}
