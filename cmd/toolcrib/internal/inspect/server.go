// Package inspect serves the tuning page. It has no ranking logic: it keeps two files and some unsaved edits, and
// answers with what package answer makes of them.
//
// Start with server.go, which lists the page's calls. workbench.go has those that change something, and views.go
// those that do not. The page itself is in the folder page, and is served as it is written.
package inspect

import (
	"context"
	"crypto/rand"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/loopback"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/tune"
)

//go:embed page
var embedded embed.FS

const maxBodyBytes = 1 << 20

// policy lets the page load nothing from elsewhere, and makes the browser refuse to read any string as HTML.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Config says what the page works on. Every field is required.
type Config struct {
	// Catalog is without the tuning file's data.
	Catalog *catalog.Catalog
	Ranker  selector.Ranker
	// The files need not exist yet.
	CasesPath, TuningPath string
}

// A Server is the page and the calls that it makes. It is safe for concurrent use.
type Server struct {
	token  string
	routes http.Handler
	bench  *workbench
}

// New reads the files and indexes the catalog. The server's work stops when ctx ends.
func New(ctx context.Context, config Config) (*Server, error) {
	ctx = tune.RememberRequests(ctx) // Each edit puts the same cases to a new index.
	w, err := newWorkbench(ctx, config)
	if err != nil {
		return nil, err
	}
	files, err := fs.Sub(embedded, "page")
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /", withScriptType(http.FileServerFS(files)))
	for name, handler := range map[string]http.Handler{
		"state":    call(ctx, w.state),
		"progress": call(ctx, w.progress),
		"tools":    call(ctx, w.tools),
		"tool":     call(ctx, w.tool),
		"check":    call(ctx, w.check),
		"try":      call(ctx, w.try),
		"want":     call(ctx, w.want),
		"judge":    call(ctx, w.judge),
		"mark":     lastingCall(ctx, w.mark),
		"add":      lastingCall(ctx, w.add),
		"discard":  lastingCall(ctx, w.discard),
		"save":     lastingCall(ctx, w.save),
		"reload":   lastingCall(ctx, w.reload),
	} {
		mux.Handle("POST /api/"+name, handler)
	}
	token := rand.Text()
	// Pages at other ports of this machine are refused too.
	return &Server{token, http.StripPrefix("/"+token, http.NewCrossOriginProtection().Handler(mux)), w}, nil
}

// Path returns the path of the page, which is its token. A cookie would not do, since a browser sends that to every
// port of a host.
func (s *Server) Path() string { return "/" + s.token + "/" }

// Unsaved returns the edits that have not been saved, as the text of a tuning file, or nothing if there are none.
func (s *Server) Unsaved() ([]byte, error) {
	edits := s.bench.now.Load().edits
	if len(edits) == 0 {
		return nil, nil
	}
	return withEdits(nil, edits)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	token, _, inFolder := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	switch {
	case !loopback.Host(r.Host):
		http.Error(w, "The Host header is not one of this machine's own names.", http.StatusForbidden)
	case loopback.FromOtherSite(r):
		http.Error(w, "Requests from other sites' pages are refused. Paste the address into the address bar.", http.StatusForbidden)
	case !loopback.IsToken(token, s.token):
		http.Error(w, `Open the whole address that "toolcrib inspect" printed. It changes with each run.`, http.StatusForbidden)
	case !inFolder:
		http.Redirect(w, r, s.Path(), http.StatusFound)
	default:
		s.routes.ServeHTTP(w, r)
	}
}

// withScriptType says that a script is one. The file server would ask the system, and Windows may call it plain text.
func withScriptType(files http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if path.Ext(r.URL.Path) == ".js" {
			w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
		}
		files.ServeHTTP(w, r)
	})
}

// nothing is the input of a call that takes none.
type nothing struct{}

// call serves a function from JSON to JSON. Its context has the values of life, and ends with that or the request.
func call[In, Out any](life context.Context, do func(context.Context, In) (Out, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var in In
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBodyBytes)).Decode(&in); err != nil {
			http.Error(w, fmt.Sprintf("the request must be JSON of at most %d MiB: %v", maxBodyBytes>>20, err), http.StatusBadRequest)
			return
		}
		ctx, cancel := context.WithCancel(life)
		defer cancel()
		defer context.AfterFunc(r.Context(), cancel)()
		switch out, err := do(ctx, in); {
		case errors.Is(err, errChanged):
			http.Error(w, err.Error(), http.StatusConflict)
		case err != nil:
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		default:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(out) // It fails only if the page has gone.
		}
	})
}

// lastingCall is call for a change, which goes on if the page is closed or reloaded meanwhile.
func lastingCall[In any](life context.Context, do func(context.Context, In) (state, error)) http.Handler {
	return call(life, func(_ context.Context, in In) (state, error) { return do(life, in) })
}
