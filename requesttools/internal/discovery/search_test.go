package discovery_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/requesttools"
	"github.com/toolcrib/toolcrib/requesttools/internal/discovery"
)

func TestACatalogIsSearchedWithNoLoop(t *testing.T) {
	run := func(context.Context, struct{}) (string, error) { return "", nil }
	cat, err := catalog.NewBuilder().
		Add("github", catalog.Func("create_issue", "Create an issue.", run)).
		Add("slack", catalog.Func("send_message", "Send a message.", run)).Build()
	if err != nil {
		t.Fatal(err)
	}
	finder := discovery.New(cat, discovery.Options{})
	search, err := finder.Open(t.Context(), binder.Step{Mode: binder.ModeDispatch})
	if err != nil {
		t.Fatal(err)
	}
	search.Loaded = func(e *catalog.Entry) bool { return e.Source() == "slack" }
	search.CallThrough = func(e *catalog.Entry) string { return "call_" + e.Source() }

	found, err := search.Answer(t.Context(), json.RawMessage(`{"operation": "create_issue, send_message"}`))
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"github/create_issue", "slack/send_message"}
	if diff := cmp.Diff(want, found.IDs()) + cmp.Diff(want, requesttools.SearchEvent(*found.Event).Bound()); diff != "" {
		t.Error(diff)
	}
	for _, part := range []string{"Loaded: create_issue.", "Already loaded: send_message.", "call_github"} {
		if !strings.Contains(found.Text, part) {
			t.Errorf("want %q in %q", part, found.Text)
		}
	}

	_, err = search.Answer(t.Context(), json.RawMessage(`{}`))
	if _, forModel := errors.AsType[*catalog.ToolError](err); !forModel {
		t.Errorf("an empty search gave %v, which is not for the model", err)
	}
}
