package responses

import (
	"net/http"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider"
)

// Memory is what a Server remembers of its answers on Responses. It is safe for concurrent use.
type Memory struct {
	// namespaced is the set of ids of the calls that were sent with a namespace.
	namespaced sync.Map

	mu        sync.Mutex
	histories map[string][]gjson.Result // by response id: its input and then its output
	items     map[string]gjson.Result   // output items, by their ids
}

// store keeps a response for later requests to refer to, unless the request asks not to.
func (r *reader) store(responseID string, output []object) {
	if r.Body.Get("store").Type == gjson.False {
		return
	}
	m := r.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.histories == nil {
		m.histories, m.items = map[string][]gjson.Result{}, map[string]gjson.Result{}
	}
	items := gjson.ParseBytes(provider.Encode(output)).Array()
	m.histories[responseID] = slices.Concat(r.items, items)
	for _, item := range items {
		m.items[item.Get("id").Str] = item
	}
}

// withStoredItems puts the previous response's history before input, and stored items in the
// place of references to them.
func (r *reader) withStoredItems(input []gjson.Result) []gjson.Result {
	m := r.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	previous := r.Body.Get("previous_response_id").Str
	history, found := m.histories[previous]
	if previous != "" && !found {
		r.RejectAs("previous_response_not_found", "Previous response with id %q not found.", previous)
	}
	history = slices.Clone(history)
	for _, item := range input {
		kind, id := item.Get("type").Str, item.Get("id").Str
		isReference := kind == "item_reference"
		stored, found := m.items[id]
		switch {
		case found && (isReference || kind == "reasoning" && item.Get("encrypted_content").Str == ""):
			item = stored
		case isReference:
			r.RejectWith(http.StatusNotFound, "Item with id %q not found.", id)
		}
		history = append(history, item)
	}
	return history
}
