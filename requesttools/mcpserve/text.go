package mcpserve

// Everything that this package writes for a model or its user to read is in this file.

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
)

// The list of tools.
const (
	textInstructions = "This server has many more tools than it lists. Find them with " + portable.RequestTools + "."
	textCallReadTool = "Call a read-only tool that " + portable.RequestTools + " returned."
	textCallTool     = "Call any other tool that " + portable.RequestTools + " returned."
	textCallSchema   = `{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"object","additionalProperties":true}},"required":["name","arguments"]}`
)

// Results and errors.
const (
	textNotRun           = "Not run: %v."
	textBusy             = "Not run: the server is at its limit of calls at once. Try again shortly."
	textTooManyQuestions = "Not run: it needs approval, and too many questions are unanswered. Try again later."
	textNoRoom           = "The request was carried out, but its result of %d bytes was dropped, because too many large results are waiting to be sent."
	textTooLongToSend    = "The call was carried out, but its structured result of %d bytes is over the limit of %d. A shortened text follows."
	textHeaderMismatch   = "the header %s does not match the arguments"
	textInternalError    = "The server failed with an internal error."
	textCancelled        = "Not run: the request was cancelled, or the server is stopping."
	textCannotAsk        = "Not run: %s needs approval, and %w. The server's owner can allow it with mcpserve.Options.Approve."
	textStranger         = "Not run: %s needs approval, and %w, because it has shown no credentials. The server's owner can set mcpserve.HTTPOptions.Token."
	textDeclined         = "Not run: approval was refused."
	textNoAnswer         = "Not run: the request for approval got no answer."
	textStaleQuestion    = "Outcome unknown: the server's question has expired, has been answered, or was asked by way of another replica. The call was not made again."
	textStaleApproval    = "Not run: the approval has expired, has been used, or was given for another call or by way of another replica. Call again to ask anew."
)

// textQuestion is what the user is asked. The arguments are shown whole: what is cut off could be what matters.
func textQuestion(toolID, arguments string) string {
	return "Run " + plain.Line(toolID) + " with these arguments?\n" + plain.VisibleJSON(arguments)
}

// textServersQuestion quotes each line of what a server asks, so that none can pass for ours.
func textServersQuestion(server, message string) string {
	quoted := strings.NewReplacer("\n", "\n> ", "\u2028", "\n> ", "\u2029", "\n> ").Replace("\n" + plain.Terminal(strings.ReplaceAll(message, "\r", "")))
	return "The MCP server " + plain.JSON(plain.Line(server)) + " asks this, and gets your answer. It is not toolcrib's request for approval." + quoted
}

// maxDetailBytes bounds each part of a definition that the catalog does not. A model can call a tool without them.
const maxDetailBytes = 8 << 10

// textDefinitions defines tools as JSON, one on each line. Icons and _meta are for programs, and so are left out.
func textDefinitions(tools []*catalog.Entry) string {
	var lines []string
	for _, e := range tools {
		d, details := e.Definition(), gjson.ParseBytes(e.MCP())
		detail := func(name string) gjson.Result {
			if value := details.Get(name); len(value.Raw) <= maxDetailBytes {
				return value
			}
			return gjson.Result{}
		}
		lines = append(lines, plain.JSON(struct {
			Name         string          `json:"name"`
			CallThrough  string          `json:"callThrough"`
			Title        string          `json:"title,omitempty"`
			Description  string          `json:"description,omitempty"`
			InputSchema  json.RawMessage `json:"inputSchema"`
			OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
			Annotations  json.RawMessage `json:"annotations,omitempty"`
		}{
			d.Name, callThrough(e), detail("title").Str, d.Description, json.RawMessage(d.Schema),
			json.RawMessage(detail("outputSchema").Raw), json.RawMessage(detail("annotations").Raw),
		}))
	}
	return strings.Join(lines, "\n")
}
