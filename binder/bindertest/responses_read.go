package bindertest

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// responsesReader reads a request to OpenAI's Responses API.
type responsesReader struct {
	*request
	eager map[string]bool // top-level functions that are not deferred
}

func readResponses(req *request) {
	r := responsesReader{req, map[string]bool{}}
	r.checkAzureVersion()
	r.readTools()
	if text := r.body.Get("instructions").Str; text != "" {
		r.add(Message{Role: RoleSystem, Text: text})
		r.push(segment{key: hash("instructions", text), text: text})
	}

	input := r.body.Get("input")
	if input.Type == gjson.String {
		input = gjson.Parse(`[{"role":"user","content":` + input.Raw + `}]`)
	}
	if len(input.Array()) == 0 {
		r.reject("Missing required parameter: 'input'.")
	}
	r.items = r.withStoredItems(input.Array())
	items := r.items
	for i, item := range items {
		at := fmt.Sprintf("input[%d]", i)
		r.readItem(at, item)
		if item.Get("type").Str == "reasoning" && (i+1 == len(items) || !fromModel(items[i+1])) {
			r.reject("%s: item of type 'reasoning' was provided without its required following item", at)
		}
	}
	r.settled("the end of input")
	r.readOpenAIChoice(r.eager, func(v gjson.Result) gjson.Result { return v })
}

func fromModel(item gjson.Result) bool {
	kind := item.Get("type").Str
	return kind == "reasoning" || strings.HasSuffix(kind, "_call") || item.Get("role").Str == "assistant"
}

func (r responsesReader) readTools() {
	var block toolBlock
	seen := map[string]bool{}
	for i, def := range r.body.Get("tools").Array() {
		if def.Get("type").Str != "function" {
			block.add(fingerprint(def), compact(def))
			continue
		}
		at := fmt.Sprintf("tools[%d]", i)
		t := r.readTool(at, def, "parameters", longName)
		r.unique(at, seen, t.Name)
		if def.Get("defer_loading").Bool() {
			continue
		}
		r.eager[t.Name] = true
		r.offer(t)
		block.add(fingerprint(def), t.billed())
	}
	r.push(block.segment("tools", compact(r.body.Get("[parallel_tool_calls,text.format,text.verbosity,reasoning.effort]"))))
}

func (r responsesReader) readItem(at string, item gjson.Result) {
	if item.Get("created_by").Exists() {
		r.rejectAs("unknown_parameter", "Unknown parameter: '%s.created_by'.", at)
	}
	switch item.Get("type").Str {
	case "", "message":
		if item.Get("content").Type == gjson.Null {
			r.reject("Missing required parameter: '%s.content'.", at)
		}
		r.openAIMessage(at, item)
	case "function_call":
		r.readCall(at, item)
	case "function_call_output":
		output := item.Get("output")
		if output.Type == gjson.Null {
			r.reject("Missing required parameter: '%s.output'.", at)
		}
		r.push(r.result(at, item.Get("call_id").Str, readContent(output.Array()...), false))
	case "additional_tools":
		if item.Get("role").Str != "developer" {
			r.reject("%s: additional_tools must have the role 'developer'", at)
		}
		r.settled(at)
		r.loadTools(at, item)
	case "tool_search_output":
		r.loadTools(at, item)
	case "reasoning":
		r.readReasoning(at, item)
	default:
		r.push(segment{key: hash(fingerprint(item)), text: compact(item)})
	}
}

// loadTools applies an item's definitions. One that repeats a top-level name has no effect.
func (r responsesReader) loadTools(at string, item gjson.Result) {
	var block toolBlock
	seen := map[string]bool{}
	for i, def := range item.Get("tools").Array() {
		if def.Get("type").Str != "function" {
			block.add(fingerprint(def), compact(def))
			continue
		}
		at := fmt.Sprintf("%s.tools[%d]", at, i)
		// The name comes back as a namespace, which has the shorter limit.
		t := r.readTool(at, def, "parameters", shortName)
		r.unique(at, seen, t.Name)
		block.add(fingerprint(def), t.billed())
		if !r.eager[t.Name] {
			r.loaded[t.Name] = true
			r.offer(t)
		}
	}
	r.push(block.segment("loaded tools"))
}

// namespacedItem starts the item id of each call that was sent with a namespace, which
// lets another Server tell that it had one.
const namespacedItem = "fc_ns"

func (r responsesReader) readCall(at string, item gjson.Result) {
	arguments := item.Get("arguments")
	if arguments.Type != gjson.String {
		r.reject("%s.arguments: expected a string", at)
	}
	c := Call{ID: item.Get("call_id").Str, Name: item.Get("name").Str, Arguments: arguments.Str}
	// From gpt-5.6 a call that never had a namespace, such as another provider's, needs none.
	_, hadOne := r.memory.namespaced.Load(c.ID)
	hadOne = hadOne || strings.HasPrefix(item.Get("id").Str, namespacedItem)
	if r.loaded[c.Name] && item.Get("namespace").Str == "" && (hadOne || version(r.model, "gpt-") < 506) {
		r.reject("%s: Missing namespace for function_call %q. Replay the item with its namespace.", at, c.Name)
	}
	r.push(r.openAICall(at, c))
}

func (r responsesReader) readReasoning(at string, item gjson.Result) {
	id, encrypted := item.Get("id").Str, item.Get("encrypted_content").Str
	summary := item.Get("summary.0.text").Str
	switch {
	case encrypted == "":
		r.rejectWith(http.StatusNotFound, "%s: Item with id %q not found. Items are not stored when store is false, so replay its encrypted_content.", at, id)
	case encrypted != sign(id, summary):
		r.rejectAs("invalid_encrypted_content", "%s: The encrypted content for item %q could not be verified.", at, id)
	}
	r.push(segment{key: hash("reasoning", id, summary), text: summary})
}
