package bindertest

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// A request is what the three wires have in common: reading one builds the model's view
// of it, divides it into segments for the cache, and notes the first rule that it breaks.
type request struct {
	promptBuilder
	header http.Header
	body   gjson.Result
	model  string

	segments  []segment
	rejection *failure

	called  map[string]bool   // every call id so far
	pending map[string]string // id to tool name, for calls that still lack a result

	// binding digests what an Anthropic thinking block at this point is bound to.
	binding digest
	// loaded holds the tools that Responses items have declared so far.
	loaded map[string]bool
	// sentNamespaces is the server's set of ids of calls that it sent with a namespace.
	sentNamespaces *sync.Map
}

func newRequest(header http.Header, body []byte) *request {
	r := &request{header: header, called: map[string]bool{}, pending: map[string]string{}, loaded: map[string]bool{}}
	if !json.Valid(body) {
		r.reject("The request body is not valid JSON.")
		return r
	}
	r.body = gjson.ParseBytes(body)
	if r.model = r.body.Get("model").Str; r.model == "" {
		r.reject("model: Field required")
	}
	return r
}

// A failure is an error response, before a wire gives it a shape.
type failure struct {
	status  int
	code    string
	message string
}

func (r *request) reject(format string, args ...any) { r.rejectAs("", format, args...) }

func (r *request) rejectAs(code, format string, args ...any) {
	if r.rejection == nil {
		r.rejection = &failure{http.StatusBadRequest, code, fmt.Sprintf(format, args...)}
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
		return t
	}
	t.Schema = json.RawMessage(compact(schema))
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
	r.add(Message{Role: RoleTool, Results: []Result{{CallID: id, Name: name, Text: c.text, Images: c.images, IsError: isError}}})
	return c.segment("result", id, strconv.FormatBool(isError))
}

// settled rejects the request if a call still lacks its result.
func (r *request) settled(at string) {
	if len(r.pending) > 0 && r.rejection == nil {
		r.reject("%s: no tool result was found before this point for the calls %q", at, slices.Sorted(maps.Keys(r.pending)))
	}
}

// content is a string or a list of parts, read in the same way on every wire.
type content struct {
	text   string
	images int
	key    digest
}

func readContent(parts ...gjson.Result) content {
	var c content
	var texts, keys []string
	for _, part := range parts {
		if text, ok := textOf(part); ok {
			texts, keys = append(texts, text), append(keys, "text", text)
			continue
		}
		if strings.Contains(part.Get("type").Str, "image") {
			c.images++
		}
		keys = append(keys, "part", fingerprint(part))
	}
	c.text, c.key = joinText(texts), hash(keys...)
	return c
}

// textOf returns the text of a string or a text part.
func textOf(part gjson.Result) (string, bool) {
	if part.Type == gjson.String {
		return part.Str, true
	}
	switch part.Get("type").Str {
	case "text", "input_text", "output_text":
		return part.Get("text").Str, true
	case "refusal":
		return part.Get("refusal").Str, true
	}
	return "", false
}

func (c content) message(role Role) Message {
	return Message{Role: role, Text: c.text, Images: c.images}
}

func (c content) segment(labels ...string) segment {
	return segment{key: hash(labels...).then(c.key), text: c.text, images: c.images}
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

// goEscapes undoes the escapes that Go's JSON encoder may or may not apply.
var goEscapes = strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&", `\u2028`, "\u2028", `\u2029`, "\u2029")

// compact returns v as the model reads it: the order of keys matters, and spacing does not.
func compact(v gjson.Result) string {
	var b bytes.Buffer
	if json.Compact(&b, []byte(v.Raw)) != nil {
		return "" // v is absent
	}
	return goEscapes.Replace(b.String())
}

// fingerprint identifies a block, whatever the order of its own fields and its cache markers.
func fingerprint(block gjson.Result) string {
	var fields []string
	for key, value := range block.ForEach {
		if key.Str != "cache_control" && key.Str != "prompt_cache_breakpoint" {
			fields = append(fields, key.Raw+":"+compact(value))
		}
	}
	slices.Sort(fields)
	return strings.Join(fields, ",")
}

type digest [sha256.Size]byte

func hash(parts ...string) digest {
	var b []byte
	for _, p := range parts {
		b = append(append(strconv.AppendInt(b, int64(len(p)), 10), ':'), p...)
	}
	return sha256.Sum256(b)
}

// then extends a chain of digests.
func (d digest) then(next digest) digest { return sha256.Sum256(append(d[:], next[:]...)) }

func (d digest) String() string { return hex.EncodeToString(d[:12]) }

// sign makes a signature that any Server can check. It detects accidents, and is no secret.
func sign(parts ...string) string { return hash("signature").then(hash(parts...)).String() }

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
