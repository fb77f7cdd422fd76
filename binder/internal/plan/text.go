package plan

// Everything that planning writes for a model to read is in this file. Names
// and other people's text are quoted as JSON, and never sent as system text.

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
)

func callToolDefinition() catalog.Definition {
	return catalog.Definition{
		Name:        portable.CallTool,
		Description: "Call a tool whose definition was given in a message.",
		Schema:      `{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"object","additionalProperties":true}},"required":["name","arguments"]}`,
	}
}

// parts writes the bulletin as a message, or returns nil if it is empty.
func (n bulletin) parts() []catalog.Part {
	var lines []string
	var images []catalog.Part
	list := func(lead string, names []string) {
		if len(names) > 0 {
			lines = append(lines, lead+plain.JSON(names))
		}
	}
	for _, r := range n.displaced {
		lines = append(lines, fmt.Sprintf("Result of call %s: %s", plain.JSON(r.CallID), plain.JSON(r.Text())))
		for _, p := range r.Parts {
			if p.IsImage() {
				images = append(images, p)
			}
		}
	}
	if len(n.stillGone) > 0 {
		list("The tools just added come on top of the earlier ones. Removed, do not call: ", n.stillGone)
	}
	if len(n.stillGone) == 0 || len(n.removed) > maxGone {
		list("Tools removed, do not call: ", n.removed)
	}
	list("Tools available again: ", n.restored)
	if len(n.quoted) > 0 {
		lines = append(lines, "Tools added or updated. Call them through "+portable.CallTool+":")
	}
	for _, d := range n.quoted {
		lines = append(lines, plain.JSON(struct {
			Name        string          `json:"name"`
			Description string          `json:"description,omitempty"`
			Parameters  json.RawMessage `json:"parameters"`
		}{d.Name, d.Description, json.RawMessage(d.Schema)}))
	}
	for _, notice := range n.notices {
		lines = append(lines, cmp.Or(notice, "The tool sources are as first described, and all are available."))
	}
	if lines == nil {
		return nil
	}
	return append([]catalog.Part{catalog.Text("[Tool notice, not from the user]\n" + strings.Join(lines, "\n"))}, images...)
}
