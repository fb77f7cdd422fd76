package bindertest

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// content is a string or a list of parts, read in the same way on every wire.
type content struct {
	text   string
	images []picture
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
			c.images = append(c.images, pictureIn(part))
		}
		keys = append(keys, "part", fingerprint(part))
	}
	c.text, c.key = joinText(texts), hash(keys...)
	return c
}

func textContent(text string) content { return content{text: text, key: hash("text", text)} }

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
	return Message{Role: role, Text: c.text, Images: len(c.images)}
}

func (c content) segment(labels ...string) segment {
	return segment{key: hash(labels...).then(c.key), text: c.text, images: c.images}
}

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
