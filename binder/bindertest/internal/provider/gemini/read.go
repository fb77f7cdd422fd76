package gemini

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/scripted"
)

// reader reads a request to generateContent, on the Gemini API or on Google Cloud.
type reader struct {
	*provider.Request
	// step holds the calls of the model's latest turn that still await their results.
	step     []scripted.Call
	unsigned UnsignedCalls
}

func (r *reader) read() {
	body := r.Body
	if wrapped := field(body, "generateContentRequest"); r.Counting && wrapped.Exists() {
		body = wrapped
	}
	r.checkFields("", body, "model contents systemInstruction tools toolConfig generationConfig safetySettings cachedContent "+
		"labels serviceTier store cacheControl continuationToken outputConfig modelArmorConfig")
	if field(body, "cachedContent").Str != "" {
		r.Reject("CachedContent not found: this server stores none.")
	}
	if token := field(body, "continuationToken").Str; token != "" && !r.isSignature(token, continuationSubject) {
		r.Reject("Invalid continuation token.")
	}

	// The system instruction comes first, so that it may stay cached when the tools change.
	for _, part := range field(body, "systemInstruction").Get("parts").Array() {
		c := provider.TextContent(part.Get("text").Str)
		r.Add(c.Message(scripted.RoleSystem))
		r.Push(c.Segment("system"))
	}
	r.readTools(body.Get("tools").Array())
	r.checkHostedTools(body)
	r.readCallingConfig(field(field(body, "toolConfig"), "functionCallingConfig"))
	r.readContents(body.Get("contents").Array())
}

func (r *reader) readContents(contents []gjson.Result) {
	if len(contents) == 0 {
		r.Reject("* GenerateContentRequest.contents: contents is not specified")
	}
	for i, content := range contents {
		at := fmt.Sprintf("contents[%d]", i)
		r.checkFields(at, content, "role parts")
		parts := content.Get("parts").Array()
		if len(parts) == 0 {
			r.Reject("* GenerateContentRequest.%s.parts: contents.parts must not be empty.", at)
		}
		switch role := content.Get("role").Str; role {
		case "model":
			r.readModelParts(at, parts)
		case "user", "function", "":
			r.readUserParts(at, parts)
		default:
			r.Reject("%s: invalid role %q. Please use a valid role: user, model.", at, role)
		}
	}
	r.Settled("the end of contents")
	r.unsigned.Check(r.Request)
}

// readModelParts reads a model's content. Adjacent ones are one turn, since clients that stream
// keep each chunk as a content of its own.
func (r *reader) readModelParts(contentAt string, parts []gjson.Result) {
	for i, part := range parts {
		at := fmt.Sprintf("%s.parts[%d]", contentAt, i)
		call := field(part, "functionCall")
		signature := field(part, "thoughtSignature").Str
		if signature != "" && !isSkipSignature(signature) && !r.isSignature(signature, call.Get("name").Str) {
			r.Reject("%s: Corrupted thought signature.", at)
		}
		switch {
		case call.Exists():
			r.readCall(at, call, signature != "")
		case field(part, "functionResponse").Exists():
			r.Reject("%s: a function response must be in a content with the role user", at)
		case part.Get("thought").Bool():
			r.Push(provider.TextContent(part.Get("text").Str).Segment("thought"))
		default:
			c := r.readPart(at, part)
			r.Add(c.Message(scripted.RoleAssistant))
			r.Push(c.Segment("model"))
		}
	}
}

func (r *reader) readCall(at string, call gjson.Result, signed bool) {
	r.checkFields(at+".function_call", call, r.withID("name args"))
	if len(r.Messages) == 0 || r.Messages[0].Role == scripted.RoleAssistant && len(r.Messages) == 1 {
		r.Reject("Please ensure that function call turn comes immediately after a user turn or after a function response turn.")
	}
	args := call.Get("args")
	if args.Type != gjson.Null && !args.IsObject() {
		r.Reject("Invalid value at '%s.function_call.args': expected an object", at)
	}
	c := scripted.Call{ID: call.Get("id").Str, Name: call.Get("name").Str, Arguments: "{}"}
	if args.IsObject() {
		c.Arguments = provider.Compact(args)
	}
	if c.Name == "" {
		r.Reject("* GenerateContentRequest.%s.function_call.name: Name cannot be empty.", at)
	}
	if c.ID == "" || r.Called[c.ID] { // Gemini pairs calls and results within one turn, so it needs no id
		c.ID = at
	}
	if len(r.step) == 0 && !signed {
		r.unsigned.Note(at, c.Name)
	}
	r.Push(r.Call(at, c))
	r.step = append(r.step, c)
}

