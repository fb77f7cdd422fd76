package wiretest_test

import (
	"errors"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools"
)

func searchFor(id string) bindertest.Reply {
	return bindertest.Use("request_tools", `{"operation":"`+id+`"}`)
}

// sentCalls returns the names of the calls in the last request on Chat, as JSON.
func (a *agent) sentCalls() string {
	return gjson.GetBytes(a.last().Body, "messages.#.tool_calls.#.function.name|@flatten").Raw
}

func TestChatLeavesOutASearchThatOnlyLoadedTools(t *testing.T) {
	const without, with = `["z"]`, `["request_tools","z"]`
	talking := searchFor("app/z")
	talking.Text = "Let me look."
	for name, c := range map[string]struct {
		w      target
		search bindertest.Reply
		want   string
	}{
		"bare":           {chat, searchFor("app/z"), without},
		"on Mistral":     {target{"chat", "mistral-large-latest", binder.ModeAppend}, searchFor("app/z"), without},
		"with text":      {chat, talking, with},
		"with reasoning": {target{"chat", "deepseek-v4", binder.ModeAppend}, thinking(searchFor("app/z")), with},
		"signed":         {target{"chat", "gemini-3-pro", binder.ModeAppend}, searchFor("app/z"), with},
	} {
		t.Run(name, func(t *testing.T) {
			each(t, []target{c.w}, func(t *testing.T, a *agent) {
				a.loop.Tools, a.reloads = requesttools.New(&a.live, nil), true
				a.send(message(), c.search, a.use("z", 1))
				a.send(message())
				testkit.Equal(t, a.ran, []string{"z v1 1"}, "calls that ran")
				testkit.Equal(t, a.sentCalls(), c.want, "calls that are sent")
				testkit.Equal(t, a.misses(2), 0, "misses after the search")
			})
		})
	}
}

func TestChatKeepsASearchThatStandsBetweenTwoUserMessages(t *testing.T) {
	a := newAgent(t, chat)
	a.loop.Tools, a.loop.MaxSteps = requesttools.New(&a.live, nil), 1
	if _, err := a.try(message(), searchFor("app/z")); !errors.Is(err, binder.ErrStepLimit) {
		t.Fatal(err)
	}
	a.send(message())
	testkit.Equal(t, a.sentCalls(), `["request_tools"]`, "calls that are sent")
}

func TestOwnLoopOnChatLeavesOutASearchToo(t *testing.T) {
	o := ownLoop{agent: newAgent(t, chat)}
	o.loop.Tools = requesttools.New(&o.live, nil)
	if err := o.ask(searchFor("app/z"), o.use("z", 1)); err != nil {
		t.Fatal(err)
	}
	testkit.Equal(t, o.ran, []string{"z v1 1"}, "calls that ran")
	testkit.Equal(t, o.sentCalls(), `["z"]`, "calls that are sent")
}
