package openaiwire

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/names"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/wire"
)

// maxStreamedParts bounds the calls of a streamed message, and the fields of each.
const maxStreamedParts = 1024

// A chatAssembly builds from deltas the message that a request without streaming would get.
type chatAssembly struct {
	onText func(string)
	fields fields
	calls  []*streamedCall
	finish string
	usage  gjson.Result
}

type streamedCall struct {
	index, id, name string // index is JSON, and "" if absent
	arguments       strings.Builder
	extra           fields
}

// A callDelta is what one chunk says of a call.
type callDelta struct{ index, id, name, arguments string }

// fields gathers an object's members from deltas, known to us or not. Strings
// and lists grow, and any other value replaces the one before.
type fields []*field

type field struct {
	key   string
	last  gjson.Result
	text  strings.Builder
	items []string
}

func (fs *fields) take(key string, v gjson.Result) {
	i := slices.IndexFunc(*fs, func(f *field) bool { return f.key == key })
	if v.Type == gjson.Null || i < 0 && len(*fs) == maxStreamedParts {
		return
	}
	if i < 0 {
		i, *fs = len(*fs), append(*fs, &field{key: key})
	}
	f := (*fs)[i]
	f.last = v
	f.text.WriteString(v.Str)
	if v.IsArray() {
		for _, item := range v.Array() {
			f.items = append(f.items, item.Raw)
		}
	}
}

// object returns the JSON object that has the members lead and then fs.
func (fs fields) object(lead string) string {
	members := []string{lead}
	for _, f := range fs {
		members = append(members, plain.JSON(f.key)+":"+f.value())
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (f *field) value() string {
	switch text := f.text.String(); {
	case f.items != nil && text != "": // content that began as a list of parts, and went on as text
		return wire.Array(append(f.items, `{"type":"text","text":`+plain.JSON(text)+`}`))
	case f.items != nil:
		return wire.Array(f.items)
	case text != "":
		return plain.JSON(text)
	}
	return f.last.Raw
}

func (a *chatAssembly) take(chunk gjson.Result) error {
	if usage := chunk.Get("usage"); usage.IsObject() {
		a.usage = usage
	}
	choice := chunk.Get("choices.0")
	a.finish = cmp.Or(choice.Get("finish_reason").Str, a.finish)
	delta := choice.Get("delta")
	if !delta.IsObject() {
		return nil
	}
	for key, v := range delta.ForEach {
		switch key.Str {
		case "role":
		case "tool_calls":
			for _, call := range v.Array() {
				a.takeCall(call)
			}
		default:
			a.fields.take(key.Str, v)
		}
	}
	if text := contentText(delta.Get("content")); text != "" {
		a.onText(text)
	}
	if len(a.calls) > maxStreamedParts {
		return wire.Fail(binder.FaultMalformed, "the reply has too many calls")
	}
	return nil
}

func (a *chatAssembly) takeCall(delta gjson.Result) {
	if !delta.IsObject() || len(a.calls) > maxStreamedParts {
		return
	}
	d := callDelta{id: delta.Get("id").Str, name: delta.Get("function.name").Str}
	if v := delta.Get("index"); v.Type == gjson.Number {
		d.index = v.Raw
	}
	if v := delta.Get("function.arguments"); v.Type != gjson.Null {
		d.arguments = wire.Text(v)
	}
	call := a.continued(d)
	if call == nil {
		call = &streamedCall{index: d.index}
		a.calls = append(a.calls, call)
	}
	if call.id = cmp.Or(call.id, d.id); d.name != call.name {
		call.name += d.name
	}
	call.arguments.WriteString(d.arguments)
	for key, v := range delta.ForEach {
		if !slices.Contains([]string{"index", "id", "type", "function"}, key.Str) {
			call.extra.take(key.Str, v)
		}
	}
}

// continued returns the call that d adds to, or nil if it starts one. It
// matches by index and then by ID, since some servers give no index.
func (a *chatAssembly) continued(d callDelta) *streamedCall {
	for _, call := range slices.Backward(a.calls) {
		if d.index != "" && call.index != d.index || d.index == "" && d.id != "" && call.id != d.id {
			continue
		}
		if call.followedBy(d) {
			return nil
		}
		return call
	}
	return nil
}

// followedBy reports whether d starts another call in c's place. Some servers
// give every call the same index or ID, and some repeat the name in each delta.
func (c *streamedCall) followedBy(d callDelta) bool {
	arguments := c.arguments.String()
	switch {
	case d.name == "" || c.name == "":
		return false
	case d.id != "" && c.id != "" && d.id != c.id:
		return true
	case d.name != c.name: // unless it is the rest of the name
		return d.id != "" || c.id == "" || arguments != "" || len(c.name) > names.MaxLen
	case !strings.HasPrefix(d.arguments, "{") || !strings.HasSuffix(arguments, "}"):
		return false
	}
	// Whole arguments again under one ID are a repeat, and must not become a second call.
	return d.id == "" && json.Valid([]byte(arguments))
}

func (a *chatAssembly) message() string {
	var calls []string
	for _, c := range a.calls {
		calls = append(calls, c.extra.object(`"id":`+plain.JSON(c.id)+`,"type":"function","function":{"name":`+
			plain.JSON(c.name)+`,"arguments":`+plain.JSON(c.arguments.String())+`}`))
	}
	return a.fields.object(`"role":"assistant","tool_calls":` + wire.Array(calls))
}
