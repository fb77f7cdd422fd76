package suite_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testserver"
)

func TestPromptIsTheSameOnEveryWire(t *testing.T) {
	want := bindertest.Prompt{
		Tools:  []bindertest.Tool{{Name: "a", Description: "Does it.", Schema: json.RawMessage(`{"type":"object"}`)}},
		System: "Be brief.",
		Messages: []bindertest.Message{
			{Role: bindertest.RoleUser, Text: "Look.", Images: 1},
			{Role: bindertest.RoleAssistant, Text: "Hello to you.", Calls: []bindertest.Call{
				{ID: "c1", Name: "a", Arguments: "{}"}, {ID: "c2", Name: "a", Arguments: "{}"},
			}},
			{Role: bindertest.RoleTool, Results: []bindertest.Result{
				{CallID: "c1", Name: "a", Text: "done"}, {CallID: "c2", Name: "a", Text: "done"},
			}},
			{Role: bindertest.RoleUser, Text: "Hello there."},
			{Role: bindertest.RoleSystem, Text: "Note."},
		},
	}
	const note = `{"role":"system","content":"Note."}`
	s := testserver.Start(t, sayOK, nil)
	for _, r := range []request{
		responses(function("a"),
			from("user", `{"type":"input_text","text":"Look."}`, `{"type":"input_image","image_url":"data:,","detail":"auto"}`),
			assistant, functionCall("c1"), functionCall("c2"), functionOutput("c1"), functionOutput("c2"), user, note,
		).plus(`"instructions":"Be brief."`),
		chat(chatTool("a"), from("developer", text("Be brief.")),
			from("user", text("Look."), `{"type":"image_url","image_url":{"url":"data:,"}}`),
			`{"content":"Hello to you.",`+chatCalls("c1", "c2")[1:], chatResult("c1"), chatResult("c2"), user, note),
		claude(tool("a"),
			from("user", text("Look."), `{"type":"image","source":{"type":"base64","media_type":"image/png","data":"AA=="}}`),
			from("assistant", text("Hello to you."), toolUse("c1"), toolUse("c2")),
			from("user", toolResult("c1", text("done")), toolResult("c2", text("done")), text("Hello there.")), note,
		).plus(`"system":"Be brief."`),
	} {
		x, _ := accept(t, s, r)
		testkit.Equal(t, x.Prompt, want, r.path)
		testkit.Equal(t, string(x.Body), r.body, "raw body")
	}
}

func TestPromptHoldsTheToolsThatAreCallableAtTheEnd(t *testing.T) {
	updated := func(def string) string { return strings.Replace(def, "Does it.", "New.", 1) }
	system := func(blocks ...string) string { return from("system", blocks...) }
	ab := list(tool("a"), deferred("b"))
	for _, c := range []struct {
		name string
		request
		want string // a star marks an updated definition
	}{
		{"item adds", responses(function("a"), user, additional(function("b"))), "a b"},
		{"item redefines an item", responses("", additional(function("a"), function("b")), user, additional(updated(function("a")))), "a* b"},
		{"item cannot redefine the top level", responses(function("a"), user, additional(updated(function("a")))), "a"},
		{"Responses deferred and hosted", responses(list(`{"type":"web_search"}`, `{"defer_loading":true,`+function("a")[1:]), user), ""},
		{"deferred", claude(ab, user), "a"},
		{"referenced", claude(ab, user, from("assistant", toolUse("c1")), from("user", toolResult("c1", reference("b")))), "a b"},
		{"added by reference", claude(ab, user, system(change("addition", "b"))), "a b"},
		{"redefined inline", claude(ab, user, system(updated(define("a")))), "a*"},
		{"removed", claude(ab, user, system(define("c"), change("removal", "a"))), "c"},
		{"added again", claude(ab, user, system(define("c"), define("d")), system(change("removal", "c"), change("addition", "c"))), "a d c"},
	} {
		x, _ := accept(t, testserver.Start(t, sayOK, nil), c.request)
		got := x.Prompt.ToolNames()
		for i, tool := range x.Prompt.Tools {
			if tool.Description == "New." {
				got[i] += "*"
			}
		}
		testkit.Equal(t, strings.Join(got, " "), c.want, c.name)
	}
}

func TestGeneratedCallIDsAvoidThoseInTheConversation(t *testing.T) {
	reply := bindertest.Reply{Calls: []bindertest.Call{{Name: "a"}, {Name: "a", ID: "call_2"}, {Name: "a"}}}
	_, body := accept(t, testserver.Start(t, always(reply), nil), chat("", user, chatCalls("call_1"), chatResult("call_1")))
	testkit.Equal(t, body.Get("choices.0.message.tool_calls.#.id").Raw, `["call_3","call_2","call_4"]`, "ids")
	testkit.Equal(t, reply.Calls[0].ID, "", "the script's own reply")
}

func TestScriptThatRunsOutIsAClientError(t *testing.T) {
	s := testserver.Start(t, bindertest.Replies(bindertest.Say("OK.")), nil)
	accept(t, s, chat("", user))
	refuse(t, s, chat("", user), "the script ran out: this is request 2")
}
