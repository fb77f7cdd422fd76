package catalog

import (
	"bytes"
	"encoding/json"
	"slices"
)

// A Result is what a tool returns to the model.
type Result struct {
	Parts []Part
	// IsError says that Parts describe a failure.
	IsError bool

	mcp  *mcpForm
	data dataForm
}

// mcpForm is a result in MCP's form, with the parts that it stands for.
type mcpForm struct {
	raw    json.RawMessage
	mirror Result
}

// WithMCP returns r together with its form as the result of an MCP tools/call.
// That form can hold what parts cannot: structured content, audio, embedded
// resources and links. An MCP client is sent it in place of the parts. A model
// in the loop reads only the parts, and a conversation stores only them.
func (r Result) WithMCP(result json.RawMessage) Result {
	mirror := Result{Parts: slices.Clone(r.Parts), IsError: r.IsError}
	for i, part := range mirror.Parts {
		mirror.Parts[i].Data = slices.Clone(part.Data)
	}
	r.mcp = &mcpForm{raw: result, mirror: mirror}
	return r
}

// MCP returns what was given to [Result.WithMCP], or nil. It also returns nil if
// Parts or IsError have changed since, so that whatever middleware takes out of
// a result cannot reach a client in the other form.
func (r Result) MCP() json.RawMessage {
	if r.mcp == nil || !r.Equal(r.mcp.mirror) {
		return nil
	}
	return r.mcp.raw
}

// Equal reports whether a model reads the same in r and other.
func (r Result) Equal(other Result) bool {
	return r.IsError == other.IsError && slices.EqualFunc(r.Parts, other.Parts, func(a, b Part) bool {
		return a.Text == b.Text && a.MediaType == b.MediaType && bytes.Equal(a.Data, b.Data)
	})
}

// TextResult returns a successful result that holds text.
func TextResult(text string) Result { return Result{Parts: []Part{Text(text)}} }

// A Part is a piece of a message or result: an image if MediaType is set, and
// otherwise text.
type Part struct {
	Text      string `json:"text,omitempty"`
	MediaType string `json:"media_type,omitempty"`
	Data      []byte `json:"data,omitempty"`
}

// Text returns a text part.
func Text(text string) Part { return Part{Text: text} }

// Image returns an image part. Providers take image/png, image/jpeg, image/gif and image/webp.
func Image(mediaType string, data []byte) Part { return Part{MediaType: mediaType, Data: data} }

// IsImage reports whether p is an image.
func (p Part) IsImage() bool { return p.MediaType != "" }
