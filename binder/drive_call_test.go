package binder_test

import (
	"context"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testagent"
)

func (r *rig) call(name, arguments string, opts *binder.CallOptions) binder.CallResult {
	r.T.Helper()
	loop := r.Loop
	loop.Model = nil
	result, err := loop.Call(r.T.Context(), binder.Call{Name: name, Arguments: arguments}, opts)
	if err != nil {
		r.T.Fatal(err)
	}
	return result
}

func TestCallReturnsTheWholeResultOfAnyVisibleTool(t *testing.T) {
	r := newRig(t)
	long := strings.Repeat("x", 200<<10)
	r.Stock(toolFunc("long", func(context.Context) (string, error) { return long, nil }), r.fetchTool(), r.Tool("secret"))
	r.SetPolicy(binder.Policy{Visible: testagent.Hide(&[]string{"secret"})})
	testkit.Equal(t, r.call("long", "", nil).Result.Parts, []catalog.Part{catalog.Text(long)})
	testkit.Equal(t, r.call("secret", "{}", nil).Result.Parts, r.call("nothing", "{}", nil).Result.Parts)
	testkit.Contains(t, r.call("call_tool", `{"name":"fetch","arguments":{}}`, nil).Result.Parts[0].Text, "invalid arguments", fetchSchema)
	r.call("call_tool", `{"name":"fetch","arguments":{"url":"u"}}`, nil)
	testkit.Equal(t, r.Ran, []string{`fetch{"url":"u"}`})
	testkit.Equal(t, r.Outcomes(), []binder.Outcome{binder.OutcomeSucceeded, binder.OutcomeRejected, binder.OutcomeRejected, binder.OutcomeRejected, binder.OutcomeSucceeded})
}

func TestCallReturnsWhatASearchBound(t *testing.T) {
	found := searchRig(t).call("request_tools", `{"operation":"send an email"}`, nil)
	testkit.Equal(t, len(found.Bound), 1)
	testkit.Equal(t, found.Bound[0].ID(), "app/send_mail")
}

func TestAReadOnlyCallRunsNothingElseAndAsksNobody(t *testing.T) {
	r := searchRig(t)
	r.Approve = binder.Pause
	readOnly := &binder.CallOptions{ReadOnly: true}
	testkit.Contains(t, r.call("call_tool", `{"name":"refund"}`, readOnly).Result.Parts[0].Text, "not read-only")
	r.call("call_tool", `{"name":"run_query"}`, readOnly)
	testkit.Equal(t, r.Ran, []string{"run_query"})
}

func TestCallCanBeApprovedInALaterRequest(t *testing.T) {
	r := searchRig(t)
	testkit.Equal(t, r.call("refund", "{}", nil).Outcome, binder.OutcomeRefused)

	r.Approve = func(context.Context, binder.Invocation) (bool, error) { return true, catalog.Errorf("Ask the owner.") }
	testkit.Equal(t, r.call("refund", "{}", nil).Result.Parts[0].Text, "Ask the owner.")

	r.Approve = binder.Pause
	_, err := r.Call(t.Context(), binder.Call{Name: "refund"}, nil)
	testkit.Equal(t, err, binder.ErrPaused)
	testkit.Equal(t, r.Ran, nil)

	r.Approve = func(context.Context, binder.Invocation) (bool, error) { return true, nil }
	r.call("refund", "{}", nil)
	testkit.Equal(t, r.Ran, []string{"refund"})
}

func TestTheMCPFormOfAResultIsForCallersAndAModelReadsText(t *testing.T) {
	const form = `{"content":[{"type":"audio","mimeType":"audio/wav","data":"UklGRg=="}],"structuredContent":{"seconds":3}}`
	giving := func(name string, result catalog.Result) catalog.Tool {
		return catalog.Func(name, "", func(context.Context, struct{}) (catalog.Result, error) { return result.WithMCP([]byte(form)), nil })
	}
	r := newRig(t, useAll("worded", "bare"), say("done"))
	r.Stock(giving("worded", catalog.TextResult("A recording.")), giving("bare", catalog.Result{}))
	r.Pin("worded", "bare")
	testkit.Equal(t, string(r.call("worded", "{}", nil).Result.MCP()), form)
	r.Tell("go")
	testkit.Equal(t, r.Results(), []string{"A recording.", `{"seconds":3}`})
	testkit.Lacks(t, string(testagent.Marshal(t, r.Conv)), "UklGRg")
}
