package mcpsource

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// Limits on what one server lists.
const (
	maxPages            = 10_000
	maxTools            = 50_000
	maxListBytes        = 128 << 20
	maxProblems         = 20
	maxDescriptionBytes = 160
)

// A listing is what we keep of a server's tools, to tell whether they changed.
type listing struct {
	description string
	tools       []listedTool // by name
	guardAll    bool
	prepared    *catalog.Catalog
}

type listedTool struct {
	name, description, schema string
	readOnly, harmless        bool
}

// list reads the server's tools, and prepares them if they have changed.
func (s *source) list(l *link) (state, error) {
	limit := s.set.opts.ListTimeout
	ctx, cancel := context.WithTimeoutCause(l.ctx, limit, fmt.Errorf("no answer within %v", limit))
	defer cancel()
	all, err := readTools(ctx, l.session)
	if err != nil {
		return state{}, l.explain(fmt.Errorf("listing tools: %w", cmp.Or(context.Cause(ctx), err)))
	}

	now := listing{description: s.describe(l.session.InitializeResult()), prepared: s.listed.prepared}
	var names []string
	for _, t := range all {
		if names = append(names, t.name); s.rules.takes(t.name) {
			now.tools = append(now.tools, s.listed.asBefore(t))
		}
	}
	slices.SortFunc(now.tools, func(a, b listedTool) int {
		return cmp.Or(strings.Compare(a.name, b.name), strings.Compare(a.description, b.description), strings.Compare(a.schema, b.schema))
	})
	var problems []error
	problems, now.guardAll = s.rules.unused(names)
	if now.prepared == nil || now.description != s.listed.description || now.guardAll != s.listed.guardAll || !slices.Equal(now.tools, s.listed.tools) {
		if now.prepared, err = s.prepare(now); err != nil {
			return state{}, err
		}
		s.listed = now
	}

	skipped := now.prepared.Skipped()
	for _, p := range skipped[:min(len(skipped), maxProblems)] {
		problems = append(problems, printable(fmt.Errorf("skipped tool %q: %w", plain.Cut(p.ToolID, 200), p.Err), s.secrets))
	}
	if more := len(skipped) - maxProblems; more > 0 {
		problems = append(problems, fmt.Errorf("skipped %d more tools", more))
	}
	return state{tools: now.prepared, problems: problems}, nil
}

func readTools(ctx context.Context, session *mcp.ClientSession) (tools []listedTool, _ error) {
	seen, cursor, size := map[string]bool{}, "", 0
	for {
		page, err := exchange(newTap(ctx), session.ListTools, &mcp.ListToolsParams{Cursor: cursor})
		if e, ok := errors.AsType[*jsonrpc.Error](err); ok && e.Code == jsonrpc.CodeMethodNotFound && !offersTools(session) {
			return nil, nil // a server of prompts or resources only
		} else if err != nil {
			return nil, err
		}
		if size += len(page); size > maxListBytes {
			return nil, fmt.Errorf("larger than the limit of %d MiB", maxListBytes>>20)
		}
		items := gjson.Get(page, "tools")
		if !items.IsArray() && items.Raw != "null" {
			return nil, errors.New("the reply has no list of tools")
		}
		for _, item := range items.ForEach {
			if len(tools) == maxTools {
				return nil, fmt.Errorf("more than the limit of %d tools", maxTools)
			}
			if item.Type != gjson.Null {
				tools = append(tools, readTool(item))
			}
		}
		switch cursor = gjson.Get(page, "nextCursor").String(); {
		case cursor == "":
			return tools, nil
		case seen[cursor]:
			return nil, errors.New("the pages go round in a loop")
		case len(seen)+1 == maxPages:
			return nil, fmt.Errorf("more than the limit of %d pages", maxPages)
		}
		seen[cursor] = true
	}
}

func offersTools(session *mcp.ClientSession) bool {
	hello := session.InitializeResult()
	return hello != nil && hello.Capabilities != nil && hello.Capabilities.Tools != nil
}

// readTool takes a field of the wrong type as absent, which for a hint is the guarded reading.
func readTool(item gjson.Result) (t listedTool) {
	var title string
	for key, value := range item.ForEach {
		switch key.Str {
		case "name":
			t.name = value.Str
		case "title":
			title = value.Str
		case "description":
			t.description = value.Str
		case "inputSchema":
			t.schema = value.Raw
		case "annotations":
			t.readOnly = value.Get("readOnlyHint").Type == gjson.True
			t.harmless = t.readOnly || value.Get("destructiveHint").Raw == "false"
		}
	}
	t.description = cmp.Or(t.description, title)
	return t
}

// usesHeaders reports whether a page may have a tool whose arguments travel as HTTP headers.
func usesHeaders(page string) bool { return strings.Contains(page, "x-mcp-header") }

// asBefore gives t the schema bytes that it had, if only their order or spacing
// changed. Some servers write keys in a new order each time they start.
func (old *listing) asBefore(t listedTool) listedTool {
	i, found := slices.BinarySearchFunc(old.tools, t.name, func(t listedTool, name string) int { return strings.Compare(t.name, name) })
	if found && old.tools[i].schema != t.schema && sameJSON(old.tools[i].schema, t.schema) {
		t.schema = strings.Clone(old.tools[i].schema) // without the rest of its page
	}
	return t
}

func sameJSON(a, b string) bool {
	if a == b {
		return true
	}
	var values [2]any
	for i, text := range []string{a, b} {
		dec := json.NewDecoder(strings.NewReader(text))
		dec.UseNumber()
		if dec.Decode(&values[i]) != nil || dec.More() {
			return false
		}
	}
	return reflect.DeepEqual(values[0], values[1])
}

func (s *source) prepare(now listing) (*catalog.Catalog, error) {
	b := catalog.NewBuilder().Describe(s.name, now.description).Tune(s.set.opts.Tuning)
	for _, t := range now.tools {
		b.Import(s.name, catalog.Tool{
			Name: t.name, Description: t.description, Schema: json.RawMessage(t.schema), Handler: s.handler(t.name),
			Tags: s.server.Tags, ReadOnly: t.readOnly, NeedsApproval: now.guardAll || s.rules.needsApproval(t.name, t.harmless), Timeout: s.server.CallTimeout,
		})
	}
	return b.Build()
}

// describe returns the user's description, or else the most telling thing that
// the server says of itself.
func (s *source) describe(hello *mcp.InitializeResult) string {
	if s.server.Description != "" || hello == nil {
		return s.server.Description
	}
	info := cmp.Or(hello.ServerInfo, new(mcp.Implementation))
	text := cmp.Or(firstSentence(info.Description), info.Title, firstSentence(hello.Instructions), info.Name)
	if strings.EqualFold(text, s.name) {
		return ""
	}
	return plain.Short(s.secrets.Hide(text), maxDescriptionBytes)
}

func firstSentence(markdown string) string {
	for line := range strings.Lines(markdown) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			sentence, _, _ := strings.Cut(line, ". ")
			return strings.TrimSuffix(sentence, ".")
		}
	}
	return ""
}
