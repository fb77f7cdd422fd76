package bindertest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// A request is what the wires have in common: reading one builds the model's view
// of it, divides it into segments for the cache, and notes the first rule that it breaks.
type request struct {
	promptBuilder
	route
	header http.Header
	body   gjson.Result
	model  string
	host   Host // empty except on Chat

	// definitions holds every function that the request defines, callable or not.
	definitions []placedTool

	segments  []segment
	rejection *failure

	called  map[string]bool   // every call id so far
	pending map[string]string // id to tool name, for calls that still lack a result

	// unsigned is the first call since the user last spoke that lacks the signature which Gemini wants.
	unsigned string
	// binding digests what an Anthropic thinking block at this point is bound to.
	binding digest
	// loaded holds the tools that Responses items have declared so far.
	loaded map[string]bool
	// items is the whole input of a Responses request, with what the server had stored of it.
	items  []gjson.Result
	memory *responsesMemory
}

// A placedTool is a definition with its place in the request, for error messages.
type placedTool struct {
	Tool
	at string
}

func newRequest() *request {
	return &request{called: map[string]bool{}, pending: map[string]string{}, loaded: map[string]bool{}}
}

func (r *request) parse(body []byte) {
	if !json.Valid(body) {
		r.reject("The request body is not valid JSON.")
		return
	}
	r.body = gjson.ParseBytes(body)
	if r.model = cmp.Or(r.body.Get("model").Str, r.pathModel); r.model == "" {
		r.reject("model: Field required")
	}
}

func (r *request) streams() bool { return r.pathStreams || r.body.Get("stream").Bool() }

func (r *request) reject(format string, args ...any) { r.rejectAs("", format, args...) }

func (r *request) rejectAs(code, format string, args ...any) {
	if r.rejection == nil {
		r.rejection = &failure{status: http.StatusBadRequest, code: code, message: fmt.Sprintf(format, args...)}
	}
}

// rejectWith rejects the request with a status other than 400.
func (r *request) rejectWith(status int, format string, args ...any) {
	if r.rejection == nil {
		r.rejection = &failure{status: status, message: fmt.Sprintf(format, args...)}
	}
}

var legalName = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)

// The providers' limits on the length of a tool's name and a call's id.
const (
	shortName    = 64
	longName     = 128
	openAICallID = 64
)

// readTool checks a function's definition, whose schema is under schemaKey.
func (r *request) readTool(at string, def gjson.Result, schemaKey string, maxName int) Tool {
	t := Tool{Name: def.Get("name").Str, Description: def.Get("description").Str}
	if !legalName.MatchString(t.Name) || len(t.Name) > maxName {
		r.reject("%s: tool name %q does not match '^[a-zA-Z0-9_-]{1,%d}$'", at, t.Name, maxName)
	}
	schema := def.Get(schemaKey)
	if schema.Type == gjson.Null && schemaKey == "parameters" {
		r.definitions = append(r.definitions, placedTool{t, at})
		return t
	}
	t.Schema = json.RawMessage(compact(schema))
	r.definitions = append(r.definitions, placedTool{t, at})
	r.checkKeywords(at, t.Name, schema)
	if schema.Get("type").Str != "object" {
		r.reject("%s: the schema of %q must have type 'object'", at, t.Name)
	}
	for _, keyword := range []string{"oneOf", "anyOf", "allOf"} {
		if schema.Get(keyword).Exists() {
			r.reject("%s: the schema of %q must not have %s at the top level", at, t.Name, keyword)
		}
	}
	return t
}

// unique rejects a name that is already in seen, and adds it.
func (r *request) unique(at string, seen map[string]bool, name string) {
	if seen[name] {
		r.reject("%s: tool names must be unique, and %q is declared twice", at, name)
	}
	seen[name] = true
}

// billed is the text that a definition costs, the same on every wire.
func (t Tool) billed() string {
	return fmt.Sprintf(`{"name":%q,"description":%q,"parameters":%s}`, t.Name, t.Description, []byte(t.Schema))
}

// remove withdraws a tool at this position, and returns the segment that says so.
func (r *request) remove(name string) segment {
	r.withdraw(name)
	return segment{key: hash("removal", name), text: name}
}

// call records a call that now awaits its result, and returns its segment.
func (r *request) call(at string, c Call) segment {
	if r.called[c.ID] {
		r.reject("%s: call ids must be unique, and %q is used twice", at, c.ID)
	}
	r.called[c.ID] = true
	r.pending[c.ID] = c.Name
	r.add(Message{Role: RoleAssistant, Calls: []Call{c}})
	return segment{key: hash("call", c.ID, c.Name, c.Arguments), text: c.Name + c.Arguments}
}

// openAICall is call, with OpenAI's rule for ids.
func (r *request) openAICall(at string, c Call) segment {
	if c.ID == "" || len(c.ID) > openAICallID {
		r.reject("%s: a call id must have 1 to %d characters, and %q has %d", at, openAICallID, c.ID, len(c.ID))
	}
	return r.call(at, c)
}

// result pairs a result with its call, and returns its segment.
func (r *request) result(at, id string, c content, isError bool) segment {
	name, ok := r.pending[id]
	if !ok {
		r.reject("%s: no tool call awaits a result with id %q", at, id)
	}
	delete(r.pending, id)
	r.add(Message{Role: RoleTool, Results: []Result{{CallID: id, Name: name, Text: c.text, Images: len(c.images), IsError: isError}}})
	return c.segment("result", id, strconv.FormatBool(isError))
}

// settled rejects the request if a call still lacks its result.
func (r *request) settled(at string) {
	if len(r.pending) > 0 && r.rejection == nil {
		r.reject("%s: no tool result was found before this point for the calls %q", at, slices.Sorted(maps.Keys(r.pending)))
	}
}

// openAIMessage reads the content of a Responses or Chat message.
func (r *request) openAIMessage(at string, m gjson.Result) {
	role := Role(m.Get("role").Str)
	c := readContent(m.Get("content").Array()...)
	r.push(c.segment(string(role), m.Get("phase").Str))
	switch role {
	case "developer":
		role = RoleSystem
	case RoleSystem, RoleUser, RoleAssistant:
	default:
		r.reject("%s: invalid role %q", at, role)
	}
	r.add(c.message(role))
}

func (r *request) push(s segment) { r.segments = append(r.segments, s) }

// version returns the first "major.minor" or "major-minor" after family in a model's name,
// as major*100 + minor, or 0 if the model is not of that family. A date is not a minor version.
func version(model, family string) int {
	_, rest, _ := strings.Cut(strings.ToLower(model), family)
	m := versionPattern.FindStringSubmatch(rest)
	if m == nil {
		return 0
	}
	major, _ := strconv.Atoi(m[1])
	minor, _ := strconv.Atoi(m[2]) // absent is 0
	return major*100 + minor
}

var versionPattern = regexp.MustCompile(`^(?:[a-z]+-)?(\d)(?:[.-](\d\d?)\b)?`)
