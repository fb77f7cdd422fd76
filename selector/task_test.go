package selector_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/tokens"
	"github.com/toolcrib/toolcrib/selector"
)

// taking makes a tool that requires one parameter.
func taking(name, description, parameter, schema string) catalog.Tool {
	return catalog.Tool{
		Name: name, Description: description, Handler: idle,
		Schema: fmt.Appendf(nil, `{"type":"object","properties":{%[1]q:%s},"required":[%[1]q]}`, parameter, schema),
	}
}

const anyString = `{"type":"string"}`

// cloud adds a source that is too large to be bound whole.
func cloud(b *catalog.Builder) *catalog.Builder {
	for _, thing := range []string{"volume", "network", "image", "firewall", "zone", "server", "bucket", "queue", "router", "snapshot"} {
		billed := " " + strings.Repeat("So it is. ", 60)
		b.AddAll("cloud",
			tool("list_"+thing+"s", "List the "+thing+"s."),
			taking("get_"+thing, "Get a "+thing+"."+billed, thing+"_id", anyString),
			taking("rename_"+thing, "Rename a "+thing+"."+billed, thing+"_id", anyString),
			taking("delete_"+thing, "Delete a "+thing+".", thing+"_id", anyString))
	}
	return b.Add("cloud", taking("reboot_server", "Reboot a machine.", "server_id", anyString))
}

func preload(tb testing.TB, s *selector.Selector, q selector.Query) selector.Result {
	tb.Helper()
	result, err := s.Preload(tb.Context(), q)
	testkit.Check(tb, err)
	return result
}

func toolNames(result selector.Result) (all []string) {
	for _, tool := range result.Tools() {
		all = append(all, tool.Name())
	}
	return all
}

// needed returns the names of the tools that came along because another needs them.
func needed(result selector.Result) (all []string) {
	for _, c := range result.Companions {
		if c.For != nil {
			all = append(all, c.Tool.Name())
		}
	}
	return all
}

func after(s *selector.Selector, ids ...string) (c selector.Context) {
	for _, id := range ids {
		c.Called = append(c.Called, s.Catalog().Lookup(id))
	}
	return c
}

func TestNeedsAreInferredFromDefinitions(t *testing.T) {
	described := func(description string) string { return fmt.Sprintf(`{"type":"string","description":%q}`, description) }
	returning := tool("get_diary", "Get a day's plans.")
	returning.MCP = json.RawMessage(`{"outputSchema":{"properties":{"plans":{"items":{"properties":{"slot_id":{}}}}}}}`)
	listing := tool("get_board", "Get the board.")
	listing.Returns = []string{"card.id"}
	others := []catalog.Tool{
		tool("list_parcels", "List parcels."), tool("list_parcel_labels", "List labels."), tool("delete_crates", "Delete all crates."),
		taking("get_parcel", "Get a parcel.", "parcel_id", anyString), taking("van_get_by_name", "Retrieves a van.", "name", anyString),
		taking("list_parcel_notes", "List notes.", "parcel_id", anyString), tool("search_depots", "Search by town."),
		tool("get_current_user", "Say who is signed on."), tool("list_users", "List users."), tool("login", "Start work."),
		tool("list_pallets", "Deprecated: use stock."), tool("open_shift", "Start a shift."), returning, listing,
		tool("list_routes", "List routes."), taking("get_route", "Get a route.", "route", anyString),
		taking("get_route_external", "Get a route.", "route_external_id", anyString),
	}
	for name, tc := range map[string]struct {
		tool catalog.Tool
		want []string
	}{
		"a named ID":            {taking("act", "", "parcelId", anyString), []string{"list_parcels"}},
		"a bare ID":             {taking("parcel_weigh", "", "id", anyString), []string{"list_parcels"}},
		"a described ID":        {taking("act", "", "which", described("The ID of the parcel.")), []string{"list_parcels"}},
		"a Go client's object":  {taking("act", "", "van", `{"type":"object","properties":{"ID":{"type":"integer"}}}`), []string{"van_get_by_name"}},
		"a Go client's number":  {taking("weigh_parcel", "", "parcel", `{"type":"integer"}`), []string{"list_parcels"}},
		"a getter's key":        {taking("close_route", "", "route", anyString), []string{"list_routes"}},
		"a qualified ID":        {taking("act", "", "route_external_id", anyString), []string{"list_routes"}},
		"an ID in a body":       {taking("act", "", "body", `{"type":"object","properties":{"van_id":{}},"required":["van_id"]}`), []string{"van_get_by_name"}},
		"two steps":             {taking("act", "", "note_id", anyString), []string{"list_parcel_notes", "list_parcels"}},
		"an output schema":      {taking("act", "", "slot_id", anyString), []string{"get_diary"}},
		"returned fields":       {taking("act", "", "card_id", anyString), []string{"get_board"}},
		"a pointer in prose":    {taking("act", "", "geoId", described("Taken from the depot search.")), []string{"search_depots"}},
		"a tool by its name":    {tool("act", "Acts. Call open_shift first."), []string{"open_shift"}},
		"the user":              {taking("act", "", "user_id", anyString), []string{"get_current_user"}},
		"a session":             {taking("act", "", "session_token", anyString), []string{"login"}},
		"not an alternative":    {tool("act", "Acts. For the first step use open_shift instead."), nil},
		"nothing that deletes":  {taking("act", "Call delete_crates first.", "crate_id", anyString), nil},
		"nothing deprecated":    {taking("act", "", "pallet_id", anyString), nil},
		"nor one by its name":   {tool("act", "Acts. Call list_pallets first."), nil},
		"not after a therefore": {tool("act", "Acts. It is therefore like open_shift."), nil},
		"nothing for a name":    {taking("act", "", "parcel", described("The ID or name of the parcel.")), nil},
		"nor for a named key":   {taking("close_route", "", "route", described("Name of the route.")), nil},
		"nothing for mere text": {taking("send_parcel", "", "parcel", anyString), nil},
		"not in another source": {taking("act", "", "issue_id", anyString), nil},
	} {
		s := index(t, build(t, office().AddAll("post", others...).Add("post", tc.tool)), nil)
		wantSet(t, name, needed(ask(t, s, selector.Query{Text: "post/" + tc.tool.Name})), tc.want...)
	}
}

