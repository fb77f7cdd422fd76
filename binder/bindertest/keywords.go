package bindertest

import "github.com/tidwall/gjson"

// eachSchema calls visit with a JSON Schema and with every schema inside it. It does not mistake
// data, such as a default or a property that is named "enum", for a keyword.
func eachSchema(schema gjson.Result, visit func(gjson.Result)) {
	if !schema.IsObject() {
		return
	}
	visit(schema)
	for keyword, value := range schema.ForEach {
		switch keyword.Str {
		case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
			for _, inner := range value.ForEach {
				eachSchema(inner, visit)
			}
		case "items", "prefixItems", "additionalItems", "unevaluatedItems", "contains",
			"additionalProperties", "unevaluatedProperties", "propertyNames",
			"allOf", "anyOf", "oneOf", "not", "if", "then", "else":
			for _, inner := range value.Array() { // a lone schema comes back as a list of one
				eachSchema(inner, visit)
			}
		}
	}
}
