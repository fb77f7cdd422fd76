package gemini

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/scripted"
)

const maxFunctions = 512

var functionName = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}$`)

func (r *reader) readTools(tools []gjson.Result) {
	var block provider.ToolBlock
	seen := map[string]bool{}
	for i, tool := range tools {
		declarations := field(tool, "functionDeclarations")
		if !declarations.Exists() {
			block.Add(provider.Fingerprint(tool), provider.Compact(tool))
		}
		for j, declaration := range declarations.Array() {
			at := fmt.Sprintf("tools[%d].function_declarations[%d]", i, j)
			t := r.readDeclaration(at, declaration)
			r.Unique(at, seen, t.Name)
			r.Offer(t)
			block.Add(provider.Fingerprint(declaration), provider.Billed(t))
		}
	}
	if len(seen) > maxFunctions {
		r.Reject("* GenerateContentRequest.tools: At most %d function declarations can be specified.", maxFunctions)
	}
	r.Push(block.Segment("tools"))
}

// checkHostedTools applies the rule for hosted tools beside functions, which comes from users' reports.
func (r *reader) checkHostedTools(body gjson.Result) {
	shown := field(field(body, "toolConfig"), "includeServerSideToolInvocations")
	hosted := false
	for _, tool := range body.Get("tools").Array() {
		for kind, value := range tool.ForEach {
			hosted = hosted || value.IsObject() && !sameField(kind.Str, "computerUse")
		}
	}
	switch {
	case r.OnCloud && shown.Exists():
		r.Reject(`Invalid JSON payload received. Unknown name "includeServerSideToolInvocations" at 'tool_config': Cannot find field.`)
	case !r.OnCloud && hosted && len(r.Definitions) > 0 && !shown.Bool():
		r.Reject("Please enable tool_config.include_server_side_tool_invocations to use Built-in tools with Function calling.")
	}
}

func (r *reader) readDeclaration(at string, declaration gjson.Result) scripted.Tool {
	r.checkFields(at, declaration, "name description parameters parametersJsonSchema response responseJsonSchema behavior")
	t := scripted.Tool{Name: declaration.Get("name").Str, Description: declaration.Get("description").Str}
	if !functionName.MatchString(t.Name) {
		r.Reject("* GenerateContentRequest.%s.name: Invalid function name. %q does not match '%s'", at, t.Name, functionName)
	}
	schema, subset := field(declaration, "parametersJsonSchema"), declaration.Get("parameters")
	switch {
	case schema.IsObject() && subset.IsObject():
		r.Reject("* GenerateContentRequest.%s: parameters and parameters_json_schema must not both be set", at)
	case schema.IsObject() && schema.Get("type").Str != "object":
		r.Reject("* GenerateContentRequest.%s.parameters_json_schema: the schema of %q must have type 'object'", at, t.Name)
	case subset.IsObject():
		schema = subset
		r.checkSubset(at+".parameters", subset)
	}
	if schema.IsObject() {
		t.Schema = json.RawMessage(provider.Compact(schema))
		r.CheckEnums(at, schema)
	}
	r.Definitions = append(r.Definitions, provider.PlacedTool{Tool: t, At: at})
	return t
}

// checkSubset rejects the keywords of JSON Schema that the older "parameters" field does not know.
func (r *reader) checkSubset(at string, schema gjson.Result) {
	known := "type format title description nullable enum default example pattern minimum maximum minLength maxLength " +
		"items minItems maxItems properties required minProperties maxProperties propertyOrdering anyOf"
	if r.OnCloud {
		known += " additionalProperties ref defs"
	}
	provider.EachSchema(schema, func(inner gjson.Result) { r.checkFields(at, inner, known) })
}

// readCallingConfig applies the mode. Clients built on protocol buffers send it as a number.
func (r *reader) readCallingConfig(config gjson.Result) {
	var allowed []string
	for _, name := range field(config, "allowedFunctionNames").Array() {
		r.CheckChosen(name.Str)
		allowed = append(allowed, name.Str)
	}
	mode := strings.ToUpper(config.Get("mode").String())
	narrows := slices.Contains([]string{"ANY", "2", "VALIDATED", "4"}, mode)
	switch {
	case len(allowed) > 0 && !narrows:
		r.Reject("Please set allowed_function_names only when function calling mode is ANY or VALIDATED.")
	case narrows && len(r.Definitions) == 0:
		r.Reject("Function calling config is set without function_declarations.")
	case len(allowed) > 0, mode == "NONE", mode == "3":
		r.AllowOnly(allowed)
	}
}

// field returns a member of an object, which Google's servers take in camel case or snake case.
func field(object gjson.Result, camelName string) gjson.Result {
	for key, value := range object.ForEach {
		if sameField(key.Str, camelName) {
			return value
		}
	}
	return gjson.Result{}
}

func sameField(key, camelName string) bool {
	return key == camelName || strings.Contains(key, "_") && strings.EqualFold(strings.ReplaceAll(key, "_", ""), camelName)
}

// checkFields rejects an object that has a member whose name is not among the words of known.
func (r *reader) checkFields(at string, object gjson.Result, known string) {
	names := strings.Fields(known)
	for key := range object.ForEach {
		if !slices.ContainsFunc(names, func(name string) bool { return sameField(key.Str, name) }) {
			r.Reject("Invalid JSON payload received. Unknown name %q at '%s': Cannot find field.", key.Str, at)
		}
	}
}
