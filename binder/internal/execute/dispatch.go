package execute

import (
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
	"github.com/toolcrib/toolcrib/internal/schema"
)

// maxFlatKeys bounds the work of rebuilding flattened arguments.
const maxFlatKeys = 256

// unwrapDispatch returns the name and arguments that a call to call_tool stands
// for. The arguments may be an object, an object in a string, or flattened
// into keys such as "arguments.url". Anything else is not ok.
func unwrapDispatch(outer string) (name, arguments string, ok bool) {
	root, err := plain.ParseObject(outer)
	if err != nil {
		return "", "", false
	}
	arguments = "{}"
	type flatArgument struct{ path, value string }
	var flat []flatArgument
	seen := map[string]bool{}
	for key, value := range root.ForEach {
		path, flattened := strings.CutPrefix(key.Str, "arguments.")
		switch {
		case seen[key.Str]:
			return "", "", false
		case key.Str == "name":
			name = value.Str
		case key.Str == "arguments" && value.Type == gjson.String:
			arguments = portable.Arguments(value.Str)
		case key.Str == "arguments":
			arguments = portable.Arguments(value.Raw)
		case flattened && len(flat) < maxFlatKeys:
			flat = append(flat, flatArgument{path, value.Raw})
		default:
			// To drop a stray argument could change what the call does.
			return "", "", false
		}
		seen[key.Str] = true
	}
	if _, err := plain.ParseObject(arguments); err != nil || name == "" {
		return "", "", false
	}
	for _, argument := range flat {
		if arguments, ok = unflatten(arguments, argument.path, argument.value); !ok {
			return "", "", false
		}
	}
	return name, arguments, true
}

// unflatten sets a dotted path in object. Every step is an object's key, and nothing is overwritten.
func unflatten(object, dotted, raw string) (string, bool) {
	steps := strings.SplitN(dotted, ".", schema.MaxDepth+1)
	if len(steps) > schema.MaxDepth {
		return "", false
	}
	at := gjson.Parse(object)
	for i, step := range steps {
		if step == "" || at.Exists() && !at.IsObject() {
			return "", false
		}
		at = at.Get(gjson.Escape(step))
		// The colon makes sjson take a number for a key, and not for an index.
		steps[i] = ":" + gjson.Escape(step)
	}
	object, err := sjson.SetRaw(object, strings.Join(steps, "."), raw)
	return object, err == nil && !at.Exists()
}
