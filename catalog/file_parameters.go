package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// parameterKeys are the keys under which a tool has its parameters.
var parameterKeys = []string{
	"inputschema",          // MCP, Anthropic and Bedrock
	"parameters",           // OpenAI and Gemini
	"parametersjsonschema", // Gemini
	"paramsjsonschema",     // OpenAI's Agents SDK
	"parameterdefinitions", // Cohere
	"argsschema",           // LangChain
	"arguments",            // Docker's MCP catalog
}

// harmlessKeys are the keys whose objects are known to hold no parameters.
var harmlessKeys = []string{
	"annotations", "meta", "metadata", "icons", "execution", "securityschemes", "cachecontrol", "inputexamples",
	"shownschema", "outputschema", "response", "responses", "responsejsonschema", "returns",
}

// soundsLikeParameters matches the keys that other formats might use for parameters.
var soundsLikeParameters = lazy.Regexp(`param|^arg|args$|input|schema|^prop|fields|signature`)

func (f field) isParameters() bool { return slices.Contains(parameterKeys, f.key) }

func (o fields) hasParameters() bool { return slices.ContainsFunc(o, field.isParameters) }

// parameters returns a tool's parameters as a JSON Schema, or "" if it has none.
// A tool that seems to have some in a form that we do not know is an error,
// because a model could only call it wrongly.
func (o fields) parameters() (string, error) {
	var schema string
	for _, key := range parameterKeys {
		value := unwrapSchema(o.get(key))
		if !value.Exists() {
			continue
		}
		read, known := schemaFrom(value, key == "arguments")
		if !known {
			return "", o[slices.IndexFunc(o, func(f field) bool { return f.key == key })].unknownForm()
		}
		if schema = read; !isEmpty(value) {
			return schema, nil
		}
	}
	if i := slices.IndexFunc(o, field.mayHoldParameters); i >= 0 {
		return "", o[i].unknownForm()
	}
	return schema, nil
}

func (f field) unknownForm() error {
	return fmt.Errorf(`the parameters in %q are in a form that is not known; give a JSON Schema in "inputSchema"`, plain.Cut(f.written, 60))
}

func (f field) mayHoldParameters() bool {
	if f.isParameters() || slices.Contains(harmlessKeys, f.key) || isEmpty(f.value) {
		return false
	}
	holdsObjects := f.value.IsObject() || f.value.IsArray() && f.value.Get("0").IsObject()
	holdsText := f.value.IsArray() || f.value.Type == gjson.String
	return holdsObjects || holdsText && soundsLikeParameters().MatchString(f.key)
}

func isEmpty(value gjson.Result) bool {
	if value.Type != gjson.JSON {
		return value.String() == ""
	}
	return strings.TrimSpace(value.Raw[1:len(value.Raw)-1]) == ""
}

// unwrapSchema opens the object that Bedrock or the AI SDK puts a schema in,
// and a schema that was saved as a string.
func unwrapSchema(value gjson.Result) gjson.Result {
	if o := fieldsOf(value); len(o) == 1 && (o[0].key == "json" || o[0].key == "jsonschema") {
		value = o[0].value
	}
	if value.Type == gjson.String && gjson.Valid(value.Str) {
		return gjson.Parse(strings.TrimSpace(value.Str))
	}
	return value
}

// schemaFrom reads a JSON Schema, a map from names to schemas, or a list of named parameters.
func schemaFrom(value gjson.Result, requiredByDefault bool) (schema string, known bool) {
	switch {
	case value.IsArray():
		return schemaFromList(value, requiredByDefault)
	case !value.IsObject():
		return "", isEmpty(value) || value.Type == gjson.True
	case isSchema(value):
		return value.Raw, true
	}
	for _, property := range value.ForEach {
		if property.Type != gjson.String && isEmpty(property.Get("[type,description,enum,$ref,anyOf,oneOf]")) {
			return "", false
		}
	}
	return `{"type":"object","properties":` + value.Raw + `}`, !value.Get("type").Exists() || value.Get("type").IsObject()
}

// isSchema tells a JSON Schema from an object whose keys are the names of parameters.
func isSchema(object gjson.Result) bool {
	typed, strays, strayObjects := false, false, false
	for key, value := range object.ForEach {
		switch key.Str {
		case "properties", "patternProperties", "$ref", "allOf", "anyOf", "oneOf":
			return true
		case "additionalProperties", "unevaluatedProperties", "propertyNames", "$defs", "definitions",
			"dependencies", "dependentRequired", "dependentSchemas", "not", "if", "then", "else":
		case "default", "examples", "const", "enum": // These are also likely names for a parameter.
			strays = true
		case "type", "title", "description", "required", "$schema":
			typed = typed || key.Str == "type" && !value.IsObject()
			strayObjects = strayObjects || value.IsObject()
		default:
			if !strings.HasPrefix(key.Str, "x-") {
				strays = true
				strayObjects = strayObjects || value.Type == gjson.JSON && !isEmpty(value)
			}
		}
	}
	return !strayObjects && (typed || !strays)
}

// schemaFromList reads parameters such as [{"name": "branch", "type": "string", "desc": "..."}].
func schemaFromList(list gjson.Result, requiredByDefault bool) (schema string, known bool) {
	var properties []string
	required := []string{}
	for _, item := range list.ForEach {
		name, needed := "", requiredByDefault
		var keywords []string
		for _, f := range fieldsOf(item) {
			switch {
			case f.key == "name":
				name = f.value.Str
			case f.key == "optional":
				needed = !f.value.Bool()
			case f.key == "required" && !f.value.IsArray():
				needed = f.value.Bool()
			case f.key == "desc":
				keywords = append(keywords, `"description":`+f.value.Raw)
			case f.key == "schema":
				keywords = append(keywords, `"allOf":[`+f.value.Raw+`]`)
			case f.key == "type" && f.value.Str == "" && !f.value.IsArray():
				// Docker leaves the type empty if there are several.
			default:
				keywords = append(keywords, plain.JSON(f.written)+":"+f.value.Raw)
			}
		}
		if name == "" {
			return "", false
		}
		if needed {
			required = append(required, name)
		}
		properties = append(properties, plain.JSON(name)+":{"+strings.Join(keywords, ",")+"}")
	}
	return `{"type":"object","properties":{` + strings.Join(properties, ",") + `},"required":` + plain.JSON(required) + `}`, true
}
