package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/private"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/secret"
)

// signInLimit is how long a person may take to sign in.
const signInLimit = 15 * time.Minute

// A User is the person who signs in.
type User struct {
	// Open shows them the sign-in page, whose scheme is http or https.
	Open func(page *url.URL)
	// Pasted has the lines that they type. One may be the address at which their browser ended up.
	Pasted io.Reader
}

// SignIn has the user sign in to a server, and saves the tokens for its [Account]. It
// returns the status of the server when it is greeted with them.
func SignIn(ctx context.Context, name string, server mcpsource.Server, user User) (mcpsource.Status, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, signInLimit, fmt.Errorf("nobody signed in within %v", signInLimit))
	defer cancel()
	account, anonymous := Account{URL: server.URL}, new(challenged)
	status, err := greet(ctx, name, server, anonymous)
	challenge := anonymous.header.Load()
	if err != nil || challenge == nil && status.Err != nil {
		return status, cmp.Or(err, status.Err)
	}

	// A server may list its tools for anyone, and want a sign-in only for calls. Its metadata then says how.
	old, _ := account.read() // A file that cannot be read is replaced.
	g, err := authorize(ctx, server, *cmp.Or(challenge, new(http.Header)), old, user)
	if err != nil {
		err = errors.New(plain.Short(secret.Of(server.OAuthClient.Secret).With(secret.InURL(server.URL)...).Hide(err.Error()), 2<<10))
		if challenge == nil {
			err = fmt.Errorf("it answers without a sign-in, and trying one failed: %w", err)
		}
		return status, err
	}
	if err := account.save(ctx, g); err != nil {
		return status, err
	}
	if status, err = greet(ctx, name, server, cmp.Or[auth.OAuthHandler](server.OAuth, account)); err == nil && status.Err != nil {
		err = fmt.Errorf("the tokens are saved, but the server does not work with them: %w", status.Err)
	}
	return status, err
}

func (a Account) save(ctx context.Context, g grant) error {
	path, err := a.path()
	if err != nil {
		return err
	}
	if _, err := private.Read(path); err != nil { // There is no file, or one that others can read.
		if err := private.Write(path, nil); err != nil {
			return err
		}
	}
	_, err = a.update(ctx, func(old *grant) error { *old = g; return nil })
	return err
}

// greet connects to a server once, and returns its status.
func greet(ctx context.Context, name string, server mcpsource.Server, handler auth.OAuthHandler) (mcpsource.Status, error) {
	bare := mcpsource.Server{URL: server.URL, SSE: server.SSE, Headers: server.Headers, StartTimeout: server.StartTimeout, OAuth: handler}
	set, err := mcpsource.Connect(ctx, map[string]mcpsource.Server{name: bare}, &mcpsource.Options{Report: func(mcpsource.Status) {}})
	if err != nil {
		return mcpsource.Status{}, err
	}
	defer set.Close()
	return set.Status()[0], nil
}

// challenged is an OAuth handler that has no token, and keeps the headers of the server's refusal.
type challenged struct{ header atomic.Pointer[http.Header] }

func (*challenged) TokenSource(context.Context) (oauth2.TokenSource, error) { return nil, nil }

func (c *challenged) Authorize(_ context.Context, _ *http.Request, resp *http.Response) error {
	c.header.Store(&resp.Header)
	return errors.Join(errors.New("not signed in"), resp.Body.Close())
}

// authorize runs the SDK's flow, which finds the authorization server, registers a client, and uses PKCE.
func authorize(ctx context.Context, server mcpsource.Server, challenge http.Header, old grant, user User) (g grant, err error) {
	client := server.OAuthClient
	back, err := listen(client.RedirectURL)
	if err != nil {
		return g, err
	}
	defer back.close()
	shown := false
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: back.url.String(), RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		ScopeFilter: func(scopes []string) []string {
			if len(client.Scopes) > 0 {
				scopes = client.Scopes
			}
			if len(old.MissingScopes) > 0 {
				return union(scopes, old.Scopes, old.MissingScopes)
			}
			return scopes
		},
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			page, err := url.Parse(args.URL)
			if err != nil || page.Scheme != "https" && page.Scheme != "http" {
				return nil, errors.New("its sign-in page is not a web address")
			}
			g.Resource, shown = page.Query().Get("resource"), true
			return back.await(ctx, page, user)
		},
		NewTokenSource: func(_ context.Context, c *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			g.ClientID, g.ClientSecret, g.Scopes = c.ClientID, c.ClientSecret, c.Scopes
			g.TokenURL, g.AuthStyle, g.Token = c.Endpoint.TokenURL, c.Endpoint.AuthStyle, *token
			return oauth2.StaticTokenSource(token), nil
		},
	}
	register(config, client)
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return g, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, server.URL, nil)
	if err != nil {
		return g, err
	}
	err = handler.Authorize(ctx, req, &http.Response{StatusCode: http.StatusUnauthorized, Header: challenge, Body: http.NoBody})
	if err != nil && !shown && client.ID == "" {
		err = fmt.Errorf(`%w; if it takes only clients that were registered beforehand, add "oauth": {"clientId": ..., "redirectUri": ...} to its entry`, err)
	}
	return g, err
}

// register uses the user's own client, or else has one registered.
func register(config *auth.AuthorizationCodeHandlerConfig, client mcpsource.OAuthClient) {
	if client.ID == "" {
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "toolcrib", RedirectURIs: []string{config.RedirectURL}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}}
		return
	}
	config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: client.ID}
	if client.Secret != "" {
		config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: client.Secret}
	}
}
