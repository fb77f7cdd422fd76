package bindertest

import (
	"net/http"
	"slices"
	"sync"

	"github.com/tidwall/gjson"
)

// responsesMemory is what a Server remembers of its answers on Responses. It is safe for concurrent use.
type responsesMemory struct {
	// namespaced is the set of ids of the calls that were sent with a namespace.
	namespaced sync.Map

	mu        sync.Mutex
	histories map[string][]gjson.Result // by response id: its input and then its output
	items     map[string]gjson.Result   // output items, by their ids
}

// store keeps a response for later requests to refer to, unless the request asks not to.
func (r *request) store(responseID string, output []object) {
	if r.body.Get("store").Type == gjson.False {
		return
	}
	m := r.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.histories == nil {
		m.histories, m.items = map[string][]gjson.Result{}, map[string]gjson.Result{}
	}
	items := gjson.ParseBytes(encode(output)).Array()
	m.histories[responseID] = slices.Concat(r.items, items)
	for _, item := range items {
		m.items[item.Get("id").Str] = item
	}
}

// withStoredItems puts the previous response's history before input, and stored items in the
// place of references to them.
func (r *request) withStoredItems(input []gjson.Result) []gjson.Result {
	m := r.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	previous := r.body.Get("previous_response_id").Str
	history, found := m.histories[previous]
	if previous != "" && !found {
		r.rejectAs("previous_response_not_found", "Previous response with id %q not found.", previous)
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
			r.rejectWith(http.StatusNotFound, "Item with id %q not found.", id)
		}
		history = append(history, item)
	}
	return history
}
