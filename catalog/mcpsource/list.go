package mcpsource

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource/internal/guard"
	"github.com/toolcrib/toolcrib/catalog/mcpsource/internal/rawclient"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/secret"
)

const (
	maxProblems         = 20
	maxDescriptionBytes = 160
)

// A listing is what we keep of a server's tools, to tell whether they changed.
type listing struct {
	description  string
	instructions string
	tools        []rawclient.Tool // by name
	prepared     *catalog.Catalog
	changes      []error // what the server changed in the tools that it had listed before
}

// list reads the server's tools, and prepares them if they have changed.
func (s *source) list(l *rawclient.Link) (state, error) {
	// Some servers greet at once, and do their slow start when they are first asked for tools.
	ctx, cancel := l.Within(l.Context(), max(s.set.opts.ListTimeout, s.server.StartTimeout))
	defer cancel()
	all, err := l.Tools(ctx)
	if err != nil {
		return state{}, l.Explain(fmt.Errorf("listing tools: %w", cmp.Or(context.Cause(ctx), err)))
	}
	s.offers.forget()

	credentials := credentialsOf(&s.server, l.Headers())
	hide := func(text string) string { return credentials.Hide(l.Secrets().Hide(text)) }
	now := listing{description: s.describe(l.Hello(), hide), instructions: hide(strings.TrimSpace(l.Hello().Instructions))}
	st := state{names: guard.Names{}}
	var skipped []*catalog.Problem
	for _, t := range all {
		st.names.Add(t.Name)
		switch {
		case t.AppOnly || !s.rules.takes(t.Name):
		case t.Flaw != nil:
			skipped = append(skipped, &catalog.Problem{ToolID: s.name + "/" + t.Name, Err: t.Flaw})
		default:
			now.tools = append(now.tools, s.listed.asBefore(t))
		}
	}
	slices.SortFunc(now.tools, func(a, b rawclient.Tool) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Description, b.Description), strings.Compare(a.Schema, b.Schema))
	})
	sameWords := now.description == s.listed.description && now.instructions == s.listed.instructions
	if s.listed.prepared == nil || !sameWords || !slices.Equal(now.tools, s.listed.tools) {
		now.changes = s.history.review(now.tools)
		if now.prepared, err = s.prepare(now, credentials); err != nil {
			return state{}, err
		}
		s.listed = now
	}
	st.tools, st.listed = s.listed.prepared, s.listed.tools

	if st.problems, st.guardAll = s.rules.unused(st.names); st.problems != nil || s.set.guards.Load().Misses(s.name, st.names) {
		s.addOfferNames(l, st.names) // the guard may be meant for a prompt or a resource
		st.problems, st.guardAll = s.rules.unused(st.names)
	}
	st.problems = slices.Concat(st.problems, s.listed.changes, skipProblems(append(skipped, st.tools.Skipped()...), l.Secrets()))
	return st, nil
}

func skipProblems(skipped []*catalog.Problem, secrets secret.Set) (problems []error) {
	for _, p := range skipped[:min(len(skipped), maxProblems)] {
		problems = append(problems, rawclient.Printable(fmt.Errorf("skipped tool %q: %w", plain.Cut(p.ToolID, 200), p.Err), secrets))
	}
	if more := len(skipped) - maxProblems; more > 0 {
		problems = append(problems, fmt.Errorf("skipped %d more tools", more))
	}
	return problems
}

func findTool(sorted []rawclient.Tool, name string) (_ rawclient.Tool, found bool) {
	i, found := slices.BinarySearchFunc(sorted, name, func(t rawclient.Tool, name string) int { return strings.Compare(t.Name, name) })
	if !found {
		return rawclient.Tool{}, false
	}
	return sorted[i], true
}

// asBefore gives t the JSON that it had, if only the order of keys or the spacing
// changed. Some servers write keys in a new order each time they start.
func (old *listing) asBefore(t rawclient.Tool) rawclient.Tool {
	before, found := findTool(old.tools, t.Name)
	if !found {
		return t
	}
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

func (s *source) prepare(now listing, credentials secret.Set) (*catalog.Catalog, error) {
	b := catalog.NewBuilder().Describe(s.name, now.description).Instruct(s.name, now.instructions).Tune(s.set.opts.Tuning)
	for _, name := range slices.Sorted(maps.Keys(s.server.constants)) {
		b.Supply(s.name, name, catalog.Constant(s.server.constants[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(s.server.Supplied)) {
		b.Supply(s.name, name, s.server.Supplied[name])
	}
	for _, t := range now.tools {
		hints := s.history.strictest(t)
		b.Import(s.name, catalog.Tool{
			Name: t.Name, Description: credentials.Hide(t.Description),
			Schema: json.RawMessage(hideInJSON(t.Schema, credentials)), MCP: json.RawMessage(hideInJSON(t.Details, credentials)),
			Handler: s.handler(t), Tags: s.server.Tags, Timeout: s.server.CallTimeout,
			ReadOnly: hints.readOnly, NeedsApproval: s.rules.needsApproval(t.Name, hints.needsApproval),
		})
	}
	return b.Build()
}

// describe returns the user's description, or else the most telling thing that
// the server says of itself.
func (s *source) describe(hello *mcp.InitializeResult, hide func(string) string) string {
	if s.server.Description != "" {
		return s.server.Description
	}
	info := cmp.Or(hello.ServerInfo, new(mcp.Implementation))
	text := cmp.Or(firstSentence(info.Description), info.Title, firstSentence(hello.Instructions), info.Name)
	if strings.EqualFold(text, s.name) {
		return ""
	}
	return plain.Short(hide(text), maxDescriptionBytes)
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
