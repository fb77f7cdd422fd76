package mcpserve

import (
	"encoding/json"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// protocolMetaPrefix starts the keys of _meta that describe one hop, such as the name of the server.
const protocolMetaPrefix = "io.modelcontextprotocol/"

func failure(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: true}
}

// resultFor returns what a client is sent of a result: its MCP form as far as the client can read
// that, and otherwise its parts. wantsStructure says that the client will insist on structured content.
func resultFor(from catalog.Result, wantsStructure, oldRevision bool) *mcp.CallToolResult {
	var content, structured, meta gjson.Result
	if text := plain.Valid(string(from.MCP())); gjson.Valid(text) {
		for key, value := range gjson.Parse(text).ForEach {
			switch key.Str {
			case "content":
				content = value
			case "structuredContent":
				structured = value
			case "_meta":
				meta = value
			}
		}
	}
	// A Go tool returns its JSON as text, and so does middleware that has rewritten a result.
	if wantsStructure && !structured.Exists() && !from.IsError && len(from.Parts) > 0 {
		if last := plain.Valid(from.Parts[len(from.Parts)-1].Text); gjson.Valid(last) {
			structured = gjson.Parse(last)
		}
	}

	result := &mcp.CallToolResult{IsError: from.IsError, Meta: metaOf(meta)}
	blocks, readable := blocksOf(content)
	if structured.IsObject() || structured.Exists() && !oldRevision {
		result.StructuredContent = json.RawMessage(structured.Raw)
	} else if structured.Exists() && len(blocks) == 0 {
		readable = false // The parts say it as text.
	}
	if result.Content = blocks; !readable {
		result.Content = blocksOfParts(from.Parts)
	}
	return result
}

// A rawBlock is a block of content that is sent as it came, with the members that the SDK does not know.
type rawBlock struct {
	mcp.Content // It is nil, and supplies only the interface's unexported methods.
	raw         string
}

func (b rawBlock) MarshalJSON() ([]byte, error) { return []byte(b.raw), nil }

// blocksOf returns the blocks of a result's content. It is not readable if any block would make a client refuse the whole.
func blocksOf(content gjson.Result) (blocks []mcp.Content, readable bool) {
	blocks = []mcp.Content{}
	for _, block := range content.Array() {
		if !isWellFormed(block) {
			return nil, false
		}
		blocks = append(blocks, rawBlock{raw: block.Raw})
	}
	return blocks, content.IsArray()
}

func isWellFormed(block gjson.Result) bool {
	has := func(path string) bool { return block.Get(path).Type == gjson.String }
	switch block.Get("type").Str {
	case "text":
		return has("text")
	case "image", "audio":
		return has("data") && has("mimeType")
	case "resource_link":
		return has("uri") && has("name")
	case "resource":
		return has("resource.uri") && (has("resource.text") || has("resource.blob"))
	}
	return false
}

func blocksOfParts(parts []catalog.Part) []mcp.Content {
	blocks := []mcp.Content{}
	for _, part := range parts {
		if part.IsImage() {
			blocks = append(blocks, &mcp.ImageContent{MIMEType: part.MediaType, Data: part.Data})
		} else {
			blocks = append(blocks, &mcp.TextContent{Text: part.Text})
		}
	}
	return blocks
}

func metaOf(object gjson.Result) mcp.Meta {
	meta := mcp.Meta{}
	for key, value := range object.Map() {
		if !strings.HasPrefix(key, protocolMetaPrefix) {
			meta[key] = json.RawMessage(value.Raw)
		}
	}
	return meta
}

// forModel returns a result with the parts that a model reads. Structured content is better than nothing to read.
func forModel(result catalog.Result) catalog.Result {
	if len(result.Parts) == 0 && result.MCP() != nil {
		return catalog.TextResult(gjson.GetBytes(result.MCP(), "structuredContent").Raw)
	}
	return result
}

func textBytes(result catalog.Result) (size int) {
	for _, part := range result.Parts {
		size += len(part.Text)
	}
	return size
}

// sizeOf returns about how many bytes a result that [resultFor] made holds.
func sizeOf(result *mcp.CallToolResult) int {
	structured, _ := result.StructuredContent.(json.RawMessage)
	size := len(structured)
	for _, value := range result.Meta {
		size += len(value.(json.RawMessage))
	}
	for _, block := range result.Content {
		switch block := block.(type) {
		case rawBlock:
			size += len(block.raw)
		case *mcp.TextContent:
			size += len(block.Text)
		case *mcp.ImageContent:
			size += len(block.Data)
		}
	}
	return size
}
