package mcpsource

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
	"github.com/toolcrib/toolcrib/internal/secret"
)

// readResult turns the result of tools/call into parts for a model, and keeps its
// own form for MCP clients. Secrets are hidden in a failure; what a tool returns
// on purpose is left as it is.
func readResult(raw string, secrets secret.Set) catalog.Result {
	result := catalog.Result{IsError: gjson.Get(raw, "isError").Bool()}
	if result.IsError {
		raw = hideInJSON(raw, secrets)
	}
	content := gjson.Get(raw, "content")
	for _, block := range content.Array() {
		result.Parts = append(result.Parts, readBlock(block))
	}
	if structured := gjson.Get(raw, "structuredContent"); structured.Type != gjson.Null && !repeats(structured, content) {
		result.Parts = append(result.Parts, catalog.Text(structured.Get("@ugly").Raw))
	}
	encodedSecret := false // in base64, where hideInJSON cannot see it
	for i, part := range result.Parts {
		text := part.Text
		if result.IsError {
			text = secrets.Hide(text)
			encodedSecret = encodedSecret || text != part.Text
		}
		result.Parts[i].Text = plain.Valid(text)
	}
	if encodedSecret {
		return result
	}
	return result.WithMCP(json.RawMessage(raw))
}

// jsonScalar matches each string and number in valid JSON.
var jsonScalar = lazy.Regexp(`"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*`)

// hideInJSON hides secrets however they are escaped, and keeps the JSON valid.
func hideInJSON(raw string, secrets secret.Set) string {
	if !strings.Contains(raw, `\u`) && secrets.Hide(raw) == raw { // the set knows the other escapes
		return raw
	}
	return jsonScalar().ReplaceAllStringFunc(raw, func(scalar string) string {
		text := cmp.Or(gjson.Parse(scalar).Str, scalar)
		if hidden := secrets.Hide(text); hidden != text {
			return plain.JSON(hidden)
		}
		return scalar
	})
}

func readBlock(block gjson.Result) catalog.Part {
	if block.Type == gjson.String {
		return catalog.Text(block.Str)
	}
	switch kind := block.Get("type").Str; kind {
	case "text":
		return catalog.Text(block.Get("text").String())
	case "resource_link":
		return catalog.Text(fmt.Sprintf(textLink, block.Get("{uri,name,description,mimeType}").Raw))
	case "resource":
		resource := block.Get("resource")
		if text := resource.Get("text"); text.Exists() {
			return catalog.Text(fmt.Sprintf(textResource, resource.Get("uri").Str, text.Str))
		}
		part := readData(resource.Get("mimeType").Str, resource.Get("blob").Str)
		if !part.IsImage() {
			part.Text = fmt.Sprintf(textResource, resource.Get("uri").Str, part.Text)
		}
		return part
	default:
		return readData(cmp.Or(block.Get("mimeType").Str, kind), block.Get("data").Str)
	}
}

func readData(mediaType, encoded string) catalog.Part {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=\r\n"))
	if err == nil && len(data) > 0 {
		if actual, ok := portable.ImageType(data); ok {
			return catalog.Image(actual, data)
		}
		if portable.IsImageType(mediaType) {
			return catalog.Image(mediaType, data)
		}
		if strings.HasPrefix(mediaType, "text/") {
			return catalog.Text(string(data))
		}
	}
	return catalog.Text(fmt.Sprintf(textOmitted, plain.JSON(plain.Cut(mediaType, 100))))
}

// repeats reports whether structured says only what content says. Servers are
// asked to send both, and many SDKs wrap the copy in an object of one member.
func repeats(structured, content gjson.Result) bool {
	blocks := content.Array()
	if len(blocks) == 0 {
		return false
	}
	forms := []gjson.Result{structured}
	if members := structured.Map(); len(members) == 1 {
		for _, only := range members {
			forms = append(forms, only)
		}
	}
	// A copy is by custom the first block or the last; trying all would be quadratic.
	ends := slices.Compact([]string{blocks[0].Get("text").Str, blocks[len(blocks)-1].Get("text").Str})
	return slices.ContainsFunc(forms, func(form gjson.Result) bool {
		if form.Type == gjson.String {
			return slices.Contains(ends, form.Str)
		}
		return slices.ContainsFunc(ends, func(text string) bool { return sameJSON(text, form.Raw) }) ||
			form.IsArray() && sameJSON(form.Raw, content.Raw)
	})
}
