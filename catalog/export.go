package catalog

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/tidwall/gjson"
)

// An exportedTool is a tool as an MCP server lists it, with our additions.
type exportedTool struct {
	Name          string          `json:"name"`
	Source        string          `json:"source,omitempty"`
	Description   string          `json:"description"`
	Tags          []string        `json:"tags,omitempty"`
	Aliases       []string        `json:"aliases,omitempty"`
	Examples      []string        `json:"examples,omitempty"`
	Needs         []string        `json:"needs,omitempty"`
	Returns       []string        `json:"returns,omitempty"`
	NeedsApproval *bool           `json:"needsApproval,omitempty"`
	Strict        bool            `json:"strict,omitempty"`
	CallTimeout   string          `json:"callTimeout,omitempty"`
	InputSchema   json.RawMessage `json:"inputSchema,omitempty"`
	ShownSchema   json.RawMessage `json:"shownSchema,omitempty"`
	exportedDetails
}

// exportedDetails are the members of [Tool.MCP].
type exportedDetails struct {
	Title        json.RawMessage `json:"title,omitempty"`
	Annotations  json.RawMessage `json:"annotations,omitempty"`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
	Icons        json.RawMessage `json:"icons,omitempty"`
	Meta         json.RawMessage `json:"_meta,omitempty"`
}

// runsUnaskedWithoutMark reports whether a reader is sure to need no "needsApproval": false. Any other tool could be
// from a saved MCP listing, and would be guarded.
func (t exportedTool) runsUnaskedWithoutMark() bool {
	if t.Annotations == nil {
		return t.Source != ""
	}
	return gjson.GetBytes(t.Annotations, "readOnlyHint").Type == gjson.True
}

// Export writes c as a tools file, for the toolcrib command or
// [Builder.ImportFile]. It holds the tools as they were registered, with all
// their marks, and without tuning or supplied arguments.
func (c *Catalog) Export(w io.Writer) error {
	file := struct {
		Sources map[string]string `json:"sources,omitempty"`
		Tools   []exportedTool    `json:"tools"`
	}{map[string]string{}, make([]exportedTool, 0, c.Len())}
	for _, s := range c.Sources(nil) {
		if s.Description != "" {
			file.Sources[s.Name] = s.Description
		}
	}
	for e := range c.All() {
		t, _, _ := withhold(e.tool) // It did not fail when the catalog was built.
		if t.SchemaBudget != 0 && len(t.ShownSchema) == 0 && (e.shortened || len(e.definition.Schema) > defaultSchemaBudget) {
			t.ShownSchema = json.RawMessage(e.definition.Schema) // A file has no budgets.
		}
		out := exportedTool{
			Name: t.Name, Source: e.source, Description: t.Description, Tags: t.Tags, Aliases: t.Aliases, Examples: t.Examples,
			Needs: t.Needs, Returns: t.Returns, Strict: t.Strict, InputSchema: bytes.TrimSpace(t.Schema), ShownSchema: bytes.TrimSpace(t.ShownSchema),
		}
		if t.Timeout != 0 {
			out.CallTimeout = t.Timeout.String()
		}
		if details := e.MCP(); len(details) > 0 {
			if err := json.Unmarshal(details, &out.exportedDetails); err != nil {
				return &Problem{e.id, err}
			}
		}
		if t.NeedsApproval || !out.runsUnaskedWithoutMark() {
			out.NeedsApproval = &t.NeedsApproval
		}
		file.Tools = append(file.Tools, out)
	}
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(file)
}
