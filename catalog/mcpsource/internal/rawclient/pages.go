package rawclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/catalog/internal/mcptool"
)

// Limits on what one server lists.
const (
	maxPages     = 10_000
	maxTools     = 50_000
	maxListBytes = 128 << 20
)

// emptyCursor stands for the cursor "" on its way through the SDK, which would
// leave an empty one out of the request.
const emptyCursor = "\x00empty"

// Why a listed tool cannot be called.
var (
	errNeedsTask = errors.New("it runs only as a task, and tasks are not supported")
	errBadHeader = errors.New("its schema has an invalid x-mcp-header")
)

// A Tool is a tool as its server describes it. Tools can be compared with ==.
type Tool struct {
	mcptool.Tool
	// Flaw is nil if the tool can be called.
	Flaw error
}

// Tools reads every page of the server's tools.
func (l *Link) Tools(ctx context.Context) ([]Tool, error) {
	var tools []Tool
	cursors, names := map[string]bool{}, map[string]bool{}
	cursor, size := "", 0
	for range maxPages {
		page, err := l.readPage(ctx, cursor)
		answer, answered := errors.AsType[*jsonrpc.Error](err)
		// An empty cursor is a cursor like any other, but many servers send one on
		// their last page. Asked for more, those refuse or start again.
		unsure := cursor == emptyCursor
		switch {
		case answered && answer.Code == jsonrpc.CodeMethodNotFound && !l.Offers(methodListTools):
			return nil, nil // a server of prompts or resources only
		case unsure && answered && !fromTransport(answer):
			return tools, nil
		case err != nil:
			return nil, err
		case unsure && !slices.ContainsFunc(page.tools, func(t Tool) bool { return !names[t.Name] }) && (len(page.tools) > 0 || page.next == emptyCursor):
			return tools, nil
		}
		if size += page.size; size > maxListBytes {
			return nil, fmt.Errorf("larger than the limit of %d MiB", maxListBytes>>20)
		}
		if tools = append(tools, page.tools...); len(tools) > maxTools {
			return nil, fmt.Errorf("more than the limit of %d tools", maxTools)
		}
		switch cursor = page.next; {
		case cursor == "", cursor == emptyCursor && l.conn == nil: // the app's own session cannot send an empty one
			return tools, nil
		case cursors[cursor] && cursor != emptyCursor:
			return nil, errors.New("the pages go round in a loop")
		}
		cursors[cursor] = true
		for _, t := range page.tools {
			names[t.Name] = true
		}
	}
	return nil, fmt.Errorf("more than the limit of %d pages", maxPages)
}

// A page is one reply to tools/list.
type page struct {
	tools []Tool
	next  string // the cursor to send next, or empty after the last page
	size  int
}

func (l *Link) readPage(ctx context.Context, cursor string) (page, error) {
	t := newTap(ctx, methodListTools)
	decoded, err := l.session.ListTools(t.ctx, &mcp.ListToolsParams{Cursor: cursor})
	raw, err := t.resultOr(decoded, err)
	if err != nil {
		return page{}, err
	}
	if kind := resultType(raw); kind != resultComplete {
		return page{}, unknownResultType(kind)
	}
	items := gjson.Get(raw, "tools")
	if !items.IsArray() && items.Raw != "null" {
		return page{}, errors.New("the reply has no list of tools")
	}

	// The SDK has checked the tools whose arguments travel as headers, and kept the valid ones.
	valid := map[string]bool{}
	if decoded != nil {
		for _, tool := range decoded.Tools {
			valid[tool.Name] = true
		}
	}
	p := page{size: len(raw)}
	for _, item := range items.ForEach {
		if len(p.tools) > maxTools {
			break
		}
		if item.Type == gjson.Null {
			continue
		}
		tool := Tool{Tool: mcptool.Read(item)}
		if item.Get("execution.taskSupport").Str == "required" {
			tool.Flaw = errNeedsTask
		} else if l.streamable && usesHeaders(tool.Schema) && !valid[tool.Name] {
			tool.Flaw = errBadHeader
		}
		p.tools = append(p.tools, tool)
	}
	next := gjson.Get(raw, "nextCursor")
	if p.next = next.String(); next.Raw == `""` {
		p.next = emptyCursor
	}
	return p, nil
}

// sendListRequest stands between the SDK's ListTools and the wire.
func (l *Link) sendListRequest(ctx context.Context, send mcp.MethodHandler, req mcp.Request) (mcp.Result, error) {
	if params, ok := req.GetParams().(*mcp.ListToolsParams); ok && params != nil && params.Cursor == emptyCursor {
		req = &mcp.ClientRequest[*emptyCursorParams]{Session: l.session, Params: &emptyCursorParams{ListToolsParams: params}}
	}
	result, err := send(ctx, methodListTools, req)
	t, _ := tapOf(ctx)
	raw := t.result()
	if raw == "" {
		if err == nil {
			keepOutOfCache(result)
		}
		return result, err
	}
	// The SDK needs a tool only to copy its arguments into HTTP headers.
	needed := new(mcp.ListToolsResult)
	if l.streamable && usesHeaders(raw) {
		for _, item := range gjson.Get(raw, "tools").ForEach {
			if tool := mcptool.Read(item); usesHeaders(tool.Schema) {
				needed.Tools = append(needed.Tools, &mcp.Tool{Name: tool.Name, InputSchema: json.RawMessage(tool.Schema)})
			}
		}
	}
	return needed, nil
}

// emptyCursorParams are encoded with "cursor": "".
type emptyCursorParams struct {
	*mcp.ListToolsParams
	Cursor string `json:"cursor"`
}

// usesHeaders reports whether some JSON may describe arguments that travel as HTTP headers.
func usesHeaders(text string) bool { return strings.Contains(text, "x-mcp-header") }
