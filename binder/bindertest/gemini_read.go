package bindertest

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// geminiReader reads a request to generateContent, on the Gemini API or on Google Cloud.
type geminiReader struct {
	*request
	// step holds the calls of the model's latest turn that still await their results.
	step []Call
}

func geminiPolicy(*request) cachePolicy { return automatic }

func readGemini(req *request) {
	r := &geminiReader{request: req}
	body := r.body
	if wrapped := field(body, "generateContentRequest"); r.counting && wrapped.Exists() {
		body = wrapped
	}
	r.checkFields("", body, "model contents systemInstruction tools toolConfig generationConfig safetySettings cachedContent "+
		"labels serviceTier store cacheControl continuationToken outputConfig modelArmorConfig")
	if field(body, "cachedContent").Str != "" {
		r.reject("CachedContent not found: this server stores none.")
	}
	if token := field(body, "continuationToken").Str; token != "" && !r.isSignature(token, continuationSubject) {
		r.reject("Invalid continuation token.")
	}

	// The system instruction comes first, so that it may stay cached when the tools change.
	for _, part := range field(body, "systemInstruction").Get("parts").Array() {
		c := textContent(part.Get("text").Str)
		r.add(c.message(RoleSystem))
		r.push(c.segment("system"))
	}
	r.readTools(body.Get("tools").Array())
	r.readCallingConfig(field(field(body, "toolConfig"), "functionCallingConfig"))
	r.readContents(body.Get("contents").Array())
}

func (r *geminiReader) readContents(contents []gjson.Result) {
	if len(contents) == 0 {
		r.reject("* GenerateContentRequest.contents: contents is not specified")
	}
	for i, content := range contents {
		at := fmt.Sprintf("contents[%d]", i)
		r.checkFields(at, content, "role parts")
		parts := content.Get("parts").Array()
		if len(parts) == 0 {
			r.reject("* GenerateContentRequest.%s.parts: contents.parts must not be empty.", at)
		}
		switch role := content.Get("role").Str; role {
		case "model":
			r.readModelParts(at, parts)
		case "user", "function", "":
			r.readUserParts(at, parts)
		default:
			r.reject("%s: invalid role %q. Please use a valid role: user, model.", at, role)
		}
	}
	r.settled("the end of contents")
	r.checkSigned()
}

// noteUnsigned records that the first call of a model's turn has no signature.
func (r *request) noteUnsigned(at, name string) {
	r.unsigned = cmp.Or(r.unsigned, fmt.Sprintf("%q at %s", name, at))
}

// checkSigned rejects a request to Gemini that lacks a signature since the user last spoke.
func (r *request) checkSigned() {
	if r.unsigned != "" && r.signsCalls() {
		r.reject("Function call is missing a thought_signature in functionCall parts. Additional data, function call %s.", r.unsigned)
	}
}

// readModelParts reads a model's content. Adjacent ones are one turn, since clients that stream
// keep each chunk as a content of its own.
func (r *geminiReader) readModelParts(contentAt string, parts []gjson.Result) {
	for i, part := range parts {
		at := fmt.Sprintf("%s.parts[%d]", contentAt, i)
		call := field(part, "functionCall")
		signature := field(part, "thoughtSignature").Str
		if signature != "" && !isSkipSignature(signature) && !r.isSignature(signature, call.Get("name").Str) {
			r.reject("%s: Corrupted thought signature.", at)
		}
		switch {
		case call.Exists():
			r.readCall(at, call, signature != "")
		case field(part, "functionResponse").Exists():
			r.reject("%s: a function response must be in a content with the role user", at)
		case part.Get("thought").Bool():
			r.push(textContent(part.Get("text").Str).segment("thought"))
		default:
			c := r.readPart(at, part)
			r.add(c.message(RoleAssistant))
			r.push(c.segment("model"))
		}
	}
}

func (r *geminiReader) readCall(at string, call gjson.Result, signed bool) {
	r.checkFields(at+".function_call", call, r.withID("name args"))
	if len(r.messages) == 0 || r.messages[0].Role == RoleAssistant && len(r.messages) == 1 {
		r.reject("Please ensure that function call turn comes immediately after a user turn or after a function response turn.")
	}
	args := call.Get("args")
	if args.Type != gjson.Null && !args.IsObject() {
		r.reject("Invalid value at '%s.function_call.args': expected an object", at)
	}
	c := Call{ID: call.Get("id").Str, Name: call.Get("name").Str, Arguments: "{}"}
	if args.IsObject() {
		c.Arguments = compact(args)
	}
	if c.Name == "" {
		r.reject("* GenerateContentRequest.%s.function_call.name: Name cannot be empty.", at)
	}
	if c.ID == "" || r.called[c.ID] { // Gemini pairs calls and results within one turn, so it needs no id
		c.ID = at
	}
	if len(r.step) == 0 && !signed {
		r.noteUnsigned(at, c.Name)
	}
	r.push(r.call(at, c))
	r.step = append(r.step, c)
}

