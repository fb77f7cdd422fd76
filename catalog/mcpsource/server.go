package mcpsource

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource/internal/guard"
)

// A Server says how to reach one MCP server and what to take from it. Set
// exactly one of Command, URL, Transport and Session. It is a plain value, of
// which [Connect] takes a copy.
type Server struct {
	// Command and Args start a server that speaks on its standard input and
	// output. No shell reads them, unless Command is a Windows batch file.
	Command string
	Args    []string
	// Env is added to a minimal environment: PATH, HOME, the locale and the
	// like. The process sees no other variable of the app's.
	Env map[string]string
	// Dir is the working directory. The default is the app's.
	Dir string

	// URL is the endpoint of a streamable HTTP server. Requests go to its
	// scheme, host and port only, whatever a redirect says.
	URL string
	// SSE says that URL speaks the older HTTP+SSE transport. Without it, that is
	// tried when the server answers the greeting with 400, 404 or 405.
	SSE bool
	// Headers are sent with every request.
	Headers map[string]string
	// HeadersFunc returns more headers, and so can take credentials from the
	// context of a tool call. For connecting and listing, its context has the
	// values of the one given to [Connect]. It must be safe for concurrent use.
	//
	// Calls with different headers never share a session. A server has at most
	// 256 such sessions, and each is closed after 30 minutes without a call.
	HeadersFunc func(context.Context) (map[string]string, error)
	// HTTPClient replaces the default client. It should have no Timeout, which
	// would cut streams.
	HTTPClient *http.Client
	// OAuth supplies the tokens for URL, and signs in when the server asks for that.
	// A person has 15 minutes to do so, during which no other time limit runs. The
	// model reads an error of its Authorize method only if it is from [catalog.Errorf].
	OAuth auth.OAuthHandler
	// OAuthClient is what a configuration file says about signing in. It is for
	// whoever makes the OAuth handler, as "toolcrib login" does.
	OAuthClient OAuthClient

	// Transport is called for each connection, and returns a new transport, such
	// as one to a server in this process.
	Transport func(context.Context) (mcp.Transport, error)

	// Session is a connection that the app made and will close. The SDK gives
	// list_changed only to the client that made it, whose handler should call
	// [Set.Refresh].
	Session *mcp.ClientSession

	// Description tells the model in a few words what the server is for. The
	// default comes from what the server says of itself.
	Description string
	// Tags are given to each of its tools.
	Tags []string
	// Include, if not nil, names the only tools to take, and Exclude names tools
	// to leave out. Names are the server's own or IDs, and * matches any text.
	// These and RequireApproval also cover prompts and resources, by name or URI.
	Include, Exclude []string
	// AutoApprove names tools that run without approval, and RequireApproval
	// tools that always need it, whatever they declare. * matches any text.
	// RequireApproval wins. While a name in it or in Exclude matches
	// nothing, all of the server's tools need approval.
	AutoApprove, RequireApproval []string
	// Supplied are the arguments that the app sets, in each tool that has them: see
	// [catalog.Builder.Supply]. While no tool has one of them, the server is unavailable.
	Supplied map[string]catalog.Supplier
	// StartTimeout replaces [Options.StartTimeout] for this server, and lengthens
	// [Options.ListTimeout] to match.
	StartTimeout time.Duration
	// CallTimeout replaces the loop's time limit for a call to these tools.
	CallTimeout time.Duration

	// Disabled leaves the server out altogether.
	Disabled bool
	// Err is set by [ReadConfig] on an entry that cannot be used. [Connect]
	// reports it, and lists the server as unavailable.
	Err error

	// ReadConfig sets these.
	constants map[string]string // supplied arguments, as values so that entries can be compared
	expanded  []string          // the values of the variables that the entry used
	file      *guard.File       // the guards at the top of its file; nil if there are none
}

// An OAuthClient is a client that was registered with an authorization server
// beforehand, or the wishes of one that will be. Each field may be empty.
type OAuthClient struct {
	ID, Secret  string
	Scopes      []string
	RedirectURL string
}

func (s Server) clone() Server {
	s.Env, s.Headers, s.Supplied = maps.Clone(s.Env), maps.Clone(s.Headers), maps.Clone(s.Supplied)
	s.Args, s.Tags = slices.Clone(s.Args), slices.Clone(s.Tags)
	s.Include, s.Exclude = slices.Clone(s.Include), slices.Clone(s.Exclude)
	s.AutoApprove, s.RequireApproval = slices.Clone(s.AutoApprove), slices.Clone(s.RequireApproval)
	return s
}

// equal reports whether two servers are known to have the same settings.
func (s Server) equal(other Server) bool {
	if s.HTTPClient != other.HTTPClient || s.Session != other.Session {
		return false
	}
	if s.OAuth != nil && !reflect.ValueOf(s.OAuth).Comparable() || s.OAuth != other.OAuth {
		return false
	}
	s.file, other.file = nil, nil      // the set applies those guards, with no restart
	return reflect.DeepEqual(s, other) // which finds two functions equal only if they are nil
}

// check returns the flaw that no retry would mend. Its errors quote no value.
func (s *Server) check() error {
	ways := 0
	for _, set := range []bool{s.Command != "", s.URL != "", s.Transport != nil, s.Session != nil} {
		if set {
			ways++
		}
	}
	switch {
	case s.Err != nil:
		return s.Err
	case ways == 0:
		return errors.New("no command or url")
	case ways > 1:
		return errors.New("more than one way to connect; give either a command or a url")
	case s.OAuth != nil && s.URL == "":
		return errors.New("OAuth needs a URL")
	case s.HeadersFunc != nil && s.URL == "":
		return errors.New("HeadersFunc needs a URL; without one, all callers would act as the same user")
	}
	if s.URL != "" {
		if u, err := url.Parse(s.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return errors.New("url must be a valid address that starts with http:// or https://")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return errors.New(`a name in env is empty or holds "="`)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Headers)) {
		if name == "" || strings.ContainsAny(name, ": \t\r\n") {
			return errors.New(`a name in headers is empty or holds ":" or a space`)
		}
		if strings.ContainsFunc(strings.TrimSpace(s.Headers[name]), func(r rune) bool { return r != '\t' && !unicode.IsPrint(r) }) {
			return fmt.Errorf("the value of header %q holds a line break, a no-break space or another invisible character", name)
		}
	}
	return nil
}
