package openaiwire

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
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
		raw := f.last.Raw
		if f.last.Type == gjson.String {
			raw = plain.JSON(f.text.String())
		} else if f.last.IsArray() {
			raw = wire.Array(f.items)
		}
		members = append(members, plain.JSON(f.key)+":"+raw)
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (a *chatAssembly) take(event string) error {
	chunk, err := wire.Parse(event)
	if err != nil {
		return err
	}
	if err := reported(chunk.Get("error")); err != nil {
		return err
	}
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
	index, id, name := "", delta.Get("id").Str, delta.Get("function.name").Str
	if v := delta.Get("index"); v.Type == gjson.Number {
		index = v.Raw
	}
	call := a.continued(index, id, name)
	if call == nil {
		call = &streamedCall{index: index}
		a.calls = append(a.calls, call)
	}
	call.id, call.name = cmp.Or(call.id, id), cmp.Or(call.name, name)
	if arguments := delta.Get("function.arguments"); arguments.Type != gjson.Null {
		call.arguments.WriteString(wire.Text(arguments))
	}
	for key, v := range delta.ForEach {
		if !slices.Contains([]string{"index", "id", "type", "function"}, key.Str) {
			call.extra.take(key.Str, v)
		}
	}
}

// continued returns the call that a delta adds to, or nil if it starts one.
// Some servers give no index, and some give every call the same.
func (a *chatAssembly) continued(index, id, name string) *streamedCall {
	for _, call := range slices.Backward(a.calls) {
		if index != "" && call.index != index || index == "" && id != "" && call.id != id {
			continue
		}
		another := name != "" && call.name != "" && (name != call.name || id != call.id && id != "" || id == "" && gjson.Valid(call.arguments.String()))
		if another {
			return nil
		}
		return call
	}
	return nil
}

func (a *chatAssembly) message() string {
	var calls []string
	for _, c := range a.calls {
		calls = append(calls, c.extra.object(`"id":`+plain.JSON(c.id)+`,"type":"function","function":{"name":`+
			plain.JSON(c.name)+`,"arguments":`+plain.JSON(c.arguments.String())+`}`))
	}
	return a.fields.object(`"role":"assistant","tool_calls":` + wire.Array(calls))
}
