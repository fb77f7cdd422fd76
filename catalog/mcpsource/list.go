package mcpsource

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
)

const (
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

// list reads the server's tools, and prepares them if they have changed.
func (s *source) list(l *link) (state, error) {
	limit := s.set.opts.ListTimeout
	ctx, cancel := context.WithTimeoutCause(l.ctx, limit, fmt.Errorf("no answer within %v", limit))
	defer cancel()
	all, err := l.readTools(ctx)
	if err != nil {
		return state{}, l.explain(fmt.Errorf("listing tools: %w", cmp.Or(context.Cause(ctx), err)))
	}

	now := listing{description: s.describe(l.session.InitializeResult()), prepared: s.listed.prepared}
	var names []string
	var skipped []*catalog.Problem
	for _, t := range all {
		names = append(names, t.Name)
		switch {
		case !s.rules.takes(t.Name):
		case t.flaw != nil:
			skipped = append(skipped, &catalog.Problem{ToolID: s.name + "/" + t.Name, Err: t.flaw})
		default:
			now.tools = append(now.tools, s.listed.asBefore(t))
		}
	}
	slices.SortFunc(now.tools, func(a, b listedTool) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Description, b.Description), strings.Compare(a.Schema, b.Schema))
	})
	var problems []error
	problems, now.guardAll = s.rules.unused(names)
	problems = append(problems, s.server.problems...)
	if now.prepared == nil || now.description != s.listed.description || now.guardAll != s.listed.guardAll || !slices.Equal(now.tools, s.listed.tools) {
		if now.prepared, err = s.prepare(now); err != nil {
			return state{}, err
		}
		s.listed = now
	}

	skipped = append(skipped, now.prepared.Skipped()...)
	for _, p := range skipped[:min(len(skipped), maxProblems)] {
		problems = append(problems, printable(fmt.Errorf("skipped tool %q: %w", plain.Cut(p.ToolID, 200), p.Err), s.secrets))
	}
	if more := len(skipped) - maxProblems; more > 0 {
		problems = append(problems, fmt.Errorf("skipped %d more tools", more))
	}
	guarded := sync.OnceValues(func() (*catalog.Catalog, error) {
		return s.prepare(listing{description: now.description, tools: now.tools, guardAll: true})
	})
	return state{tools: now.prepared, problems: problems, fits: s.rules.fits(names), guarded: guarded}, nil
}

// asBefore gives t the JSON that it had, if only the order of keys or the spacing
// changed. Some servers write keys in a new order each time they start.
func (old *listing) asBefore(t listedTool) listedTool {
	i, found := slices.BinarySearchFunc(old.tools, t.Name, func(t listedTool, name string) int { return strings.Compare(t.Name, name) })
	if !found {
		return t
	}
	before := old.tools[i]
	if before.Schema != t.Schema && sameJSON(before.Schema, t.Schema) {
		t.Schema = strings.Clone(before.Schema) // a copy, so that the rest of the old page can be freed
	}
	if sameJSON(before.Details, t.Details) {
		t.Details = before.Details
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
			Name: t.Name, Description: t.Description, Schema: json.RawMessage(t.Schema), MCP: json.RawMessage(t.Details),
			Handler: s.handler(t.Name), Tags: s.server.Tags, Timeout: s.server.CallTimeout,
			ReadOnly: t.ReadOnly, NeedsApproval: now.guardAll || s.rules.needsApproval(t.Name, t.NeedsApproval),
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