func TestAPrefixOfAllNamesHidesNoSearch(t *testing.T) {
	s := index(t, build(t, office().AddAll("box",
		tool("box_search", "Search for files."), tool("box_file_list_comments", "List comments."),
		taking("box_lock", "Lock it.", "fileId", anyString))), nil)
	wantSet(t, "needs", needed(ask(t, s, selector.Query{Text: "box_lock"})), "box_search")
}

func TestANeedSaysWhyItCameAndGivesWayToWhatIsKnown(t *testing.T) {
	s := index(t, build(t, cloud(office())), nil)
	got := ask(t, s, selector.Query{Text: "reboot the machine web-03"}).Companions
	testkit.Equal(t, len(got), 1)
	testkit.Equal(t, []string{got[0].Tool.Name(), got[0].For.Name(), got[0].Why}, []string{"list_servers", "reboot_server", "finds server_id"})

	for name, q := range map[string]selector.Query{
		"the ID is given":      {Text: "reboot server 4711", Limit: 1},
		"the finder is hidden": {Text: "reboot_server", Visible: not(named("list_servers"))},
		"the finder is pinned": {Text: "reboot_server", Free: named("list_servers")},
		"it does not fit":      {Text: "reboot_server", MaxTokens: 1},
	} {
		wantSet(t, name, needed(ask(t, s, q)))
	}
}

func TestAnIDIsGivenAfterAnyFormOfItsThing(t *testing.T) {
	s := index(t, build(t, office().AddAll("law", tool("list_policies", "List them."), taking("renew", "Renew it.", "policy_id", anyString))), nil)
	for text, want := range map[string][]string{"renew the policy": {"list_policies"}, "renew policy 12": nil, "renew policy\n12": nil} {
		wantSet(t, text, needed(ask(t, s, selector.Query{Text: text, Limit: 1})), want...)
	}
}

func TestAStatedNeedReplacesInferenceAndMayBeInAnotherSource(t *testing.T) {
	drain := taking("drain_server", "Drain a machine.", "server_id", anyString)
	drain.Needs = []string{"chat/send_message"}
	s := index(t, build(t, cloud(office()).Add("cloud", drain)), nil)
	wantSet(t, "stated", needed(ask(t, s, selector.Query{Text: "drain_server"})), "send_message")
	wantSet(t, "hidden", needed(ask(t, s, selector.Query{Text: "drain_server", Visible: not(named("send_message"))})))
}

func TestATenantsToolsHaveNeedsToo(t *testing.T) {
	s := testkit.Must(index(t, build(t, office()), nil).With(t.Context(), build(t, cloud(catalog.NewBuilder()))))
	wantSet(t, "needs", needed(ask(t, s, selector.Query{Text: "reboot_server"})), "list_servers")
}

