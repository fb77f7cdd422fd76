package requesttools_test

import (
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools"
)

func TestAFollowUpPreloadsNothing(t *testing.T) {
	tools := office().Add("hr", tool("weekly_report", "Report on the last week."))
	c := newChat(t, tools, &requesttools.Options{Preload: true}).run("Merge the pull request.").run("and for last week?")
	testkit.Equal(t, c.loaded(), []string{"merge_pull_request"})
}

func TestPreloadIsStricterWhereAChangeCostsALongPromptItsCache(t *testing.T) {
	const doubtful, certain = "Were the documents similar in tone?", "Merge the pull request."
	long := strings.Repeat("Lorem ipsum. ", 5000)
	for name, tc := range map[string]struct {
		mode           binder.Mode
		before, second string
		want           []string
	}{
		"early in a conversation":  {binder.ModeAppend, "Hello.", doubtful, []string{"vectorSearch", "run_query"}},
		"late":                     {binder.ModeAppend, long, doubtful, nil},
		"late, but beyond doubt":   {binder.ModeAppend, long, certain, []string{"merge_pull_request", "close_issue", "create_issue"}},
		"late, and the cache kept": {binder.ModePositional, long, doubtful, []string{"vectorSearch", "run_query"}},
	} {
		t.Run(name, func(t *testing.T) {
			c := newChat(t, office(), &requesttools.Options{Preload: true})
			c.mode = tc.mode
			testkit.Equal(t, c.run(tc.before).run(tc.second).loaded(), tc.want)
		})
	}
}

func TestARunnerUpAloneDoesNotCostALongPromptItsCache(t *testing.T) {
	const request = "Close the issue in the repository."
	fresh := newChat(t, padded(office(), 50), &requesttools.Options{Preload: true})
	testkit.Equal(t, fresh.run(request).loaded(), []string{"close_issue", "create_issue"})

	late := newChat(t, padded(office(), 50).Add("desk", tool("close_ticket", "Close a ticket or an issue.")), &requesttools.Options{Preload: true})
	late.mode = binder.ModeAppend
	before := late.run(strings.Repeat("Lorem ipsum. ", 5000), search("close_issue")).loaded()
	testkit.Equal(t, late.run("Close the issue.").loaded(), before)
}

func TestThePreloadThresholdAndTheBudgetCanBeSet(t *testing.T) {
	const request = "Close the issue in the repository."
	testkit.Equal(t, newChat(t, padded(office(), 50), &requesttools.Options{Preload: true, PreloadThreshold: 1}).run(request).loaded(),
		nil)
	c := newChat(t, padded(office(), 50), &requesttools.Options{MaxTokens: 1}).run("go", search(request))
	testkit.Equal(t, c.loaded(), []string{"close_issue"})
	reads(t, c.results()[0], "not loaded: create_issue")
}

func TestToolsWithNoSourceAreDescribedByTheirSubjects(t *testing.T) {
	loose := func(names ...string) *catalog.Catalog {
		b := catalog.NewBuilder().Add("maps", tool("find_route", ""))
		for _, name := range names {
			b.Import("", tool(name, ""))
		}
		return build(t, b)
	}
	live := catalog.NewLive(loose("get_invoice", "listInvoices", "void_invoice", "s3_upload", "get_payroll"))
	policy := binder.Policy{Visible: hiding(func(e *catalog.Entry) bool { return e.Name() == "get_payroll" })}
	c := chatWith(t, requesttools.New(live, &requesttools.Options{Policy: policy})).run("go", search("xyzzy"))
	for _, text := range []string{c.last().Tools[0].Description, c.results()[0]} {
		reads(t, text, "Subjects include: invoice, s3, upload, void.", "Groups: maps.", "!payroll")
	}

	before := len(c.last().Messages)
	live.Replace(loose("get_invoice", "get_refund"))
	testkit.Equal(t, len(c.run("again").last().Messages), before+2) // New subjects are no news.
}
