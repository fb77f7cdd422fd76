package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// typeNames maps the type names that authors use to JSON's. "" is any type.
var typeNames = map[string]string{
	"string": "string", "str": "string", "text": "string",
	"integer": "integer", "int": "integer", "long": "integer",
	"number": "number", "float": "number", "double": "number",
	"boolean": "boolean", "bool": "boolean",
	"array": "array", "list": "array", "tuple": "array",
	"object": "object", "dict": "object", "map": "object",
	"null": "null", "any": "", "unknown": "", "": "",
}

// modernize restates the keywords of older drafts and common slips, and adds
// those that providers insist on.
func modernize(o object, root bool) (object, error) {
	if inner := o.get("properties"); root && inner.Get("type").Str == "object" && inner.Get("properties").IsObject() {
		o = members(inner) // a whole schema, given as the list of properties
	}
	types, err := typeList(o.get("type"))
	switch {
	case err != nil:
		return nil, err
	case root && len(types) > 0 && !slices.Contains(types, "object"):
		return nil, fmt.Errorf("the root must be an object, not %s", types[0])
	case root:
		o = o.with("type", `"object"`)
		if o.get("properties").Type == gjson.Null {
			o = o.with("properties", "{}")
		}
	case len(types) == 0:
		o = o.without("type")
	case len(types) > 1:
		o = o.with("type", plain.JSON(types))
	case o.get("type").Str != types[0]:
		o = o.with("type", `"`+types[0]+`"`)
	}
	if items := o.get("items"); items.IsArray() {
		rest := cmp.Or(o.get("additionalItems").Raw, "{}")
		o = o.with("prefixItems", items.Raw).with("items", rest).without("additionalItems")
	} else if items.Type == gjson.Null && slices.Contains(types, "array") {
		o = o.with("items", "{}")
	}
	for _, pair := range [...][2]string{{"exclusiveMinimum", "minimum"}, {"exclusiveMaximum", "maximum"}} {
		if flag, bound := o.get(pair[0]), o.get(pair[1]); flag.Type == gjson.True && bound.Exists() {
			o = o.with(pair[0], bound.Raw).without(pair[1])
		} else if flag.IsBool() {
			o = o.without(pair[0])
		}
	}
	if len(types) == 1 && (types[0] == "integer" || types[0] == "number") {
		o = unquoteEnum(o)
	}
	return gatherRequired(o)
}

// unquoteEnum takes the quotes off the choices of a number, which Gemini asks for. No value could match them.
func unquoteEnum(o object) object {
	enum := o.get("enum")
	if !enum.IsArray() || !strings.Contains(enum.Raw, `"`) {
		return o
	}
	var choices []string
	for _, choice := range enum.Array() {
		if unquoted := number(choice); unquoted.Type == gjson.Number {
			choice = unquoted
		}
		choices = append(choices, choice.Raw)
	}
	return o.with("enum", "["+strings.Join(choices, ",")+"]")
}

func typeList(v gjson.Result) ([]string, error) {
	var types []string
	for _, t := range v.Array() {
		name, ok := typeNames[strings.ToLower(t.String())]
		switch {
		case !ok:
			return nil, fmt.Errorf("unknown type %s", plain.Short(t.Raw, 40))
		case t.Type == gjson.Null:
			name = "null"
		case name == "":
			return nil, nil
		}
		if !slices.Contains(types, name) {
			types = append(types, name)
		}
	}
	return types, nil
}

// gatherRequired lists each required name once, with the properties that say "required": true.
func gatherRequired(o object) (object, error) {
	var names []string
	given := o.get("required")
	if !given.IsBool() {
		for _, name := range given.Array() {
			if name.Type != gjson.String {
				return nil, errors.New("required must list names")
			}
			names = append(names, name.Str)
		}
	}
	listed := len(names)
	if properties := o.get("properties"); strings.Contains(properties.Raw, `"required"`) {
		for name, property := range properties.ForEach {
			if property.Get("required").Type == gjson.True {
				names = append(names, name.Str)
			}
		}
	}
	switch unique := distinct(names); {
	case len(unique) == 0:
		return o.without("required"), nil
	case len(unique) == listed && len(names) == listed && given.IsArray():
		return o, nil
	default:
		return o.with("required", plain.JSON(unique)), nil
	}
}

// distinct returns the first of each value, in order.
func distinct(values []string) []string {
	if len(values) < 2 {
		return values
	}
	seen := make(map[string]bool, len(values))
	return slices.DeleteFunc(slices.Clone(values), func(v string) bool {
		was := seen[v]
		seen[v] = true
		return was
	})
}
