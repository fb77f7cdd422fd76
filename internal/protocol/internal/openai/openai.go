// Package openai holds what OpenAI's two protocols, Chat Completions and Responses, have in common.
package openai

import (
	"encoding/base64"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/protocol/fit"
)

// Domain is where OpenAI itself serves the protocols.
const Domain = "api.openai.com"

// providers has OpenTelemetry's names for the others who serve them.
var providers = map[string]string{
	"azure.com":                         "azure.ai.openai",
	"generativelanguage.googleapis.com": "gcp.gemini",
	"mistral.ai":                        "mistral_ai",
	"deepseek.com":                      "deepseek",
	"groq.com":                          "groq",
	"x.ai":                              "x_ai",
}

// Provider returns the [wire.Wire.Provider] of a target, or "" for a server that we do not know.
func Provider(target protocol.Target) string {
	if target.In(Domain) {
		return "openai"
	}
	for domain, name := range providers {
		if target.In(domain) {
			return name
		}
	}
	return ""
}

// SchemaRules says what a model refuses in a schema. OpenAI refuses intricate
// patterns, and so do the servers that turn a schema into a grammar.
func SchemaRules(model string) fit.Rules {
	rules := fit.ForModel(model)
	rules.Patterns = true
	return rules
}

// Ask has send deliver body, which declared tools, and returns the reply that read finds in
// the response. The arguments of its calls have the keys of the tools' own schemas.
func Ask(req *wire.Request, body string, tools *fit.Tools, send protocol.Send, read func(*wire.Request, io.ReadCloser) (wire.Response, error)) (wire.Response, error) {
	reply, err := send(body, req.OnText != nil)
	if err != nil {
		return wire.Response{}, err
	}
	resp, err := read(req, reply)
	protocol.RestoreKeys(tools, resp.Message.Calls)
	return resp, err
}

// FunctionMembers returns the members of a function's JSON object, but for strict.
func FunctionMembers(d catalog.Definition) string {
	members := `"name":"` + d.Name + `"`
	if d.Description != "" {
		members += `,"description":` + plain.JSON(d.Description)
	}
	return members + `,"parameters":` + d.Schema
}

// StrictMember returns the member that follows [FunctionMembers].
func StrictMember(d catalog.Definition) string { return `,"strict":` + strconv.FormatBool(d.Strict) }

// ReadFunction reads a function's JSON object.
func ReadFunction(function gjson.Result) catalog.Definition {
	var d catalog.Definition
	for key, v := range function.ForEach {
		switch key.Str {
		case "name":
			d.Name = v.Str
		case "description":
			d.Description = v.Str
		case "parameters":
			d.Schema = v.Raw
		case "strict":
			d.Strict = v.Bool()
		}
	}
	return d
}

// WithoutTools returns body without the fields that servers refuse when there are no tools.
func WithoutTools(e *protocol.Editor, body string) string {
	return e.Delete(body, "tools", "tool_choice", "parallel_tool_calls")
}

// AllowedMode returns the mode of an allowed_tools choice that narrows the
// tool_choice of body. ok is false if that is narrow already: none, or one tool.
func AllowedMode(body string) (mode string, ok bool) {
	switch choice := gjson.Get(body, "tool_choice"); {
	case choice.Type == gjson.Null || choice.Str == "auto":
		return `"auto"`, true
	case choice.Str == "required":
		return choice.Raw, true
	}
	return "", false
}

// AssistantText returns the text of another provider's reply as a message.
func AssistantText(text string) string {
	return `{"role":"assistant","content":` + plain.JSON(text) + `}`
}

// linkType is the media type of an app's image, whose data is its URL.
const linkType = "image/x-link"

// AppImage returns the part that stands for an app's image. The binder only has
// to tell one from another, so that it can set aside one that was refused.
func AppImage(url string) catalog.Part { return catalog.Image(linkType, []byte(url)) }

// ImageURL returns the URL of an image, as a JSON string.
func ImageURL(image catalog.Part) string {
	if image.MediaType == linkType {
		return plain.JSON(string(image.Data))
	}
	return plain.JSON("data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data))
}

// HasImage reports whether any of parts is an image.
func HasImage(parts []catalog.Part) bool { return slices.ContainsFunc(parts, catalog.Part.IsImage) }

// ContentText returns the text of a message's content, which is a string or a list of parts.
func ContentText(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var text strings.Builder
	for _, part := range content.ForEach {
		text.WriteString(part.Get("text").Str)
	}
	return text.String()
}

// WithText returns content with only this text, in a part of the given type if
// the content is a list. A cache marker on its last part stays.
func WithText(content gjson.Result, partType, text string) string {
	parts := content.Array()
	if !content.IsArray() || len(parts) == 0 {
		return plain.JSON(text)
	}
	part := `{"type":"` + partType + `","text":` + plain.JSON(text)
	for _, key := range []string{"cache_control", "prompt_cache_breakpoint"} {
		if marker := parts[len(parts)-1].Get(key); marker.Exists() {
			part += `,"` + key + `":` + marker.Raw
		}
	}
	return "[" + part + "}]"
}

// Usage reads usage whose input and output counts have these names.
func Usage(usage gjson.Result, input, output string) wire.Usage {
	count := func(path string) int { return protocol.Count(usage.Get(path)) }
	u := wire.Usage{
		Input: count(input), Output: count(output),
		CacheRead: count(input + "_details.cached_tokens"), CacheWrite: count(input + "_details.cache_write_tokens"),
	}
	u.Output = max(u.Output, count("total_tokens")-u.Input) // Gemini counts its thinking only in the total
	return u
}