// withID adds the id to the fields of a call or result. Google Cloud refuses it for the models
// that write none.
func (r *geminiReader) withID(fields string) string {
	if r.onCloud && !r.numbersCalls() {
		return fields
	}
	return fields + " id"
}

func (r *geminiReader) readUserParts(contentAt string, parts []gjson.Result) {
	var said []content
	for i, part := range parts {
		at := fmt.Sprintf("%s.parts[%d]", contentAt, i)
		switch result := field(part, "functionResponse"); {
		case result.Exists():
			r.readResult(at, result)
		case field(part, "functionCall").Exists():
			r.reject("%s: a function call must be in a content with the role model", at)
		default:
			said = append(said, r.readPart(at, part))
		}
	}
	if len(r.step) > 0 {
		r.reject("%s: Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn.", contentAt)
	}
	for i, c := range said {
		if i == 0 {
			r.add(c.message(RoleUser))
		} else {
			r.extend(c.message(RoleUser))
		}
		r.push(c.segment("user"))
	}
	if len(said) == len(parts) {
		r.unsigned = "" // signatures are required only since the user last spoke
	}
}

func (r *geminiReader) readResult(at string, result gjson.Result) {
	r.checkFields(at+".function_response", result, r.withID("name response parts scheduling willContinue"))
	id, name := result.Get("id").Str, result.Get("name").Str
	i := slices.IndexFunc(r.step, func(c Call) bool { return c.ID == id && c.Name == name })
	if i < 0 { // then it answers the first call of that name, unless their ids differ
		i = slices.IndexFunc(r.step, func(c Call) bool { return c.Name == name && (id == "" || strings.HasPrefix(c.ID, "contents[")) })
	}
	if i < 0 {
		r.reject("%s: no tool call awaits a result with the name %q and the id %q. Please ensure that function response turn comes immediately after a function call turn.", at, name, id)
		return
	}
	callID := r.step[i].ID
	r.step = slices.Delete(r.step, i, i+1)

	response := result.Get("response")
	if !response.IsObject() {
		r.reject("Invalid value at '%s.function_response.response': expected an object", at)
	}
	c := textContent(responseText(response))
	for j, part := range result.Get("parts").Array() {
		if generation := version(r.model, "gemini-"); generation > 0 && generation < 300 {
			r.reject("%s: Multimodal function responses are not supported for this model.", at)
		}
		media := r.readPart(fmt.Sprintf("%s.function_response.parts[%d]", at, j), part)
		c.images, c.key = append(c.images, media.images...), c.key.then(media.key)
	}
	r.push(r.result(at, callID, c, response.Get("error").Exists()))
}

// responseText returns the string that is a response's only member, or else the response's JSON.
func responseText(response gjson.Result) string {
	if values := response.Get("@values").Array(); len(values) == 1 && values[0].Type == gjson.String {
		return values[0].Str
	}
	return compact(response)
}

// readPart reads a part that is neither a call nor a result.
func (r *geminiReader) readPart(at string, part gjson.Result) content {
	if text := part.Get("text"); text.Exists() {
		return textContent(text.Str)
	}
	if !part.IsObject() || compact(part) == "{}" {
		r.reject("* GenerateContentRequest.%s.data: required oneof field 'data' must have one initialized field", at)
	}
	c := content{key: hash(fingerprint(part))}
	for _, media := range []gjson.Result{field(part, "inlineData"), field(part, "fileData")} {
		if strings.HasPrefix(field(media, "mimeType").Str, "image/") {
			c.images = append(c.images, picture(media.Get("data").Str))
		}
	}
	return c
}

// numbersCalls reports whether a Gemini model gives its calls ids. The earlier ones do not.
func (r *request) numbersCalls() bool {
	generation := version(r.model, "gemini-")
	return generation == 0 || generation >= 305
}

// skipSignature stands in for the signature of a call that Gemini did not make.
const skipSignature = "skip_thought_signature_validator"

// isSkipSignature takes the placeholder as it is, and as an SDK encodes it for a field of bytes.
func isSkipSignature(signature string) bool {
	decoded, _ := decodeBase64(signature)
	return signature == skipSignature || string(decoded) == skipSignature
}

// continuationSubject is what a continuation token signs. No function can have this name.
const continuationSubject = "(continuation)"

// signature signs a call by its name, or text by an empty subject. Signatures of the Gemini API
// and of Google Cloud are not valid on the other. The first bytes show which alphabet is in use.
func (r *request) signature(subject string) string {
	return base64.StdEncoding.EncodeToString([]byte("\xfb\xff" + sign(subject, fmt.Sprint(r.onCloud))))
}

func (r *request) isSignature(signature, subject string) bool {
	decoded, err := decodeBase64(signature)
	return err == nil && base64.StdEncoding.EncodeToString(decoded) == r.signature(subject)
}
