package catalog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/catalog/internal/mcptool"
	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// A field is one member of an object in a tools file.
type field struct {
	// written is the key as the file has it. key is the same in lower case and
	// without '_' or '-', because each SDK spells the same keys in its own way.
	written, key string
	value        gjson.Result
}

// fields are the members of an object that are not null, in the file's order.
type fields []field

var separators = strings.NewReplacer("_", "", "-", "")

func fieldsOf(object gjson.Result) fields {
	if !object.IsObject() {
		return nil
	}
	all := make(fields, 0, 6)
	for key, value := range object.ForEach {
		// Null annotations are kept, since they show that a tool comes from MCP.
		if value.Type != gjson.Null || key.Str == "annotations" {
			all = append(all, field{key.Str, separators.Replace(strings.ToLower(key.Str)), value})
		}
	}
	return all
}

// get returns the last value that has this key, as encoding/json would.
func (o fields) get(key string) (value gjson.Result) {
	for _, f := range o {
		if f.key == key {
			value = f.value
		}
	}
	return value
}

// decode stores the field's value in target, or names its wrong type.
func (f field) decode(target any) error {
	err := json.Unmarshal([]byte(f.value.Raw), target)
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%q cannot be a JSON %s", f.written, e.Value)
	}
	return err
}

// soundsLikeApproval matches a misspelt mark, or another library's, such as requires_confirmation.
var soundsLikeApproval = lazy.Regexp(`^(needs?|requires?|ask)?(user|human)?(ap+roval|confirm(ation)?)(required|needed)?$`)

// approvalMark returns what an object says about approval, or nil. It knows the
// spellings of other libraries, so that no guard is passed over.
func (o fields) approvalMark() (mark *bool, _ error) {
	for _, f := range o {
		switch f.key {
		case "needsapproval", "requireapproval", "requiresapproval":
			var needed bool
			if err := f.decode(&needed); err != nil {
				return nil, err
			}
			if mark == nil || needed {
				mark = &needed
			}
		default:
			if f.value.Type == gjson.True && soundsLikeApproval().MatchString(f.key) {
				mark = new(true)
			}
		}
	}
	return mark, nil
}

// unwrap opens the object that Chat Completions or Bedrock puts a definition in.
func unwrap(item fields, in scope) (fields, scope) {
	for i, f := range item {
		if (f.key == "function" || f.key == "toolspec") && f.value.IsObject() && item.get("name").Str == "" {
			in.declared = true
			return slices.Concat(item[:i], item[i+1:], fieldsOf(f.value)), in
		}
	}
	return item, in
}

// decodeTool reads one tool. With an error, it still returns the tool's name.
func decodeTool(item fields, in scope) (Tool, error) {
	if item == nil {
		return Tool{}, errors.New("a tool must be a JSON object")
	}
	listed := mcptool.Read(item.asMCP())
	tool := Tool{Name: listed.Name, Description: listed.Description, ReadOnly: listed.ReadOnly, MCP: json.RawMessage(listed.Details)}
	if err := item.decodeAdditions(&tool); err != nil {
		return tool, err
	}
	kind := item.get("type").Str
	if kind != "" && kind != "function" && !item.hasParameters() {
		return tool, fmt.Errorf("a tool of type %q is not a function with JSON parameters", plain.Cut(kind, 60))
	}
	if tool.Name == "" {
		return tool, errors.New("no name")
	}
	if item.get("disabled").Type == gjson.True || item.get("enabled").Type == gjson.False {
		return tool, errors.New("the file switches it off")
	}
	if listed.AppOnly {
		return tool, errors.New("it is for an app's page, and not for a model")
	}
	schema, err := item.parameters()
	if err != nil {
		return tool, err
	}
	tool.Schema = json.RawMessage(schema)
	tool.NeedsApproval, err = item.needsApproval(listed, in)
	return tool, err
}

// mcpKeys gives MCP's spelling of the keys that its decoder reads. The input
// schema is not among them, because files have it in many forms.
var mcpKeys = map[string]string{
	"name": "name", "title": "title", "description": "description", "annotations": "annotations",
	"outputschema": "outputSchema", "icons": "icons", "meta": "_meta",
	"readonlyhint": "readOnlyHint", "destructivehint": "destructiveHint",
	"idempotenthint": "idempotentHint", "openworldhint": "openWorldHint",
}

// asMCP restates a tool as an MCP server would list it.
func (o fields) asMCP() gjson.Result {
	var members []string
	for _, f := range o {
		key, known := mcpKeys[f.key]
		if !known {
			continue
		}
		raw := f.value.Raw
		if f.key == "annotations" && f.value.IsObject() {
			raw = respell(f.value)
		}
		members = append(members, `"`+key+`":`+raw)
	}
	return gjson.Parse("{" + strings.Join(members, ",") + "}")
}

// respell gives the hints in an object of annotations MCP's spelling.
func respell(annotations gjson.Result) string {
	var members []string
	for _, f := range fieldsOf(annotations) {
		members = append(members, plain.JSON(cmp.Or(mcpKeys[f.key], f.written))+":"+f.value.Raw)
	}
	return "{" + strings.Join(members, ",") + "}"
}

// decodeAdditions reads the keys that our format adds to MCP's, and checks the
// types of those that a tool cannot do without.
func (o fields) decodeAdditions(tool *Tool) error {
	for _, f := range o {
		var err error
		switch f.key {
		case "name", "source", "description":
			if f.value.Type != gjson.String {
				err = f.decode(new(string))
			}
		case "tags":
			err = f.decode(&tool.Tags)
		case "aliases":
			err = f.decode(&tool.Aliases)
		case "examples":
			err = f.decode(&tool.Examples)
		case "needs":
			err = f.decode(&tool.Needs)
		case "returns":
			_ = f.decode(&tool.Returns) // Other formats use this key for a description or a schema.
		case "strict":
			err = f.decode(&tool.Strict)
		case "shownschema":
			tool.ShownSchema = json.RawMessage(f.value.Raw)
		case "calltimeout":
			tool.Timeout, err = time.ParseDuration(f.value.String())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// needsApproval applies the marks in the file, and then MCP's rule to whatever
// may have come from an MCP server.
func (o fields) needsApproval(listed mcptool.Tool, in scope) (bool, error) {
	mark, err := o.approvalMark()
	annotations := o.get("annotations")
	switch {
	case err != nil:
		return true, err
	case in.needsApproval != nil && *in.needsApproval:
		return true, nil
	case mark != nil:
		return *mark, nil
	case in.needsApproval != nil:
		// A waiver for a whole group does not reach a tool that calls itself destructive.
		return listed.NeedsApproval && fieldsOf(annotations).get("destructivehint").Bool(), nil
	case !annotations.Exists() && (in.declared || o.isDeclaration(in)):
		return false, nil
	}
	return listed.NeedsApproval, nil
}

// isDeclaration reports whether a tool has a key of our own format or of a provider's API.
// Anthropic's input_schema is a sign only in a saved request, since MCP's Python SDK writes it too.
func (o fields) isDeclaration(in scope) bool {
	return slices.ContainsFunc(o, func(f field) bool {
		return f.key == "source" || f.key == "type" && (f.value.Str == "function" || f.value.Str == "custom") ||
			f.key == "parameters" || f.key == "parametersjsonschema" || f.written == "input_schema" && in.request
	})
}
