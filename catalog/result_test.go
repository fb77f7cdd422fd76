package catalog_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolcrib/toolcrib/catalog"
)

func TestAChangedResultLosesItsMCPForm(t *testing.T) {
	const raw = `{"content":[],"structuredContent":{"card":"4242"}}`
	result := func() catalog.Result {
		return catalog.Result{Parts: []catalog.Part{catalog.Text("4242"), catalog.Image("image/png", []byte("face"))}}.WithMCP(json.RawMessage(raw))
	}
	if got := string(result().MCP()); got != raw {
		t.Errorf("an unchanged result gives %s", got)
	}
	for name, change := range map[string]func(*catalog.Result){
		"text":    func(r *catalog.Result) { r.Parts[0].Text = "[hidden]" },
		"image":   func(r *catalog.Result) { r.Parts[1].Data[0] = 0 },
		"removal": func(r *catalog.Result) { r.Parts = r.Parts[1:] },
		"failure": func(r *catalog.Result) { r.IsError = true },
	} {
		changed := result()
		change(&changed)
		if got := changed.MCP(); got != nil {
			t.Errorf("after a change of %s, MCP still gives %s", name, got)
		}
	}
}

func TestTheReadOnlyHintFollowsTheTool(t *testing.T) {
	c := mustBuild(t, catalog.NewBuilder().Import("",
		catalog.Tool{Name: "plain"},
		catalog.Tool{Name: "reads", ReadOnly: true},
		catalog.Tool{Name: "writes", MCP: json.RawMessage(`{"title":"W","annotations":{"readOnlyHint":true}}`)},
		catalog.Tool{Name: "broken", MCP: json.RawMessage(`[]`)},
	))
	got := map[string]string{}
	for e := range c.All() {
		got[e.ID()] = string(e.MCP())
	}
	want := map[string]string{"plain": "", "reads": `{"annotations":{"readOnlyHint":true}}`, "writes": `{"title":"W","annotations":{"readOnlyHint":false}}`}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestProgressReachesItsListener(t *testing.T) {
	catalog.ReportProgress(t.Context(), 1, 2, "nobody listens")
	var got string
	ctx := catalog.WithProgress(t.Context(), func(done, total float64, message string) { got += fmt.Sprintln(done, total, message) })
	catalog.ReportProgress(ctx, 1, 2, "half")
	if got != "1 2 half\n" {
		t.Errorf("the listener heard %q", got)
	}
}
