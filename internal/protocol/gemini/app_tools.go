package gemini

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/protocol"
)

// ReadTools reads the JSON of [protocol.AppRequest.Tools]. One entry of that list
// may hold many functions, and hosted tools beside them.
func ReadTools(list string) (*protocol.AppTools, error) {
	entries, err := protocol.ToolList(list)
	if err != nil {
		return nil, err
	}
	tools := new(protocol.AppTools)
	var edit protocol.Editor
	for _, entry := range entries {
		for _, declaration := range functionDeclarations.in(entry).Array() {
			d := catalog.Definition{Name: declaration.Get("name").Str, Description: declaration.Get("description").Str, Schema: schemaOf(declaration)}
			if err := tools.AddFunction(d, declaration.Raw); err != nil {
				return nil, err
			}
		}
		if rest := edit.Delete(entry.Raw, functionDeclarations[:]...); hasValue(gjson.Parse(rest)) {
			tools.AddOther("", rest)
		}
	}
	return tools, edit.Err()
}

func hasValue(object gjson.Result) bool {
	for _, v := range object.ForEach {
		if v.Type != gjson.Null {
			return true
		}
	}
	return false
}

// schemaOf returns a function's parameters as JSON Schema.
func schemaOf(declaration gjson.Result) string {
	if schema := jsonSchema.in(declaration); schema.IsObject() {
		return schema.Raw
	}
	if subset := declaration.Get("parameters"); subset.IsObject() {
		return fromSubset(subset.Raw)
	}
	return `{"type":"object"}`
}

// The older "parameters" field is a protocol buffer. In JSON its types are capitals
// or numbers, and its counts may be strings.
var (
	subsetType    = lazy.Regexp(`"type"\s*:\s*("[A-Z]+"|[1-7]\b)`)
	subsetCount   = lazy.Regexp(`("(?:min|max)(?:Items|Length|Properties)"\s*:\s*)"(\d+)"`)
	typesByNumber = map[string]string{"1": "string", "2": "number", "3": "integer", "4": "boolean", "5": "array", "6": "object", "7": "null"}
)

// fromSubset respells such a schema, so that it can be read as any other is. The
// request still goes out with the app's own bytes.
func fromSubset(subset string) string {
	schema := subsetType().ReplaceAllStringFunc(subset, func(member string) string {
		if name, numbered := typesByNumber[member[len(member)-1:]]; numbered {
			return `"type":"` + name + `"`
		}
		return strings.ToLower(member)
	})
	return subsetCount().ReplaceAllString(schema, "$1$2")
}
