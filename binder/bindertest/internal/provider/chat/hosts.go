package chat

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider/gemini"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider/openai"
)

// A host is a service or program that answers Chat Completions. Each has rules of its own, and
// its own words and shape for errors.
type host string

// The hosts.
const (
	hostOpenAI   host = "OpenAI"
	hostGemini   host = "Gemini"
	hostMistral  host = "Mistral"
	hostGroq     host = "Groq"
	hostLlamaCpp host = "llama.cpp"
	hostVLLM     host = "vLLM"
	hostOllama   host = "Ollama"
)

// mistralModel matches Mistral, Mixtral, Codestral, Devstral and the rest of that family.
var mistralModel = regexp.MustCompile(`[sx]tral`)

// hostOf returns the host that a request's path starts with, as in /Ollama/v1/chat/completions.
// If it names none, it returns who most often serves the model.
func hostOf(r *provider.Request) host {
	first, _, _ := strings.Cut(strings.TrimPrefix(r.Path, "/"), "/")
	if _, named := dialects[host(first)]; named {
		return host(first)
	}
	switch name := strings.ToLower(r.Model); {
	case strings.Contains(name, "gemini"):
		return hostGemini
	case mistralModel.MatchString(name):
		return hostMistral
	case strings.Contains(name, "gpt-oss"):
		return hostGroq
	}
	return hostOpenAI
}

// dialects holds the dialect of each host of Chat Completions.
var dialects = map[host]provider.Dialect{
	hostOpenAI: openai.Dialect,
	hostGemini: {
		ContextFull: gemini.Dialect.ContextFull,
		BadImage:    gemini.Dialect.BadImage,
		BadTool:     gemini.Dialect.BadTool,
		WaitInBody:  true,
		ErrorBody:   func(f provider.Failure) any { return []any{gemini.Dialect.ErrorBody(f)} },
	},
	hostMistral: {
		ContextFull: "Prompt contains %[1]d tokens and 0 draft tokens, too large for model with %[2]d maximum context length",
		BadImage:    "Image could not be loaded as a valid image.",
		BadTool:     "Invalid tool schema for function %[2]s",
		ErrorBody: func(f provider.Failure) any {
			return object{"object": "error", "message": f.Message, "type": "invalid_request_error", "param": nil, "code": nil}
		},
	},
	hostGroq: {
		ContextFull: "Please reduce the length of the messages or completion.",
		ContextCode: openai.Dialect.ContextCode,
		BadImage:    "invalid image data",
		BadTool:     "invalid JSON schema for tool %[2]s, %[1]s.parameters: compilation failed",
		ErrorBody:   openai.Dialect.ErrorBody,
	},
	hostLlamaCpp: {
		ContextFull: "request (%[1]d tokens) exceeds the available context size (%[2]d tokens), try increasing it",
		ContextCode: "exceed_context_size_error",
		BadImage:    "Failed to load image or audio file",
		BadTool:     "JSON schema conversion failed:\nUnrecognized schema in %[2]s",
		ErrorBody:   func(f provider.Failure) any { return numberedError(f, "invalid_request_error") },
	},
	hostVLLM: {
		ContextFull: "This model's maximum context length is %[2]d tokens. However, your request has %[1]d input tokens. Please reduce the length of the input messages.",
		BadImage:    "cannot identify image file",
		BadTool:     "The provided JSON schema contains features not supported by xgrammar.",
		ErrorBody:   func(f provider.Failure) any { return numberedError(f, "BadRequestError") },
	},
	hostOllama: {
		ContextFull: "the input length exceeds the context length",
		BadImage:    "invalid image input",
		BadTool:     "json: cannot unmarshal object into Go struct field .tools.function.parameters of type string",
		ErrorBody:   openai.Dialect.ErrorBody,
	},
}

// numberedError is the shape of llama.cpp and vLLM, whose code is the status.
func numberedError(f provider.Failure, rejectionType string) object {
	kind := "server_error"
	if f.BlamesRequest() {
		kind = cmp.Or(f.Code, rejectionType)
	}
	return object{"error": object{"code": f.Status, "message": f.Message, "type": kind}}
}

// The rules below come from what users have reported of each host, not from a schema.

// checkHostRules applies the rules that only some hosts of Chat Completions have.
func (r *reader) checkHostRules(tools, messages []gjson.Result) {
	stores := r.Body.Get("store").Exists()
	switch r.host {
	case hostGemini:
		if stores {
			r.Reject(`Invalid JSON payload received. Unknown name "store": Cannot find field.`)
		}
	case hostMistral:
		if stores {
			r.RejectWith(http.StatusUnprocessableEntity, "body.store: Extra inputs are not permitted")
		}
		r.checkMistralRules(tools, messages)
	case hostGroq:
		for i, m := range messages {
			if m.Get("channel").Exists() {
				r.Reject("'messages.%d' : property 'channel' is unsupported", i)
			}
		}
	}
}

// checkMistralRules applies those of mistral-common 1.8, which servers of Mistral's open models still run.
func (r *reader) checkMistralRules(tools, messages []gjson.Result) {
	for i, tool := range tools {
		if tool.Get("function.strict").Exists() {
			r.RejectWith(http.StatusUnprocessableEntity, "body.tools.%d.function.strict: Extra inputs are not permitted", i)
		}
	}
	for i := 1; i < len(messages); i++ {
		if messages[i-1].Get("role").Str == "tool" && messages[i].Get("role").Str == "user" {
			r.Reject("Unexpected role 'user' after role 'tool'")
		}
	}
}
