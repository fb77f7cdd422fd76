package mcpserve

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/portable"
)

// firstStatelessRevision is the first revision of the protocol that has no sessions. It asks for input
// with a result instead of a request, and lets structured content be any JSON value.
const firstStatelessRevision = "2026-07-28"

// alwaysLoadKey in a tool's _meta keeps Claude Code from holding the tool back behind a search of its own.
const alwaysLoadKey = "anthropic/alwaysLoad"

func isOldRevision(version string) bool { return version < firstStatelessRevision }

// list returns the caller's tools: the toolset's own, the pinned ones, and the two that call the rest.
func (s *Server) list(ctx context.Context, req *mcp.ListToolsRequest) (*mcp.ListToolsResult, error) {
	offer, err := s.tools.Offer(ctx, binder.Step{Mode: binder.ModeDispatch, Preparing: true, First: true})
	if err != nil {
		return nil, err
	}
	entries := slices.Clone(offer.Fixed)
	for _, id := range slices.Compact(slices.Sorted(slices.Values(offer.Pinned))) {
		if e := offer.Catalog.Lookup(id); e != nil && offer.Visible.Allows(e) {
			entries = append(entries, e)
		}
	}
	result := &mcp.ListToolsResult{Cacheable: notShared}
	for _, e := range entries {
		result.Tools = append(result.Tools, listed(e, isOldRevision(req.ProtocolVersion())))
	}
	if firstPinned := len(offer.Fixed); firstPinned < len(entries) {
		// No search comes before a pinned tool, so its server's instructions go here. They are what the notice has
		// only before a request. The rest of it is passing news.
		news, err := s.tools.Offer(ctx, binder.Step{Mode: binder.ModeDispatch})
		if err != nil {
			return nil, err
		}
		if instructions, ok := strings.CutPrefix(offer.Notice, news.Notice); ok && instructions != "" {
			result.Tools[firstPinned].Description += "\n" + strings.TrimSpace(instructions)
		}
	}
	result.Tools = append(result.Tools, callReadTool(), callTool())
	for _, tool := range result.Tools {
		if tool.Meta == nil {
			tool.Meta = mcp.Meta{}
		}
		tool.Meta[alwaysLoadKey] = true
	}
	return result, nil
}

// listed returns an entry as an item of tools/list.
func listed(e *catalog.Entry, oldRevision bool) *mcp.Tool {
	details, d := e.MCP(), e.Definition()
	tool := new(mcp.Tool)
	if json.Unmarshal(details, tool) != nil {
		// There are no details, or some have the wrong type, for which a client would refuse the whole list.
		tool = &mcp.Tool{Title: gjson.GetBytes(details, "title").Str}
		if e.ReadOnly() {
			tool.Annotations = &mcp.ToolAnnotations{ReadOnlyHint: true}
		}
	}
	tool.Name, tool.Description, tool.InputSchema, tool.OutputSchema = d.Name, d.Description, json.RawMessage(d.Schema), nil
	if output := outputSchema(e); output.IsObject() && (!oldRevision || output.Get("type").Str == "object") {
		tool.OutputSchema = json.RawMessage(output.Raw)
	}
	return tool
}

func outputSchema(e *catalog.Entry) gjson.Result { return gjson.GetBytes(e.MCP(), "outputSchema") }

func callReadTool() *mcp.Tool {
	return &mcp.Tool{
		Name: portable.CallReadTool, Description: textCallReadTool, InputSchema: json.RawMessage(textCallSchema),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
	}
}

// callTool has no annotations, which tells a client that it may be destructive.
func callTool() *mcp.Tool {
	return &mcp.Tool{Name: portable.CallTool, Description: textCallTool, InputSchema: json.RawMessage(textCallSchema)}
}

// callThrough names the tool through which a model should call e.
func callThrough(e *catalog.Entry) string {
	if e.ReadOnly() {
		return portable.CallReadTool
	}
	return portable.CallTool
}
