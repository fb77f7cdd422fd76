package provider

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// EachSchema calls visit with a JSON Schema and with every schema inside it. It does not mistake
// data, such as a default or a property that is named "enum", for a keyword.
func EachSchema(schema gjson.Result, visit func(gjson.Result)) {
	if !schema.IsObject() {
		return
	}
	visit(schema)
	for keyword, value := range schema.ForEach {
		switch keyword.Str {
		case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
			for _, inner := range value.ForEach {
				EachSchema(inner, visit)
			}
		case "items", "prefixItems", "additionalItems", "unevaluatedItems", "contains",
			"additionalProperties", "unevaluatedProperties", "propertyNames",
			"allOf", "anyOf", "oneOf", "not", "if", "then", "else":
			for _, inner := range value.Array() { // a lone schema comes back as a list of one
				EachSchema(inner, visit)
			}
		}
	}
}

var openAIModel = regexp.MustCompile(`(^|[/:])(gpt-\d|o\d)`)

// checkKeywords rejects what the model's maker refuses inside a function's schema.
func (r *Request) checkKeywords(at, name string, schema gjson.Result) {
	switch {
	case strings.Contains(strings.ToLower(r.Model), "gemini"):
		r.CheckEnums(at, schema)
	case openAIModel.MatchString(r.Model):
		r.checkPatterns(name, schema)
	}
}

// CheckEnums rejects the values of an enum that Gemini refuses.
func (r *Request) CheckEnums(at string, schema gjson.Result) {
	EachSchema(schema, func(inner gjson.Result) {
		for i, value := range inner.Get("enum").Array() {
			if value.Type != gjson.String {
				r.Reject("Invalid value at '%s.parameters.enum[%d]' (TYPE_STRING), %s", at, i, value.Raw)
			} else if value.Str == "" {
				r.Reject("* GenerateContentRequest.%s.parameters.enum[%d]: cannot be empty", at, i)
			}
		}
	})
}

// fancyRegexp finds lookaround or a Unicode class, unless a backslash has escaped its first character.
var fancyRegexp = regexp.MustCompile(`(^|[^\\])(\\\\)*(\(\?<?[=!]|\\[pP]\{)`)

func (r *Request) checkPatterns(name string, schema gjson.Result) {
	EachSchema(schema, func(inner gjson.Result) {
		patterns := []string{inner.Get("pattern").Str}
		for key := range inner.Get("patternProperties").ForEach {
			patterns = append(patterns, key.Str)
		}
		for _, pattern := range patterns {
			if fancyRegexp.MatchString(pattern) {
				r.RejectAs("invalid_function_parameters", "Invalid schema for function '%s': '%s' is not a 'regex'.", name, pattern)
			}
		}
	})
}
