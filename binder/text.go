package binder

// Everything that the binder writes for a model to read is in this file. Names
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

// Results of calls.
const (
	textNoOutput      = "(no output)"
	textNoSuchTool    = "No such tool is loaded."
	textSourceDown    = "Not run: this tool's source is unavailable right now."
	textRedefined     = "Not run: this tool has just changed. Read its new definition, then call it again."
	textNotReadOnly   = "Not run: this tool is not read-only. Call it through " + portable.CallTool + "."
	textFailed        = "The tool failed with an internal error."
	textUnknown       = "Outcome unknown: the call was interrupted, and may or may not have taken effect. Check before you repeat it."
	textNoApprover    = "Not run: this tool needs approval, and the app has no way to ask for it."
	textRefused       = "Not run: approval was refused."
	textSuperseded    = "Not run: the user wrote again first."
	textImageLeftOut  = "[an image was left out: %v]"
	textResultCut     = "[cut here: %d more bytes; ask for less]"
	textDispatchShape = `Call ` + portable.CallTool + ` with {"name": "<tool>", "arguments": {...}}, where arguments is an object.`
)

// Compaction.
const (
	textSummary = "Summary of the conversation so far:\n"
	textTrimmed = "(Earlier messages were removed.)"
)

// What takes the place of content that is left out.
const (
	textImageSetAside   = "[An image is left out here, because the provider refused it or had no room for it.]"
	textImageDiscarded  = "[An image was discarded here, because the conversation grew too large.]"
	textResultDiscarded = "[This result was discarded, because the conversation grew too large.]"
)

func textResultSetAside(r omittedResult) string {
	if r.Summary != "" {
		return "[The context is full, so this result is summarised.]\n" + r.Summary
	}
	return fmt.Sprintf("[The context is full, so this result of %d bytes is set aside. The call did run. If you need its content, ask for less at a time.]", r.Bytes)
}

func textSkipped(summary string) string {
	if summary == "" {
		return textTrimmed
	}
	return textSummary + summary
}

func textToolsRefused(tools []string) string {
	return "The provider refused a request with these tools, so for now they are not loaded: " + textSomeOf(tools) + ". Use another tool, or tell the user."
}

func textToolsSetAside(tools []string) string {
	return "The context is full, so these tools are no longer loaded: " + textSomeOf(tools) + ". Load one again if you need it."
}

func textSomeOf(tools []string) string {
	const most = 20
	text := plain.JSON(tools[:min(len(tools), most)])
	if len(tools) > most {
		text += fmt.Sprintf(" and %d more", len(tools)-most)
	}
	return text
}

func textLateResult(call Call, result Result) string {
	ended := "succeeded"
	if result.IsError {
		ended = "failed"
	}
	return fmt.Sprintf("Call %s to %s, whose outcome was unknown, has %s. Do not repeat it blindly. Its result: %s",
		plain.JSON(call.ID), plain.JSON(call.Name), ended, plain.JSON(result.Text()))
}

func callToolDefinition() catalog.Definition {
	return catalog.Definition{
		Name:        portable.CallTool,
		Description: "Call a tool whose definition was given in a message.",
		Schema:      `{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"object","additionalProperties":true}},"required":["name","arguments"]}`,
	}
}

// textInvalid repeats the schema only for a tool that the provider does not know.
func textInvalid(err error, d catalog.Definition, dispatched bool) string {
	text := fmt.Sprintf("Not run, invalid arguments: %v. Correct them and call again.", err)
	if dispatched {
		text += " Schema: " + d.Schema
	}
	return text
}

func textRefusedBecause(reason string) string {
	if reason == "" {
		return textRefused
	}
	return textRefused + " Reason: " + plain.JSON(reason)
}

func textNearest(e *catalog.Entry) string {
	if e == nil {
		return ""
	}
	return "Did you mean " + e.Definition().Name + "?"
}

func textUnavailable(sources []string) string {
	const most = 20
	if len(sources) == 0 {
		return ""
	}
	return "Tool sources that are unavailable right now: " + plain.JSON(sources[:min(len(sources), most)]) + "."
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
