// Package openai holds what the local Chat Completions and Responses endpoints have in common.
package openai

import (
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/scripted"
)

type object = provider.Object

// Dialect is that of OpenAI's Chat Completions. Responses differs from it only in some words.
var Dialect = provider.Dialect{
	ContextFull: "This model's maximum context length is %[2]d tokens. However, your messages resulted in %[1]d tokens. Please reduce the length of the messages.",
	ContextCode: "context_length_exceeded",
	BadImage:    "You uploaded an unsupported image. Please make sure your image is valid.",
	ImageCode:   "image_parse_error",
	BadTool:     "Invalid schema for function '%[2]s': the schema at '%[1]s.parameters' is not supported.",
	ToolCode:    "invalid_function_parameters",
	ErrorBody:   func(f provider.Failure) any { return ErrorBody(f) },
}

// ErrorBody returns the body of an error response.
func ErrorBody(f provider.Failure) provider.Object {
	e := object{"message": f.Message, "type": "invalid_request_error", "param": nil, "code": nil}
	switch {
	case f.Final:
		e["type"], e["code"] = "insufficient_quota", "insufficient_quota"
	case f.Status == http.StatusTooManyRequests:
		e["type"], e["code"] = "requests", "rate_limit_exceeded"
	case !f.BlamesRequest():
		e["type"] = "server_error"
	case f.Code != "":
		e["code"] = f.Code
	}
	return object{"error": e}
}

// CreatedAt is the time on every OpenAI response.
const CreatedAt = 1_800_000_000

// CachePolicy says how a model caches. From gpt-5.6 it reports what it writes.
func CachePolicy(r *provider.Request) provider.CachePolicy {
	if provider.Version(r.Model, "gpt-") >= 506 {
		return provider.AutomaticBilled
	}
	return provider.Automatic
}

// maxCallID is the most characters in a call's id.
const maxCallID = 64

// ReadCall records a call, with OpenAI's rule for ids.
func ReadCall(r *provider.Request, at string, c scripted.Call) provider.Segment {
	if c.ID == "" || len(c.ID) > maxCallID {
		r.Reject("%s: a call id must have 1 to %d characters, and %q has %d", at, maxCallID, c.ID, len(c.ID))
	}
	return r.Call(at, c)
}

// ReadMessage reads the content of a Responses or Chat message.
func ReadMessage(r *provider.Request, at string, m gjson.Result) {
	role := scripted.Role(m.Get("role").Str)
	c := provider.ReadContent(m.Get("content").Array()...)
	r.Push(c.Segment(string(role), m.Get("phase").Str))
	switch role {
	case "developer":
		role = scripted.RoleSystem
	case scripted.RoleSystem, scripted.RoleUser, scripted.RoleAssistant:
	default:
		r.Reject("%s: invalid role %q", at, role)
	}
	r.Add(c.Message(role))
}

// ReadChoice applies tool_choice, once every tool has been read. Chat nests what Responses
// keeps flat, so nested finds the object that holds the fields of a choice or a tool. Only the
// functions in eager can be among the allowed tools.
func ReadChoice(r *provider.Request, eager map[string]bool, nested func(gjson.Result) gjson.Result) {
	choice := r.Body.Get("tool_choice")
	if choice.Str == "none" {
		r.AllowOnly(nil)
	}
	switch choice.Get("type").Str {
	case "function":
		r.CheckChosen(nested(choice).Get("name").Str)
	case "allowed_tools":
		if mode := nested(choice).Get("mode").Str; mode != "auto" && mode != "required" {
			r.Reject("tool_choice: the mode of allowed_tools must be 'auto' or 'required'")
		}
		tools := nested(choice).Get("tools").Array()
		if len(tools) == 0 {
			r.Reject("tool_choice: allowed_tools must list at least one tool")
		}
		var names []string
		for _, tool := range tools {
			if tool.Get("type").Str != "function" {
				continue
			}
			name := nested(tool).Get("name").Str
			if !eager[name] {
				r.Reject("tool_choice: the allowed tool %q is not among the top-level tools that are not deferred", name)
			}
			names = append(names, name)
		}
		r.AllowOnly(names)
	}
}
