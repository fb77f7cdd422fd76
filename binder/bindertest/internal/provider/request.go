package provider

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

	"github.com/toolcrib/toolcrib/binder/bindertest/internal/scripted"
)

// A Request is what the wires have in common: reading one builds the model's view
// of it, divides it into segments for the cache, and notes the first rule that it breaks.
type Request struct {
	promptBuilder
	Route
	Header http.Header
	Body   gjson.Result
	Model  string

	// Definitions holds every function that the request defines, callable or not.
	Definitions []PlacedTool

	Segments  []Segment
	Rejection *Failure

	Called  map[string]bool   // every call id so far
	pending map[string]string // id to tool name, for calls that still lack a result
}

// A PlacedTool is a definition with its place in the request, for error messages.
type PlacedTool struct {
	scripted.Tool
	At string
}

// NewRequest returns a request of which nothing has been read.
func NewRequest() *Request {
	return &Request{Called: map[string]bool{}, pending: map[string]string{}}
}

// Parse takes the body, and finds the model.
func (r *Request) Parse(body []byte) {
	if !json.Valid(body) {
		r.Reject("The request body is not valid JSON.")
		return
	}
	r.Body = gjson.ParseBytes(body)
	if r.Model = cmp.Or(r.Body.Get("model").Str, r.PathModel); r.Model == "" {
		r.Reject("model: Field required")
	}
}

// Streams reports whether the request asks for a stream.
func (r *Request) Streams() bool { return r.PathStreams || r.Body.Get("stream").Bool() }

// Reject refuses the request with the status 400, unless it is refused already.
func (r *Request) Reject(format string, args ...any) { r.RejectAs("", format, args...) }

// RejectAs is [Request.Reject] with a code for the error.
func (r *Request) RejectAs(code, format string, args ...any) {
	if r.Rejection == nil {
		r.Rejection = &Failure{Status: http.StatusBadRequest, Code: code, Message: fmt.Sprintf(format, args...)}
	}
}

// RejectWith rejects the request with a status other than 400.
func (r *Request) RejectWith(status int, format string, args ...any) {
	if r.Rejection == nil {
		r.Rejection = &Failure{Status: status, Message: fmt.Sprintf(format, args...)}
	}
}

// LegalName matches the names and ids that OpenAI and Anthropic take.
var LegalName = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)

// The providers' limits on the length of a tool's name.
const (
	ShortName = 64
	LongName  = 128
)

// ReadTool checks a function's definition, whose schema is under schemaKey.
func (r *Request) ReadTool(at string, def gjson.Result, schemaKey string, maxName int) scripted.Tool {
	t := scripted.Tool{Name: def.Get("name").Str, Description: def.Get("description").Str}
	if !LegalName.MatchString(t.Name) || len(t.Name) > maxName {
		r.Reject("%s: tool name %q does not match '^[a-zA-Z0-9_-]{1,%d}$'", at, t.Name, maxName)
	}
	schema := def.Get(schemaKey)
	if schema.Type == gjson.Null && schemaKey == "parameters" {
		r.Definitions = append(r.Definitions, PlacedTool{t, at})
		return t
	}
	t.Schema = json.RawMessage(Compact(schema))
	r.Definitions = append(r.Definitions, PlacedTool{t, at})
	r.checkKeywords(at, t.Name, schema)
	if schema.Get("type").Str != "object" {
		r.Reject("%s: the schema of %q must have type 'object'", at, t.Name)
	}
	for _, keyword := range []string{"oneOf", "anyOf", "allOf"} {
		if schema.Get(keyword).Exists() {
			r.Reject("%s: the schema of %q must not have %s at the top level", at, t.Name, keyword)
		}
	}
	return t
}

// Unique rejects a name that is already in seen, and adds it.
func (r *Request) Unique(at string, seen map[string]bool, name string) {
	if seen[name] {
		r.Reject("%s: tool names must be unique, and %q is declared twice", at, name)
	}
	seen[name] = true
}

// Billed is the text that a definition costs, the same on every wire.
func Billed(t scripted.Tool) string {
	return fmt.Sprintf(`{"name":%q,"description":%q,"parameters":%s}`, t.Name, t.Description, []byte(t.Schema))
}

// Remove withdraws a tool at this position, and returns the segment that says so.
func (r *Request) Remove(name string) Segment {
	r.withdraw(name)
	return Segment{Key: Hash("removal", name), Text: name}
}

// Call records a call that now awaits its result, and returns its segment.
func (r *Request) Call(at string, c scripted.Call) Segment {
	if r.Called[c.ID] {
		r.Reject("%s: call ids must be unique, and %q is used twice", at, c.ID)
	}
	r.Called[c.ID] = true
	r.pending[c.ID] = c.Name
	r.Add(scripted.Message{Role: scripted.RoleAssistant, Calls: []scripted.Call{c}})
	return Segment{Key: Hash("call", c.ID, c.Name, c.Arguments), Text: c.Name + c.Arguments}
}

// Result pairs a result with its call, and returns its segment.
func (r *Request) Result(at, id string, c Content, isError bool) Segment {
	name, ok := r.pending[id]
	if !ok {
		r.Reject("%s: no tool call awaits a result with id %q", at, id)
	}
	delete(r.pending, id)
	r.Add(scripted.Message{Role: scripted.RoleTool, Results: []scripted.Result{{CallID: id, Name: name, Text: c.Text, Images: len(c.Images), IsError: isError}}})
	return c.Segment("result", id, strconv.FormatBool(isError))
}

// Settled rejects the request if a call still lacks its result.
func (r *Request) Settled(at string) {
	if len(r.pending) > 0 && r.Rejection == nil {
		r.Reject("%s: no tool result was found before this point for the calls %q", at, slices.Sorted(maps.Keys(r.pending)))
	}
}

// Push appends a segment.
func (r *Request) Push(s Segment) { r.Segments = append(r.Segments, s) }

// Version returns the first "major.minor" or "major-minor" after family in a model's name,
// as major*100 + minor, or 0 if the model is not of that family. A date is not a minor version.
func Version(model, family string) int {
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

// AllowOnly leaves callable only the tools that have these names.
func (r *Request) AllowOnly(names []string) {
	allowed := map[string]bool{}
	for _, name := range names {
		allowed[name] = true
	}
	for name := range r.Live {
		if !allowed[name] {
			r.withdraw(name)
		}
	}
}

// CheckChosen rejects a request that makes the model call a tool which it does not declare.
func (r *Request) CheckChosen(name string) {
	if !slices.ContainsFunc(r.Definitions, func(t PlacedTool) bool { return t.Name == name }) {
		r.Reject("Tool choice %q not found in 'tools' parameter.", name)
	}
}
