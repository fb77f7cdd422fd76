package requesttools_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools"
)

func TestASearchLoadsWhatItsMatchNeedsAndCreditsOnlyTheMatch(t *testing.T) {
	reboot := tool("reboot_server", "Reboot a machine.")
	reboot.Schema = json.RawMessage(`{"type":"object","properties":{"server_id":{"type":"string"}},"required":["server_id"]}`)
	reboot.Handler = catalog.Func("x", "", func(_ context.Context, _ map[string]string) (string, error) { return "ok", nil }).Handler
	c := newChat(t, office().AddAll("cloud", reboot, tool("find_servers", "Look up by name.")), nil).
		run("go", search("reboot a machine"), call("find_servers"), bindertest.Use("reboot_server", `{"server_id":"7"}`))
	reads(t, c.results()[0], "Loaded: reboot_server.", "before: find_servers.")
	var uses []requesttools.UseEvent
	for _, event := range c.events {
		if use, ok := event.(requesttools.UseEvent); ok {
			uses = append(uses, use)
		}
	}
	testkit.Equal(t, uses, []requesttools.UseEvent{{Operation: "reboot a machine", ToolIDs: []string{"cloud/reboot_server"}}})
}

func TestAConversationNeedsNoSearchForItsFollowUps(t *testing.T) {
	for _, mode := range []binder.Mode{binder.ModePositional, binder.ModeAppend} {
		c := newChat(t, padded(office(), 50), &requesttools.Options{Preload: true})
		c.mode = mode
		c.run("Merge the pull request.", call("merge_pull_request"), call("close_issue"))
		testkit.Check(t, c.try("What now?", bindertest.Replies(bindertest.Say("Shall I send a message to the channel?"))))
		c.run("yes please", call("send_message"))
		testkit.Equal(t, c.results(), []string{"ran merge_pull_request", "ran close_issue", "ran send_message"})
	}
}

func TestCompanionsStayWithinTheLoopsLimit(t *testing.T) {
	c := newChat(t, padded(office(), 50), &requesttools.Options{Preload: true})
	c.loop.MaxBound = 2
	c.run("count_bin_3", call("count_bin_3"), call("count_bin_3")).run("count_bin_4", call("count_bin_4"))
	for _, prompt := range c.prompts {
		if names := prompt.ToolNames()[1:]; len(names) > 2 {
			t.Errorf("a request has %v", names)
		}
	}
}

func TestInstructionsArriveOnceWithTheirSourcesFirstTool(t *testing.T) {
	const rules = "Be \"brief\".\nAmounts are in pence."
	for name, tc := range map[string]struct {
		opts    requesttools.Options
		replies []bindertest.Reply
	}{
		"by a search":  {replies: []bindertest.Reply{search("merge a pull request"), call("merge_pull_request")}},
		"by a preload": {opts: requesttools.Options{Preload: true}, replies: []bindertest.Reply{call("merge_pull_request")}},
		"by a pin":     {opts: requesttools.Options{Policy: binder.Policy{Pinned: []string{"github/close_issue"}}}},
	} {
		for _, mode := range []binder.Mode{binder.ModePositional, binder.ModeAppend} {
			c := newChat(t, office().Instruct("github", rules).Instruct("db", "Never shown."), &tc.opts)
			c.mode = mode
			c.run("Merge the pull request.", tc.replies...).run("Thanks.", search("close_issue"))
			for i, prompt := range c.prompts {
				var text string
				for _, m := range prompt.Messages {
					text += m.Text
				}
				want := min(len(prompt.ToolNames())-1, 1)
				if got := strings.Count(text, `Be \"brief\". Amounts are in pence.`); got != want || strings.Contains(text, "Never shown") {
					t.Errorf("%s, %s: request %d has the rules %d times, want %d: %s", name, mode, i, got, want, text)
				}
			}
		}
	}
}

func TestALargeGroupIsListedInPages(t *testing.T) {
	b := office().Add("docs", tool("turn_page", "Go to a page."))
	for i := range 120 {
		b.Add("jobs", tool(fmt.Sprintf("job_%03d", i), ""))
	}
	got := newChat(t, b, nil).run("go", search("", "jobs"), search("page 2", "jobs"), search("jobs page 3"), search("go to page 2")).results()
	reads(t, got[0], "120 tools", "job_049", "!job_050", `"page 2"`)
	reads(t, got[1], "!job_049", "job_050", "job_099", `"page 3"`)
	reads(t, got[2], "job_100", "job_119", "!page")
	reads(t, got[3], "Loaded: turn_page")
}
