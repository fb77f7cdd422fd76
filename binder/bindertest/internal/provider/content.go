package provider

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/bindertest/internal/scripted"
)

// Content is a string or a list of parts, read in the same way on every wire.
type Content struct {
	Text   string
	Images []Picture
	Key    Digest
}

// ReadContent reads the parts of an OpenAI or Anthropic message.
func ReadContent(parts ...gjson.Result) Content {
	var c Content
	var texts, keys []string
	for _, part := range parts {
		if text, ok := TextOf(part); ok {
			texts, keys = append(texts, text), append(keys, "text", text)
			continue
		}
		if strings.Contains(part.Get("type").Str, "image") {
			c.Images = append(c.Images, pictureIn(part))
		}
		keys = append(keys, "part", Fingerprint(part))
	}
	c.Text, c.Key = joinText(texts), Hash(keys...)
	return c
}

// TextContent returns content that is only text.
func TextContent(text string) Content { return Content{Text: text, Key: Hash("text", text)} }

// TextOf returns the text of a string or a text part.
func TextOf(part gjson.Result) (string, bool) {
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

// Message returns c as a message of a prompt.
func (c Content) Message(role scripted.Role) scripted.Message {
	return scripted.Message{Role: role, Text: c.Text, Images: len(c.Images)}
}

// Segment returns c for the cache, under labels that tell one kind of content from another.
func (c Content) Segment(labels ...string) Segment {
	return Segment{Key: Hash(labels...).Then(c.Key), Text: c.Text, images: c.Images}
}

// goEscapes undoes the escapes that Go's JSON encoder may or may not apply.
var goEscapes = strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&", `\u2028`, "\u2028", `\u2029`, "\u2029")

// Compact returns v as the model reads it: the order of keys matters, and spacing does not.
func Compact(v gjson.Result) string {
	var b bytes.Buffer
	if json.Compact(&b, []byte(v.Raw)) != nil {
		return "" // v is absent
	}
	return goEscapes.Replace(b.String())
}

// Fingerprint identifies a block, whatever the order of its own fields and its cache markers.
func Fingerprint(block gjson.Result) string {
	var fields []string
	for key, value := range block.ForEach {
		if key.Str != "cache_control" && key.Str != "prompt_cache_breakpoint" {
			fields = append(fields, key.Raw+":"+Compact(value))
		}
	}
	slices.Sort(fields)
	return strings.Join(fields, ",")
}