func TestAFollowUpStaysWithTheSubjectUnlessItNamesAnother(t *testing.T) {
	s := index(t, build(t, cloud(office()).
		Add("browser", tool("close", "Close the page.")).Add("chat", tool("close_conversation", "Close a conversation.")).
		AddAll("desk", tool("get_ticket", "Show a ticket."), tool("set_state", "Reopen, close or park a ticket."))), nil)
	for _, tc := range []struct{ called, message, want string }{
		{"desk/get_ticket", "now close it", "set_state"},
		{"desk/get_ticket", "now close the conversation", "close_conversation"},
		{"desk/get_ticket", "What is the weather in Oslo?", "get_weather"},
		{"cloud/get_zone", "delete it", "delete_zone"},
		{"cloud/get_zone", "rename that one to blue", "rename_zone"},
		{"cloud/get_zone", "delete the bucket", "delete_bucket"},
	} {
		got := bound(preload(t, s, selector.Query{Text: tc.message, Context: after(s, tc.called)}).Matches)
		if len(got) == 0 || got[0] != tc.want || tc.want == "set_state" && len(got) > 1 {
			t.Errorf("%q after %s bound %v; want %s first", tc.message, tc.called, got, tc.want)
		}
	}
}

func TestABareAnswerFindsWhatWasOffered(t *testing.T) {
	s := index(t, build(t, cloud(office())), nil)
	offer := selector.Context{Reply: strings.Repeat("The weather is fine. ", 20) + strings.Repeat("That is all. ", 20) + "Shall I merge the pull request?"}
	for _, answer := range []string{"yes please", "ja, bitte", "はい"} {
		wantSet(t, answer, bound(preload(t, s, selector.Query{Text: answer, Context: offer}).Matches), "merge_pull_request")
	}
	wantSet(t, "no offer", toolNames(preload(t, s, selector.Query{Text: "ok", Context: selector.Context{Reply: "Screenshot taken."}})))
	wantSet(t, "a new request", bound(preload(t, s, selector.Query{Text: "No, take a screenshot.", Context: offer}).Matches), "take_screenshot")
}

func TestOnlyTheUsersOwnWordsStateNeeds(t *testing.T) {
	s := index(t, build(t, cloud(office())), nil)
	const request, notes = "Take a screenshot.", "Merge each pull request soon. Create an issue for a bug. Never reboot a machine."
	for name, message := range map[string]string{
		"a block before": "<system-reminder>\n" + notes + "\n</system-reminder>\n" + request,
		"a block after":  request + ` <context kind="notes">` + notes + "</context>",
		"nested blocks":  "<a><a>" + notes + "</a>" + notes + "</a>" + request,
		"a long block":   "<rules>" + strings.Repeat(notes, 1000) + "</rules>" + request,
		"both in tags":   "<env>" + notes + "</env><user_query>" + request + "</user_query>",
		"fenced code":    request + "\n```\nmerge_pull_request()\n```",
		"a log":          "10:01 ERROR reboot server timed out\n2026-01-02T10:02:03Z create issue failed\n" + request,
		"a Go trace":     request + "\npanic: reboot server\n\ngoroutine 1 [running]:\nmain.reboot_server(0x1)\n\t/src/reboot.go:12 +0x1d",
		"a Python trace": "Traceback (most recent call last):\n  File \"a.py\", line 3, in create_issue\n    send_message(x)\nKeyError: 'channel'\n" + request,
		"a Java trace":   request + "\njava.io.IOException: reset password\n\tat app.Users.createUser(Users.java:10)",
		"code as it is":  request + "\nfunc deleteRepository() {\n\treturn createIssue(title)\n}",
		"CRLF":           "<x>\r\n" + notes + "\r\n</x>\r\n" + request + "\r\n",
	} {
		wantSet(t, name, toolNames(preload(t, s, selector.Query{Text: message})), "take_screenshot")
	}

	repeated := selector.Query{Text: notes + " " + request, Context: selector.Context{Message: notes + " Hello."}}
	wantSet(t, "notes that come every time", toolNames(preload(t, s, repeated)), "take_screenshot")
	for name, message := range map[string]string{
		"notes with no tags": notes + " Be brief.\n\n" + request,
		"a long paste":       strings.Repeat("Lorem ipsum dolor. ", 2000) + "\n\n" + request,
		"a fence's language": "Now```screenshot\npage 1\n```",
		"markup":             "Now take a <b>screenshot</b>.",
		"a list":             "Please:\n  - take a screenshot\n  - get the weather",
	} {
		if got := toolNames(preload(t, s, selector.Query{Text: message})); !slices.Contains(got, "take_screenshot") {
			t.Errorf("%s: preloaded only %v", name, got)
		}
	}
	wantSet(t, "a log alone", toolNames(preload(t, s, selector.Query{Text: "ERROR reboot server\nERROR reboot server"})))
}

func TestASmallSourceComesWholeOnceItIsInUse(t *testing.T) {
	s := index(t, build(t, cloud(office())), nil)
	tracker := []string{"create_issue", "get_issue", "list_issues", "merge_pull_request", "invite_member"} // and not delete_repository
	const request = "Merge the pull request."
	for name, tc := range map[string]struct {
		query selector.Query
		want  []string
	}{
		"not for a lone request": {selector.Query{Text: request}, []string{"merge_pull_request"}},
		"after a call":           {selector.Query{Context: after(s, "tracker/get_issue")}, tracker},
		"if changes are dear":    {selector.Query{Text: request, Context: selector.Context{ChangesAreDear: true}}, tracker},
		"not a large one":        {selector.Query{Context: after(s, "cloud/get_zone")}, nil},
		"not beyond the budget":  {selector.Query{Context: after(s, "tracker/get_issue"), MaxTokens: 100}, nil},
	} {
		wantSet(t, name, toolNames(preload(t, s, tc.query)), tc.want...)
	}
}

