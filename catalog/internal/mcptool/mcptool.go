// Package mcptool reads one tool of an MCP tools/list result. Live servers and
// saved listings both go through it, so that a tool is guarded alike in both.
package mcptool

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"
)

// A Tool is what a listing says of one tool. Tools can be compared with ==.
type Tool struct {
	Name string
	// Description is the tool's title if it has no description.
	Description string
	// Schema is the input schema as it was written.
	Schema string
	// ReadOnly says that the tool declares that it changes nothing.
	ReadOnly bool
	// NeedsApproval is set unless the tool declares itself read-only or not
	// destructive. MCP takes a tool that says neither to be destructive.
	NeedsApproval bool
	// AppOnly says that the tool is for the page of an MCP app, and not for a model.
	AppOnly bool
	// Details is a JSON object for catalog.Tool.MCP, or empty if there are none.
	Details string
}

// Read decodes one item of a listing. It takes a member of the wrong type as
// absent, which for a hint is the guarded reading.
func Read(item gjson.Result) Tool {
	tool := Tool{NeedsApproval: true}
	var title string
	var details []string
	keep := func(key, value gjson.Result, wellFormed bool) {
		if wellFormed {
			details = append(details, key.Raw+":"+value.Raw)
		}
	}
	for key, value := range item.ForEach {
		switch key.Str {
		case "name":
			tool.Name = value.Str
		case "description":
			tool.Description = value.Str
		case "inputSchema":
			tool.Schema = value.Raw
		case "title":
			title = value.Str
			keep(key, value, title != "")
		case "annotations":
			tool.ReadOnly = value.Get("readOnlyHint").Type == gjson.True
			tool.NeedsApproval = !tool.ReadOnly && value.Get("destructiveHint").Raw != "false"
			keep(key, value, value.IsObject())
		case "_meta":
			tool.AppOnly = hiddenFromModel(value)
			keep(key, value, value.IsObject())
		case "outputSchema":
			keep(key, value, value.IsObject())
		case "icons":
			keep(key, value, value.IsArray())
		}
	}
	tool.Description = cmp.Or(tool.Description, title)
	if details != nil {
		tool.Details = string(pretty.UglyInPlace([]byte("{" + strings.Join(details, ",") + "}")))
	}
	return tool
}

// hiddenFromModel reads the mark of MCP Apps, and the older one of OpenAI's Apps SDK.
func hiddenFromModel(meta gjson.Result) bool {
	audience := meta.Get("ui.visibility")
	forModel := slices.ContainsFunc(audience.Array(), func(who gjson.Result) bool { return who.Str == "model" })
	return audience.Type != gjson.Null && !forModel || meta.Get("openai/visibility").Str == "private"
}
