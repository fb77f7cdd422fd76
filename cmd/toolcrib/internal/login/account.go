// Package login signs in to remote MCP servers with OAuth, and keeps their tokens in
// files that only the user can read. Any number of processes may share them.
package login

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/private"
	"github.com/toolcrib/toolcrib/internal/origin"
	"github.com/toolcrib/toolcrib/internal/secret"
)

// renewLimit is how long a renewal may take. A process may wait twice that for its turn.
const renewLimit = 30 * time.Second

// An Account is the saved sign-in to one URL, as the SDK's OAuth handler. It renews
// tokens, and never opens a browser. It keeps nothing in memory, so it sees at once
// what other processes do. It is safe for concurrent use.
type Account struct {
	URL string
	// Command is what the user should run to sign in.
	Command string
}

// A grant is what an account's file holds.
type grant struct {
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	TokenURL     string           `json:"token_url"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
	Resource     string           `json:"resource"`
	Token        oauth2.Token     `json:"token"`
	Scopes       []string         `json:"scopes,omitempty"`
	// MissingScopes are those that the server has since asked for.
	MissingScopes []string `json:"missing_scopes,omitempty"`
}

// path depends on the whole URL, so an entry that is pointed elsewhere gets no token.
func (a Account) path() (string, error) {
	return private.Path("oauth", fmt.Sprintf("%x.json", sha256.Sum256([]byte(a.URL))))
}

// read returns a grant with no token if the user is not signed in.
func (a Account) read() (g grant, err error) {
	path, err := a.path()
	if err != nil {
		return g, nil //nolint:nilerr // without a home nobody has signed in, and the server may not ask for it
	}
	data, err := private.Read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return g, err
	}
	return decode(data), nil
}

// decode takes a damaged file as no sign-in, which the next one mends.
func decode(data []byte) (g grant) {
	if json.Unmarshal(data, &g) != nil {
		return grant{}
	}
	return g
}

// update changes the grant while no other process does, and returns the outcome.
func (a Account) update(ctx context.Context, change func(*grant) error) (g grant, err error) {
	path, err := a.path()
	if err != nil {
		return g, err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*renewLimit)
	defer cancel()
	_, err = private.Update(ctx, path, func(old []byte) ([]byte, error) {
		g = decode(old)
		if err := change(&g); err != nil || g.Token.AccessToken == "" {
			return nil, err
		}
		return json.MarshalIndent(g, "", "  ")
	})
	return g, err
}

// SignOut forgets the account's tokens.
func (a Account) SignOut(ctx context.Context) (wasSignedIn bool, err error) {
	path, err := a.path()
	if err != nil {
		return false, err
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	// A renewal that is under way must end first, or it would bring the file back. The file goes even if this fails.
	_, _ = a.update(ctx, func(g *grant) error { *g = grant{}; return nil })
	return true, os.Remove(path)
}

// TokenSource returns the saved token, which it first renews if it has expired.
func (a Account) TokenSource(ctx context.Context) (oauth2.TokenSource, error) {
	g, err := a.read()
	if err == nil && !g.Token.Valid() && g.Token.RefreshToken != "" {
		g, err = a.renew(ctx, g.Token.AccessToken)
	}
	if err != nil || g.Token.AccessToken == "" {
		return nil, err
	}
	return oauth2.StaticTokenSource(&g.Token), nil
}

// Authorize answers a request that the server turned down. It returns nil if there is a
// newer token to try, and otherwise tells the user to sign in.
func (a Account) Authorize(ctx context.Context, req *http.Request, resp *http.Response) error {
	defer resp.Body.Close()
	challenge, isBearer := bearerChallenge(resp.Header)
	if resp.StatusCode == http.StatusForbidden {
		if challenge["error"] != "insufficient_scope" {
			return nil // No sign-in would help, so the refusal stands.
		}
		if _, err := a.update(ctx, func(g *grant) error {
			g.MissingScopes = union(g.MissingScopes, strings.Fields(challenge["scope"]))
			return nil
		}); err != nil {
			return err
		}
		return catalog.Errorf(textMoreScopes, a.Command)
	}

	refused := strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer ")
	g, err := a.read()
	if err == nil && g.Token.RefreshToken != "" {
		g, err = a.renew(ctx, refused)
	}
	switch {
	case err != nil:
		return err
	case g.Token.AccessToken == "" && !isBearer:
		return catalog.Errorf(textCredentials, a.Command)
	case g.Token.AccessToken == "":
		return catalog.Errorf(textSignIn, a.Command)
	case g.Token.AccessToken == refused:
		return catalog.Errorf(textExpired, a.Command)
	}
	return nil
}

func bearerChallenge(header http.Header) (params map[string]string, found bool) {
	challenges, _ := oauthex.ParseWWWAuthenticate(header.Values("WWW-Authenticate")) // one that is malformed says nothing
	for _, c := range challenges {
		if c.Scheme == "bearer" {
			return c.Params, true
		}
	}
	return nil, false
}

func union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// renew replaces an access token, unless another process has done so. A refresh token
// may work only once, so processes take turns, and a renewal is never cancelled halfway.
func (a Account) renew(ctx context.Context, stale string) (grant, error) {
	return a.update(ctx, func(g *grant) error {
		if g.Token.AccessToken != stale || g.Token.RefreshToken == "" {
			return nil
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), renewLimit)
		defer cancel()
		// The library's own refresh cannot name the resource, which MCP requires.
		request := clientcredentials.Config{
			ClientID: g.ClientID, ClientSecret: g.ClientSecret, TokenURL: g.TokenURL, AuthStyle: g.AuthStyle,
			EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.Token.RefreshToken}, "resource": {g.Resource}},
		}
		token, err := request.Token(context.WithValue(ctx, oauth2.HTTPClient, origin.Confine(nil)))
		refusal, refused := errors.AsType[*oauth2.RetrieveError](err)
		switch {
		case err == nil:
			g.Token = *token
		case refused && slices.Contains(finalRefusals, refusal.ErrorCode):
			g.Token.RefreshToken = ""
		default:
			return fmt.Errorf("renewing the sign-in: %s; if that lasts, run: %s", secret.Of(g.Token.RefreshToken, g.ClientSecret).Hide(err.Error()), a.Command)
		}
		return nil
	})
}

// finalRefusals are the errors after which a refresh token will never work. Any other may pass.
var finalRefusals = []string{"invalid_grant", "invalid_client", "unauthorized_client", "unsupported_grant_type"}
