package transport

import (
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/digest"
	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/portable"
)

// Nothing in a first request says that the app will go on with previous_response_id, so its tools are held back, and
// the model may search. The next request has the app's answer to that call, but not the call. This file tells such
// an answer from the result of a real tool.

const maxSearchCalls = 4096

// searchCalls has a fingerprint of the response's ID and the call's, for each of the latest searches.
type searchCalls struct{ *lru.Cache[string, struct{}] }

func newSearchCalls() searchCalls {
	calls, _ := lru.New[string, struct{}](maxSearchCalls) // It fails only for a size below 1.
	return searchCalls{calls}
}

func (s searchCalls) note(reply binder.Response) {
	for _, call := range reply.Message.Calls {
		if call.Name == portable.RequestTools && reply.ID != "" {
			s.Add(digest.Of(reply.ID, call.ID), struct{}{})
		}
	}
}

// mayBeChained reports whether the provider stores the reply, so that a later request can refer to it.
func (x *exchange) mayBeChained() bool {
	return x.api == responsesAPI && gjson.Get(x.app.Settings, "store").Type != gjson.False
}

// unknownTool matches an answer that says nothing but that there is no such tool, with or without the search's name.
var unknownTool = lazy.Regexp(`(?i)^\W*(error\W*)?(` +
	`(unknown|no such|unsupported) (tool|function|call)( available)?\W*(` + portable.RequestTools + `)?|` +
	`(tool|function)\W+` + portable.RequestTools + `\W+(was |is )?not found)\W*$`)

// answersStoredSearch reports whether r, whose call only the provider has, answers a search. After a restart, or on
// another replica, only its words can tell.
func (x *exchange) answersStoredSearch(r binder.Result) bool {
	previous := gjson.Get(x.app.Settings, "previous_response_id").Str
	return previous != "" && (x.searchCalls.Contains(digest.Of(previous, r.CallID)) || unknownTool().MatchString(r.Text()))
}
