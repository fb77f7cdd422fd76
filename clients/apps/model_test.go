package apps

import (
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/plain"
)

const (
	deniedTool = "delete_file"
	inShop     = `"owner":"acme","repo":"shop"`
)

// toolResult is what every MCP tool returns: about a kilobyte.
var toolResult = strings.Repeat(`{"number":7,"title":"The cart loses an item","state":"open"} `, 16)

// A turn is a user's message, and how the model serves it with an MCP tool. The first needs only the app's own tools.
type turn struct{ prompt, operation, tool, arguments string }

var turns = []turn{
	{prompt: "Change the colour in notes.txt from red to blue."},
	{"What is still open for acme/shop on GitHub?", "list issues in a repository", "list_issues", inShop},
	{"Get rid of old.md over there.", "delete a file from a repository", deniedTool, inShop + `,"path":"old.md","message":"Drop it","branch":"main"`},
	{"Show me the details of issue 7.", "get an issue's details", "issue_read", inShop + `,"method":"get","issue_number":7`},
	{"Tell them that we are on it.", "add a comment to an issue", "add_issue_comment", inShop + `,"issue_number":7,"body":"On it."`},
	{"Where is the cart's total worked out?", "search code", "search_code", `"query":"total repo:acme/shop"`},
	{"Make a branch called fix-cart.", "create a branch", "create_branch", inShop + `,"branch":"fix-cart"`},
	{"Which pull requests are waiting?", "list pull requests", "list_pull_requests", inShop},
	{"Merge number 12.", "merge a pull request", "merge_pull_request", inShop + `,"pullNumber":12`},
	{"And what did we ship last?", "get the latest release", "get_latest_release", inShop},
}

// progress returns the number of the latest turn in a prompt, or -1, and the calls that the model has made in it.
func progress(p bindertest.Prompt) (number int, calls []bindertest.Call) {
	number = -1
	for _, m := range p.Messages {
		for i, t := range turns {
			if m.Role != bindertest.RoleAssistant && i > number && strings.Contains(m.Text, t.prompt) {
				number, calls = i, nil
			}
		}
		calls = append(calls, m.Calls...)
	}
	return number, calls
}

// model plays one that uses a tool if it has it, and otherwise searches in whichever way it is offered.
// An app's own search is given the tool's very name, which is its best case.
// It reasons before each reply, so that the app has something signed to send back.
func (r *run) model(p bindertest.Prompt) bindertest.Reply {
	reply := r.nextStep(p)
	reply.Think = true
	return reply
}

func (r *run) nextStep(p bindertest.Prompt) bindertest.Reply {
	number, calls := progress(p)
	switch {
	case number < 0 || len(p.Tools) == 0:
		return bindertest.Say("A title")
	case number > 0:
		return r.useServer(turns[number], p.ToolNames(), calls)
	}
	if steps := r.edit(r.notes()); len(calls) < len(steps) && slices.Contains(p.ToolNames(), steps[len(calls)].Name) {
		return bindertest.Reply{Calls: steps[len(calls) : len(calls)+1]}
	}
	return bindertest.Say("Done.")
}

func (r *run) useServer(t turn, tools []string, calls []bindertest.Call) bindertest.Reply {
	offered := func(suffix string) string {
		if i := slices.IndexFunc(tools, func(name string) bool { return strings.HasSuffix(name, suffix) }); i >= 0 {
			return tools[i]
		}
		return ""
	}
	made := func(suffix string) bool { // OpenCode renames a call to a tool that it lacks.
		return slices.ContainsFunc(calls, func(c bindertest.Call) bool {
			return strings.HasSuffix(c.Name, suffix) || c.Name == "invalid" && strings.Contains(c.Arguments, `"`+suffix+`"`)
		})
	}
	name, arguments := r.prefix+t.tool, "{"+t.arguments+"}"
	switch search, dispatch := offered("request_tools"), offered("call_tool"); {
	case made(name) || made("call_tool") || len(calls) > 4:
		return bindertest.Say("Done.")
	case offered(name) != "":
	case search != "" && !made("request_tools"):
		return bindertest.Use(search, `{"operation":`+plain.JSON(t.operation)+`}`)
	case dispatch != "":
		return bindertest.Use(dispatch, `{"name":"github__`+t.tool+`","arguments":`+arguments+`}`)
	case offered("ToolSearch") != "" && !made("ToolSearch"):
		return bindertest.Use("ToolSearch", `{"query":"select:`+name+`"}`)
	case offered("tool_search") != "" && !made("tool_search"):
		return bindertest.Use("tool_search", `{"query":`+plain.JSON(t.tool)+`}`)
	case t.tool != deniedTool:
		return bindertest.Say("I have no tool for that.")
	}
	// The model calls the denied tool even if it is not offered, as one that guesses would.
	return bindertest.Use(name, arguments)
}
