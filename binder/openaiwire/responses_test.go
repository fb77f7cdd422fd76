package openaiwire_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/openaiwire"
	"github.com/toolcrib/toolcrib/internal/testkit/canned"
)

// bothForms returns a response with these items, whole and as a stream. ending has its other members.
func bothForms(ending string, items ...string) map[string]string {
	var events []string
	for _, item := range items {
		events = append(events, `{"type":"response.output_item.done","item":`+item+`}`)
	}
	return map[string]string{
		"whole":    `{` + ending + `,"output":[` + strings.Join(items, ",") + `]}`,
		"streamed": canned.Stream(append(events, `{"type":"response.completed","response":{`+ending+`,"output":[]}}`)...),
	}
}

func responsesProbe(t *testing.T, model, first string) (*probe, *canned.Client) {
	t.Helper()
	client := canned.New(first, responsesDone)
	opts := &openaiwire.ResponsesOptions{Mode: binder.ModePositional}
	return newProbe(t, openaiwire.Responses(cannedConfig(client), model, opts), !strings.HasPrefix(first, "{")), client
}

func TestResponsesReplaysOutputItemsWhole(t *testing.T) {
	items := []string{
		`{"type":"reasoning","id":"rs_1","summary":[],"content":[{"type":"reasoning_text","text":"Hm."}],"encrypted_content":"secret"}`,
		`{"type":"tool_search_call","execution":"server","arguments":{"paths":["f"]}}`,
		`{"type":"message","role":"assistant","phase":"commentary","content":[{"type":"output_text","text":"Looking."}],"new":9007199254740993}`,
		`{"type":"function_call","call_id":"c","name":"f","namespace":"crm","arguments":"{ \"z\": 1 }"}`,
	}
	withAuthor := `{"created_by":"model",` + items[3][1:]
	for name, first := range bothForms(`"status":"completed"`, items[0], items[1], items[2], withAuthor) {
		t.Run(name, func(t *testing.T) {
			p, client := responsesProbe(t, "gpt-5.6", first)
			p.run(t)
			p.wantCalls(t, `f{ "z": 1 }`)
			wantSent(t, client, map[string]string{
				"input.2": items[0], "input.3": items[1], "input.4": items[2], "input.5": items[3],
				"input.6": `{"type":"function_call_output","call_id":"c","output":"(no output)"}`,
			})
			if text := p.conv.Messages()[2].Text(); text != "Looking." {
				t.Errorf("text = %q, want no reasoning in it", text)
			}
		})
	}
}

func TestResponsesAddsANamespaceOnlyForModelsThatNeedOne(t *testing.T) {
	p, client := responsesProbe(t, "gpt-5.6", bothForms(`"status":"completed"`, `{"type":"function_call","call_id":"c","name":"f","arguments":""}`)["whole"])
	p.run(t)
	for model, want := range map[string]string{"gpt-5.6-sol": "", "gpt-6-sol": "", "gpt-5.5": `"f"`, "gpt-5-mini": `"f"`, "gpt-4o": `"f"`, "o3": `"f"`} {
		p.loop.Model = openaiwire.Responses(cannedConfig(client), model, &openaiwire.ResponsesOptions{Mode: binder.ModePositional})
		p.run(t)
		wantSent(t, client, map[string]string{"model": `"` + model + `"`, "input.2.namespace": want, "input.2.arguments": `"{}"`})
	}
}

func TestResponsesShortensACallIDThatItWouldRefuse(t *testing.T) {
	call := `{"type":"function_call","call_id":"` + strings.Repeat("c", 65) + `","name":"f","arguments":"{}"}`
	p, client := responsesProbe(t, "gpt-5.6", bothForms(`"status":"completed"`, call)["whole"])
	p.run(t)
	if id := client.Sent("input.2.call_id"); len(id) > 64 || id != client.Sent("input.3.call_id") {
		t.Errorf("call IDs = %s", client.Sent("input.#.call_id"))
	}
}

func TestResponsesThatDidNotCompleteRunNoCall(t *testing.T) {
	const call = `{"type":"function_call","call_id":"c","name":"f","arguments":""`
	for _, c := range []struct {
		ending, call string
		want         binder.Fault
	}{
		{`"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"}`, "}", binder.FaultTruncated},
		{`"status":"incomplete","incomplete_details":{"reason":"content_filter"}`, "}", binder.FaultRefused},
		{`"status":"completed"`, `,"status":"incomplete"}`, binder.FaultTruncated},
		{`"status":"failed","error":{"code":"server_error","message":"Sorry."}`, "}", binder.FaultUnavailable},
		{`"status":"failed","error":{"code":"context_length_exceeded","message":"Too long."}`, "}", binder.FaultRejected},
		{`"status":"cancelled"`, "}", binder.FaultUnavailable},
	} {
		for _, first := range bothForms(c.ending, call+c.call) {
			p, _ := responsesProbe(t, "gpt-5.6", first)
			_, err := p.loop.Run(t.Context(), &p.conv, "Go.")
			if e, ok := errors.AsType[*binder.ModelError](err); !ok || e.Fault != c.want {
				t.Errorf("error = %v, want %q for %s", err, c.want, first)
			}
			p.wantCalls(t)
		}
	}
}

func TestResponsesStreamsTheTextThatItReturns(t *testing.T) {
	message := func(text string) string {
		return `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"` + text + `"}]}`
	}
	p, _ := responsesProbe(t, "gpt-5.6", canned.Stream(
		`{"type":"response.output_text.delta","output_index":0,"delta":"One."}`,
		`{"type":"response.output_text.delta","output_index":1,"delta":"Tw"}`,
		`{"type":"response.output_text.delta","output_index":1,"delta":"o."}`,
		`{"type":"response.completed","response":{"output":[`+message("One.")+`,`+message("Two.")+`]}}`))
	if reply := p.run(t); reply.Text != "One.\nTwo." || p.streamed != reply.Text {
		t.Errorf("the reply is %q, and %q was streamed", reply.Text, p.streamed)
	}
}
