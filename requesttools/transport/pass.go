package transport

import (
	"errors"
	"log/slog"
	"net/http"
	"strings"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/portable"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/protocol/anthropic"
)

// A pass is an error that says why a request is to go out with the app's own tools. Any other error is [PassFailed].
type pass struct {
	reason PassReason
	cause  error
}

func (p pass) Error() string { return string(p.reason) }

// passThrough sends the app's own request, since err has kept it from being rewritten.
func (x *exchange) passThrough(req *http.Request, err error) (*http.Response, error) {
	p, ok := errors.AsType[pass](err)
	if !ok {
		p = pass{PassFailed, err}
	}
	event := PassEvent{Reason: p.reason, Err: p.cause, Bytes: len(x.body)}
	x.emit(req.Context(), event)
	if event.level() >= slog.LevelWarn {
		x.warnOnce(req.Context(), string(p.reason), event)
	}
	if out, err := x.mend(p.reason); err == nil && out.Body != x.body {
		req = withRewritten(req, out)
	}
	return x.next(req)
}

// mend returns the app's body, fit to follow requests that were rewritten. Most bodies need no change.
func (x *exchange) mend(reason PassReason) (out protocol.Rewritten, err error) {
	defer catchPanic(&err)
	out.Body = x.body
	if x.codec == nil || reason == PassHasDiscovery || x.hasWorkingSearch() {
		return out, nil
	}
	if out.Body, err = x.answerSearches(); err != nil {
		return out, err
	}
	// Claude's thinking is bound to the requests before it, and nothing in the history says whether we rewrote those.
	// A provider that refuses what we add would refuse this setting too.
	if claude, ok := x.codec.(*anthropic.Codec); ok && reason != PassRefused {
		return claude.DropStaleThinking(x.app, out.Body)
	}
	return out, nil
}

// hasWorkingSearch is for a request whose tools may have no index.
func (x *exchange) hasWorkingSearch() bool {
	if !strings.Contains(x.app.Tools, `"`+portable.RequestTools+`"`) {
		return false
	}
	tools, err := x.readTools(x.app.Tools)
	return err != nil || hasWorkingSearch(tools)
}

// answerSearches returns the body with a true answer to each search, in place of the app's error for an unknown tool.
func (x *exchange) answerSearches() (string, error) {
	text := textStandInResult
	if x.app.Tools == "" || x.app.Tools == "[]" {
		text = textSearchDone
	}
	called := map[string]string{} // the tool of the latest call that has each ID
	return protocol.ReplaceInBody(x.body, x.app, func(m binder.Message) (_ binder.Message, err error) {
		for _, call := range m.Calls {
			called[call.ID] = call.Name
		}
		for _, r := range m.Results {
			if name, seen := called[r.CallID]; name == portable.RequestTools || !seen && x.answersStoredSearch(r) {
				if m, err = x.codec.ReplaceResult(m, binder.Result{CallID: r.CallID, Parts: []catalog.Part{catalog.Text(text)}}); err != nil {
					return m, err
				}
			}
		}
		return m, nil
	})
}
