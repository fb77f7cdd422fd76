package selector_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/selector"
)

func idle(context.Context, json.RawMessage) (catalog.Result, error) { return catalog.Result{}, nil }

func index(tb testing.TB, cat *catalog.Catalog, ranker selector.Ranker) *selector.Selector {
	tb.Helper()
	s, err := selector.New(tb.Context(), cat, &selector.Options{Ranker: ranker})
	testkit.Check(tb, err)
	return s
}

// tool makes a tool with string parameters.
func tool(name, description string, parameters ...string) catalog.Tool {
	properties := map[string]json.RawMessage{}
	for _, p := range parameters {
		properties[p] = json.RawMessage(`{"type":"string"}`)
	}
	encoded, _ := json.Marshal(properties)
	schema := fmt.Appendf(nil, `{"type":"object","properties":%s}`, encoded)
	return catalog.Tool{Name: name, Description: description, Schema: schema, Handler: idle}
}

func build(tb testing.TB, builder *catalog.Builder) *catalog.Catalog {
	tb.Helper()
	cat, err := builder.Build()
	testkit.Check(tb, err)
	return cat
}

// office is a small catalog of everyday tools, to which a test may add.
func office() *catalog.Builder {
	return catalog.NewBuilder().
		Add("tracker", tool("create_issue", "Create an issue in a repository.", "title", "body"), "issues").
		Add("tracker", tool("get_issue", "Get an issue by its number.", "number"), "issues").
		Add("tracker", tool("list_issues", "List the issues of a repository."), "issues").
		Add("tracker", tool("merge_pull_request", "Merge a pull request.", "number")).
		Add("tracker", tool("delete_repository", "Delete a repository for good.")).
		Add("tracker", tool("invite_member", "Invite a member to the team.", "email")).
		Add("chat", tool("send_message", "Send a message to a channel.", "channel", "text")).
		Add("chat", tool("create_channel", "Create a channel.", "topic")).
		Add("people", tool("create_user", "Create a user with a name and an email.", "name", "email")).
		Add("people", tool("reset_password", "Reset the password of a user.", "email")).
		Add("outdoors", tool("get_weather", "Get the weather for a city.", "city")).
		Add("browser", tool("take_screenshot", "Capture the page as an image."))
}

func ask(tb testing.TB, s *selector.Selector, q selector.Query) selector.Result {
	tb.Helper()
	result, err := s.Select(tb.Context(), q)
	testkit.Check(tb, err)
	return result
}

func search(tb testing.TB, s *selector.Selector, text string) []selector.Match {
	tb.Helper()
	return ask(tb, s, selector.Query{Text: text}).Matches
}

func names(matches []selector.Match) (all []string) {
	for _, m := range matches {
		all = append(all, m.Tool.Name())
	}
	return all
}

func bound(matches []selector.Match) []string {
	return names(slices.DeleteFunc(slices.Clone(matches), func(m selector.Match) bool { return !m.Bound }))
}

func named(list ...string) catalog.Filter {
	return func(e *catalog.Entry) bool { return slices.Contains(list, e.Name()) }
}

func not(f catalog.Filter) catalog.Filter { return func(e *catalog.Entry) bool { return !f(e) } }

func wantFirst(t *testing.T, s *selector.Selector, text, name string) {
	t.Helper()
	if got := search(t, s, text); len(got) == 0 || got[0].Tool.Name() != name || !got[0].Bound {
		t.Errorf("%q found %v and bound %v; want %s first, and bound", text, names(got), bound(got), name)
	}
}

// wantSet compares names in any order.
func wantSet(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.SortSlices(strings.Compare), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