// withID adds the id to the fields of a call or result. Google Cloud refuses it for the models
// that write none.
func (r *reader) withID(fields string) string {
	if r.OnCloud && !r.numbersCalls() {
		return fields
	}
	return fields + " id"
}

func (r *reader) readUserParts(contentAt string, parts []gjson.Result) {
	var said []provider.Content
	for i, part := range parts {
		at := fmt.Sprintf("%s.parts[%d]", contentAt, i)
		switch result := field(part, "functionResponse"); {
		case result.Exists():
			r.readResult(at, result)
		case field(part, "functionCall").Exists():
			r.Reject("%s: a function call must be in a content with the role model", at)
		default:
			said = append(said, r.readPart(at, part))
		}
	}
	if len(r.step) > 0 {
		r.Reject("%s: Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn.", contentAt)
	}
	for i, c := range said {
		if i == 0 {
			r.Add(c.Message(scripted.RoleUser))
		} else {
			r.Extend(c.Message(scripted.RoleUser))
		}
		r.Push(c.Segment("user"))
	}
	if len(said) == len(parts) {
		r.unsigned = UnsignedCalls{} // signatures are required only since the user last spoke
	}
}

func (r *reader) readResult(at string, result gjson.Result) {
	r.checkFields(at+".function_response", result, r.withID("name response parts scheduling willContinue"))
	id, name := result.Get("id").Str, result.Get("name").Str
	i := slices.IndexFunc(r.step, func(c scripted.Call) bool { return c.ID == id && c.Name == name })
	if i < 0 { // then it answers the first call of that name, unless their ids differ
		i = slices.IndexFunc(r.step, func(c scripted.Call) bool {
			return c.Name == name && (id == "" || strings.HasPrefix(c.ID, "contents["))
		})
	}
	if i < 0 {
		r.Reject("%s: no tool call awaits a result with the name %q and the id %q. Please ensure that function response turn comes immediately after a function call turn.", at, name, id)
		return
	}
	callID := r.step[i].ID
	r.step = slices.Delete(r.step, i, i+1)

	response := result.Get("response")
	if !response.IsObject() {
		r.Reject("Invalid value at '%s.function_response.response': expected an object", at)
	}
	c := provider.TextContent(responseText(response))
	for j, part := range result.Get("parts").Array() {
		if generation := provider.Version(r.Model, "gemini-"); generation > 0 && generation < 300 {
			r.Reject("%s: Multimodal function responses are not supported for this model.", at)
		}
		media := r.readPart(fmt.Sprintf("%s.function_response.parts[%d]", at, j), part)
		c.Images, c.Key = append(c.Images, media.Images...), c.Key.Then(media.Key)
	}
	r.Push(r.Result(at, callID, c, response.Get("error").Exists()))
}

// responseText returns the string that is a response's only member, or else the response's JSON.
func responseText(response gjson.Result) string {
	if values := response.Get("@values").Array(); len(values) == 1 && values[0].Type == gjson.String {
		return values[0].Str
	}
	return provider.Compact(response)
}

// readPart reads a part that is neither a call nor a result.
func (r *reader) readPart(at string, part gjson.Result) provider.Content {
	if text := part.Get("text"); text.Exists() {
		return provider.TextContent(text.Str)
	}
	if !part.IsObject() || provider.Compact(part) == "{}" {
		r.Reject("* GenerateContentRequest.%s.data: required oneof field 'data' must have one initialized field", at)
	}
	c := provider.Content{Key: provider.Hash(provider.Fingerprint(part))}
	for _, media := range []gjson.Result{field(part, "inlineData"), field(part, "fileData")} {
		if strings.HasPrefix(field(media, "mimeType").Str, "image/") {
			c.Images = append(c.Images, provider.Picture(media.Get("data").Str))
		}
	}
	return c
}

// numbersCalls reports whether a Gemini model gives its calls ids. The earlier ones do not.
func (r *reader) numbersCalls() bool {
	generation := provider.Version(r.Model, "gemini-")
	return generation == 0 || generation >= 305
}
