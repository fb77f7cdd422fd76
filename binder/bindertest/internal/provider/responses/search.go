package responses

// A script knows a tool search that the client runs as a function named "tool_search". Its result is empty, and the
// tools that it has found are offered.

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider/openai"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/scripted"
)

const toolSearch = "tool_search"

func runsOnClient(v gjson.Result) bool { return v.Get("execution").Str == "client" }

// offerSearch offers def, if it is such a search.
func (r *reader) offerSearch(def gjson.Result) {
	if def.Get("type").Str == toolSearch && runsOnClient(def) {
		r.clientSearches = true
		r.Offer(scripted.Tool{Name: toolSearch, Description: def.Get("description").Str, Schema: json.RawMessage(def.Get("parameters").Raw)})
	}
}

// readSearch reads a tool_search_call or a tool_search_output.
func (r *reader) readSearch(at string, item gjson.Result) {
	id, isCall := item.Get("call_id").Str, item.Get("type").Str == "tool_search_call"
	switch scriptMadeIt := r.clientSearches && runsOnClient(item); {
	case isCall && scriptMadeIt:
		r.Push(openai.ReadCall(r.Request, at, scripted.Call{ID: id, Name: toolSearch, Arguments: item.Get("arguments").Raw}))
	case isCall:
		r.Push(provider.Segment{Key: provider.Hash(provider.Fingerprint(item)), Text: provider.Compact(item)})
	case scriptMadeIt:
		r.Push(r.Result(at, id, provider.ReadContent(), false))
		r.loadTools(at, item)
	default:
		r.loadTools(at, item)
	}
}

func (w *writer) searchCall(id string, c scripted.Call) {
	item := object{"type": "tool_search_call", "id": id, "call_id": c.ID, "execution": "client", "status": "completed", "arguments": gjson.Parse(c.Arguments).Value()}
	w.open(item)
	w.finish(item)
}
