package responses

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider/openai"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/scripted"
)

// reader reads a request to OpenAI's Responses API.
type reader struct {
	*provider.Request
	memory     *Memory
	eager      map[string]bool // top-level functions that are not deferred
	loaded     map[string]bool // the tools that items have declared so far
	namespaces map[string]bool // the namespaces that have been declared so far
	items      []gjson.Result  // the whole input, with what the server had stored of it
	// clientSearches says that the request declares a tool search which the client runs.
	clientSearches bool
}

func (r *reader) read() {
	r.checkAzureVersion()
	r.readTools()
	if text := r.Body.Get("instructions").Str; text != "" {
		r.Add(scripted.Message{Role: scripted.RoleSystem, Text: text})
		r.Push(provider.Segment{Key: provider.Hash("instructions", text), Text: text})
	}

	input := r.Body.Get("input")
	if input.Type == gjson.String {
		input = gjson.Parse(`[{"role":"user","content":` + input.Raw + `}]`)
	}
	if len(input.Array()) == 0 {
		r.Reject("Missing required parameter: 'input'.")
	}
	r.items = r.withStoredItems(input.Array())
	items := r.items
	for i, item := range items {
		at := fmt.Sprintf("input[%d]", i)
		r.readItem(at, item)
		if item.Get("type").Str == "reasoning" && (i+1 == len(items) || !fromModel(items[i+1])) {
			r.Reject("%s: item of type 'reasoning' was provided without its required following item", at)
		}
	}
	r.Settled("the end of input")
	openai.ReadChoice(r.Request, r.eager, func(v gjson.Result) gjson.Result { return v })
}

func fromModel(item gjson.Result) bool {
	kind := item.Get("type").Str
	return kind == "reasoning" || strings.HasSuffix(kind, "_call") || item.Get("role").Str == "assistant"
}

func (r *reader) readTools() {
	var block provider.ToolBlock
	seen := map[string]bool{}
	for i, def := range r.Body.Get("tools").Array() {
		at := fmt.Sprintf("tools[%d]", i)
		if def.Get("type").Str == "namespace" {
			r.readNamespace(at, def, false, seen, &block)
			continue
		}
		if def.Get("type").Str != "function" {
			r.offerSearch(def)
			block.Add(provider.Fingerprint(def), provider.Compact(def))
			continue
		}
		t := r.ReadTool(at, def, "parameters", provider.LongName)
		r.Unique(at, seen, t.Name)
		if def.Get("defer_loading").Bool() {
			continue
		}
		r.eager[t.Name] = true
		r.Offer(t)
		block.Add(provider.Fingerprint(def), provider.Billed(t))
	}
	r.Push(block.Segment("tools", provider.Compact(r.Body.Get("[parallel_tool_calls,text.format,text.verbosity,reasoning.effort]"))))
}

func (r *reader) readItem(at string, item gjson.Result) {
	if item.Get("created_by").Exists() {
		r.RejectAs("unknown_parameter", "Unknown parameter: '%s.created_by'.", at)
	}
	switch item.Get("type").Str {
	case "", "message":
		if item.Get("content").Type == gjson.Null {
			r.Reject("Missing required parameter: '%s.content'.", at)
		}
		openai.ReadMessage(r.Request, at, item)
	case "function_call":
		r.readCall(at, item)
	case "function_call_output":
		output := item.Get("output")
		if output.Type == gjson.Null {
			r.Reject("Missing required parameter: '%s.output'.", at)
		}
		r.Push(r.Result(at, item.Get("call_id").Str, provider.ReadContent(output.Array()...), false))
	case "additional_tools":
		if item.Get("role").Str != "developer" {
			r.Reject("%s: additional_tools must have the role 'developer'", at)
		}
		r.Settled(at)
		r.loadTools(at, item)
	case "tool_search_call", "tool_search_output":
		r.readSearch(at, item)
	case "reasoning":
		r.readReasoning(at, item)
	default:
		r.Push(provider.Segment{Key: provider.Hash(provider.Fingerprint(item)), Text: provider.Compact(item)})
	}
}

// loadTools applies an item's definitions. One that repeats a top-level name has no effect.
func (r *reader) loadTools(at string, item gjson.Result) {
	var block provider.ToolBlock
	seen := map[string]bool{}
	for i, def := range item.Get("tools").Array() {
		at := fmt.Sprintf("%s.tools[%d]", at, i)
		if def.Get("type").Str == "namespace" {
			r.readNamespace(at, def, item.Get("type").Str == "tool_search_output", seen, &block)
			continue
		}
		if def.Get("type").Str != "function" {
			block.Add(provider.Fingerprint(def), provider.Compact(def))
			continue
		}
		// The name comes back as a namespace, which has the shorter limit.
		t := r.ReadTool(at, def, "parameters", provider.ShortName)
		r.Unique(at, seen, t.Name)
		block.Add(provider.Fingerprint(def), provider.Billed(t))
		if !r.eager[t.Name] {
			r.loaded[t.Name] = true
			r.Offer(t)
		}
	}
	r.Push(block.Segment("loaded tools"))
}

// namespacedItem starts the item id of each call that was sent with a namespace, which
// lets another Server tell that it had one.
const namespacedItem = "fc_ns"

func (r *reader) readCall(at string, item gjson.Result) {
	arguments := item.Get("arguments")
	if arguments.Type != gjson.String {
		r.Reject("%s.arguments: expected a string", at)
	}
	c := scripted.Call{ID: item.Get("call_id").Str, Name: r.calledName(item), Arguments: arguments.Str}
	// From gpt-5.6 a call that never had a namespace, such as another provider's, needs none.
	_, hadOne := r.memory.namespaced.Load(c.ID)
	hadOne = hadOne || strings.HasPrefix(item.Get("id").Str, namespacedItem)
	if r.loaded[c.Name] && item.Get("namespace").Str == "" && (hadOne || provider.Version(r.Model, "gpt-") < 506) {
		r.Reject("%s: Missing namespace for function_call %q. Replay the item with its namespace.", at, c.Name)
	}
	r.Push(openai.ReadCall(r.Request, at, c))
}

func (r *reader) readReasoning(at string, item gjson.Result) {
	id, encrypted := item.Get("id").Str, item.Get("encrypted_content").Str
	summary := item.Get("summary.0.text").Str
	switch {
	case encrypted == "":
		r.RejectWith(http.StatusNotFound, "%s: Item with id %q not found. Items are not stored when store is false, so replay its encrypted_content.", at, id)
	case encrypted != provider.Sign(id, summary):
		r.RejectAs("invalid_encrypted_content", "%s: The encrypted content for item %q could not be verified.", at, id)
	}
	r.Push(provider.Segment{Key: provider.Hash("reasoning", id, summary), Text: summary})
}

// firstAzureResponses is the date of the first api-version that has Responses.
const firstAzureResponses = "2025-03-01"

func (r *reader) checkAzureVersion() {
	if strings.HasPrefix(r.AzureVersion, "20") && r.AzureVersion < firstAzureResponses {
		r.Reject("Azure OpenAI Responses API is enabled only for api-version %s-preview and later", firstAzureResponses)
	}
}