func TestPreloadKeepsToItsLimitsWhateverItIsGiven(t *testing.T) {
	cat := build(t, cloud(office()))
	s, all := index(t, cat, nil), slices.Collect(cat.All())
	random := rand.New(rand.NewPCG(1, 2))
	pieces := func(n int) (text string) {
		for range random.IntN(n) {
			tool := all[random.IntN(len(all))]
			text += []string{tool.Name(), tool.Source(), strings.ReplaceAll(tool.Name(), "_", " "), "<a>", "</a>", "```", "\xff"}[random.IntN(7)]
			text += []string{" ", ". ", "; ", "\n", "\n\n"}[random.IntN(5)]
		}
		return text
	}
	for range 500 {
		hidden := all[random.IntN(len(all))]
		q := selector.Query{
			Text: pieces(8), Limit: 1 + random.IntN(6), MaxTokens: 1 + random.IntN(1500),
			Visible: func(e *catalog.Entry) bool { return e != hidden },
			Context: selector.Context{Called: all[random.IntN(len(all)):], Message: pieces(3), Reply: pieces(3), ChangesAreDear: random.IntN(2) == 0},
		}
		result, spent := preload(t, s, q), 0
		for i, tool := range result.Tools() {
			if spent += tokens.Estimate(tool.Definition()); tool == hidden || slices.Index(result.Tools(), tool) != i {
				t.Fatalf("%q bound %s, which is hidden or bound twice", q.Text, tool.ID())
			}
		}
		if spent > q.MaxTokens || len(result.Matches) > q.Limit {
			t.Fatalf("%q spent %d of %d tokens, with %d of %d matches", q.Text, spent, q.MaxTokens, len(result.Matches), q.Limit)
		}
		testkit.Equal(t, toolNames(preload(t, s, q)), toolNames(result))
	}
}

func TestADeprecatedTwinDoesNotOutrankTheLiveTool(t *testing.T) {
	for _, mark := range []string{"Deprecated: use another.", "[DEPRECATED]", "This operation is deprecated.", "(deprecated)"} {
		b := office().Add("yard", tool("fetch_all", "List crates. The sort parameter is deprecated."))
		for i := range 12 {
			b.Add("yard", tool(fmt.Sprint("list_v", i), "List crates. "+mark))
		}
		s := index(t, build(t, b), nil)
		wantFirst(t, s, "list crates", "fetch_all")
		wantFirst(t, s, "list_v3", "list_v3")
	}
}

// selfJudging is sure of a match only if its scores are still as it left them, which is how the hybrid tells that no word is shared.
type selfJudging struct{ scripted }

func (r selfJudging) Index(context.Context, []selector.Document) (selector.Index, error) {
	return r, nil
}

func (r selfJudging) Score(_ context.Context, req *selector.Request) (selector.Assessment, error) {
	copy(req.Scores[0], r.scores)
	return selector.Assessment{Strength: func(text, doc int) selector.Strength {
		return map[bool]selector.Strength{true: selector.Fair}[req.Scores[text][doc] == r.scores[doc]]
	}}, nil
}

func TestARankerFindsItsScoresAsItLeftThem(t *testing.T) {
	for _, description := range []string{"Deprecated.", "Live."} {
		s := index(t, build(t, catalog.NewBuilder().Add("s", tool("a", description))), selfJudging{scripted{scores: []float32{1}}})
		wantSet(t, description, bound(search(t, s, "widgets")), "a")
		wantSet(t, description+" In use.", bound(ask(t, s, selector.Query{Text: "widgets", Context: after(s, "s/a")}).Matches), "a")
	}
}

func TestAWordOfStateDoesNotHideTheToolThatLists(t *testing.T) {
	for _, state := range []string{"open", "active", "overdue"} {
		b := catalog.NewBuilder().Add("", tool("list_repairs", "List repairs.")).Add("", tool("open_repair", "Start a repair."))
		for i := range 30 {
			about := "It is used in repairs."
			if i < 6 {
				about = "It can have many " + state + " repairs."
			}
			b.Add("", tool(fmt.Sprintf("get_part%c", 'a'+i%26)+strings.Repeat("x", i/26), about))
		}
		s := index(t, build(t, b), nil)
		wantFirst(t, s, "list "+state+" repairs", "list_repairs")
		wantFirst(t, s, "open a repair", "open_repair")
	}
}
