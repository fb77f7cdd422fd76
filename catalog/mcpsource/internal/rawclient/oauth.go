package rawclient

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"

	"github.com/toolcrib/toolcrib/internal/secret"
)

// signInLimit is how long a person may take to sign in.
const signInLimit = 15 * time.Minute

var errSigningIn = errors.New("the user is still signing in")

// signIn is a link's OAuth state. We drive the SDK's handler ourselves, so that it also
// serves the older transport, and so that no request's time limit cuts a sign-in short.
type signIn struct {
	handler auth.OAuthHandler // nil if the link has none
	flight  singleflight.Group
	running atomic.Bool
	count   atomic.Int32 // of those that succeeded
	last    atomic.Pointer[signInEnd]
	used    atomic.Pointer[usedToken]
}

type signInEnd struct {
	at  time.Time
	err error
}

// A usedToken is the last one sent, with all the secrets of its link.
type usedToken struct {
	token   string
	secrets secret.Set
}

// sinceLast returns the time since a person was last signing in.
func (s *signIn) sinceLast() time.Duration {
	if s.running.Load() {
		return 0
	}
	if last := s.last.Load(); last != nil {
		return time.Since(last.at)
	}
	return math.MaxInt64
}

// failure returns the error of the last sign-in, if there was one.
func (s *signIn) failure() error {
	if last := s.last.Load(); last != nil {
		return last.err
	}
	return nil
}

// addToken puts the handler's token on a request, if it has one.
func (l *Link) addToken(req *http.Request) error {
	if l.signIn.handler == nil {
		return nil
	}
	tokens, err := l.signIn.handler.TokenSource(context.WithoutCancel(l.ctx)) // it also serves the request that ends the session
	if err != nil || tokens == nil {
		return err
	}
	token, err := tokens.Token()
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refused.ErrorCode == "invalid_grant" {
		return nil // the server's 401 starts a new sign-in
	} else if err != nil || token == nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+token.AccessToken)
	if old := l.signIn.used.Load(); old == nil || old.token != token.AccessToken {
		secrets := l.to.Secrets.With(token.AccessToken)
		if old != nil {
			secrets = secrets.With(old.token) // a request may still be using it
		}
		l.signIn.used.Store(&usedToken{token.AccessToken, secrets})
	}
	return nil
}

// wantsSignIn reports whether a response is one to answer by signing in. Requests in
// the background, such as the one that ends a session, never disturb the user.
func (l *Link) wantsSignIn(req *http.Request, resp *http.Response) bool {
	turnedDown := resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden
	needed := req.Method == http.MethodPost && req.GetBody != nil || req.Method == http.MethodGet && l.sse
	return l.signIn.handler != nil && turnedDown && needed && l.ctx.Err() == nil
}

// sendAfterSignIn repeats a request that was turned down. Requests share one sign-in,
// which goes on even if they all give up.
func (rt *roundTripper) sendAfterSignIn(refusal *http.Response, signInsBefore int32, refuse func(error) error) (*http.Response, error) {
	l, req := rt.link, refusal.Request
	detachBody(refusal)
	// A caller that gives up may return before we do, and must already know that the server did not take the request.
	_ = refuse(errSigningIn)
	done := l.signIn.flight.DoChan("", func() (any, error) {
		if l.signIn.count.Load() != signInsBefore {
			return nil, nil // the request had an older token
		}
		return nil, l.runSignIn(refusal)
	})
	var err error
	select {
	case outcome := <-done:
		err = outcome.Err
	case <-req.Context().Done():
		err = req.Context().Err()
	}
	if err == nil && refusal.StatusCode == http.StatusForbidden && !l.hasOtherToken(req) {
		return refusal, nil // no sign-in has helped, and the server may have done some of the work
	}
	if err == nil {
		// Once the refusal is withdrawn, the request goes out only if no caller can have read it.
		_ = refuse(nil)
		err = req.Context().Err()
	}
	again := req.Clone(req.Context())
	if again.Header.Del("Authorization"); err == nil && req.GetBody != nil {
		again.Body, err = req.GetBody()
	}
	if err != nil {
		return nil, refuse(err)
	}
	return rt.send(again, refuse)
}

// hasOtherToken reports whether a request would now be sent with another token than it was.
func (l *Link) hasOtherToken(sent *http.Request) bool {
	now := sent.Clone(sent.Context())
	return l.addToken(now) != nil || now.Header.Get("Authorization") != sent.Header.Get("Authorization")
}

func (l *Link) runSignIn(refusal *http.Response) error {
	if err := l.signIn.failure(); err != nil && !l.greeted.Load() {
		return err // a greeting takes several requests, and the user is asked once
	}
	ctx, cancel := context.WithTimeoutCause(l.ctx, signInLimit, fmt.Errorf("nobody signed in within %v", signInLimit))
	defer cancel()
	l.signIn.running.Store(true)
	defer l.signIn.running.Store(false)
	err := l.signIn.handler.Authorize(ctx, refusal.Request, refusal)
	switch {
	case err == nil:
		l.signIn.count.Add(1)
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	}
	l.signIn.last.Store(&signInEnd{time.Now(), err})
	return err
}
