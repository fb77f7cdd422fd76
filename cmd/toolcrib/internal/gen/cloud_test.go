package gen_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/gen"
	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/gen/internal/awkward"
	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/gen/internal/cloud"
	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/gen/internal/cloud/tools"
	released "github.com/toolcrib/toolcrib/cmd/toolcrib/internal/gen/testdata/released"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

var cloudRequest = gen.Request{Dir: "internal/cloud/tools", Package: "..", Out: "tools_gen.go", All: true, Names: []string{"Client"}, Only: []string{"Snapshot:Server.ID"}}

func cloudCatalog(log *[]string) *catalog.Catalog {
	return testkit.Must(catalog.NewBuilder().AddAll("", tools.ClientTools(cloud.New(log))...).Build())
}

func TestAClientGetsWhatTheModelMeantAndTheModelHearsWhatHappened(t *testing.T) {
	for _, c := range []struct{ tool, arguments, want, sent string }{
		{"servers_images", `{}`, `{"next_page":"2","result":[{"ID":1,"Name":"","Size":0}]}`, ""},
		{"servers_get", `{"id":1}`, `{"ID":1,"Name":"web","Created":null,"Image":null}`, ""},
		{"servers_get", `{"id":2}`, "failed: HTTP 404", ""},
		{"servers_exists", `{"value":2}`, "false", ""},
		{"servers_delete", `{"status":204}`, "Done.", ""},
		{"servers_delete", `{"status":403}`, "failed: HTTP 403", ""},
		{"servers_resize", `{"status":400}`, "The service answered HTTP 400 Bad Request. Its message: the size is unknown", ""},
		{"servers_resize", `{"status":503}`, "The service failed with HTTP 503 Service Unavailable. If the call changes something, it may have taken effect.", ""},
		{"servers_reboot", `{"ID":7}`, "Done.", `{"reboot", 7}`},
		{"servers_snapshot", `{"ID":7}`, "Done.", `{"{7"}`},
		{"servers_replace", `{"ID":7,"Name":"web","Created":"2024-01-01T00:00:00Z"}`, "Done.", `{"{7 web"}`},
		{"servers_create", `{"Name":"web","Image":{"Name":"debian"}}`, "Done.", `{"web", 0, "debian", ""}`},
		{"servers_project", `{"pid":42}`, "Done.", `{42, 1}`},
		{"servers_project", `{"pid":"a/b"}`, "Done.", `{"a/b", 1}`},
		{"servers_zone", `{"zone":9007199254740993}`, "true", ""},
		{"servers_list", `{"status":200}`, `{"items":[4,3,2,1,0]}`, ""},
		{"servers_list", `{"status":200,"limit":2}`, `{"items":[4,3],"more":"There are more items than these. Narrow the request to see them."}`, ""},
		{"servers_list", `{"status":401}`, "The service answered HTTP 401 Unauthorized.", ""},
		{"servers_ping", `{}`, "Done.", `{0}`},
		{"chat_history", `{"Channel":"general","Limit":3}`, "Done.", `{3}`},
		{"chat_history", `{"Channel":"random"}`, "The service answered channel_not_found.", ""},
		{"rows_update", `{"ID":1,"Active":true,"Tags":[],"VAT":"DE123","Plan":"pro","Note":null}`, "DE123",
			`{1, true, []string{}, sql.NullString{String:"DE123", Valid:true}, cloud.NullPlan{Plan:"pro", Valid:true}}`},
		{"rows_update", `{"ID":1,"Active":true,"Tags":[],"VAT":null,"Plan":null,"Note":"a"}`, "null",
			`{1, true, []string{}, sql.NullString{String:"", Valid:false}, cloud.NullPlan{Plan:"", Valid:false}}`},
		{"rows_pause", `{"value":1,"wait":{"Wait":"1us"}}`, "Done.", `{cloud.NullWait{Wait:1000, Valid:true}}`},
		{"rows_store", `{"ID":0,"Text":null}`, `{"ID":7,"Text":null}`, ""},
		{"rows_store", `{"ID":0}`, "missing property 'Text'", ""},
		{"rows_load", `{"id":1}`, `{"ID":1,"Text":"a"}`, ""},
		{"rows_load", `{"id":2}`, "Nothing was found.", ""},
		{"rows_copy", `{"ID":0,"Text":"a"}`, `{"ID":7,"Text":"a"}`, ""},
		{"rows_load_settings", `{}`, `{"Theme":"dark"}`, ""},
		{"rows_admit", `{"Guests":[]}`, "Done.", ""},
		{"rows_sign_in", `{"User":"ann"}`, "Done.", ""},
		{"rows_search", `{"page_size":2}`, "Done.", `{2}`},
		{"pets_change", `{"wait":"0s","plan":"pro","tags":[]}`, "Done.", `{cloud.OptWait{Value:0, Set:true}, "pro", false}`},
		{"pets_change", `{}`, "Done.", `{cloud.OptWait{Value:0, Set:false}, "", true}`},
		{"pets_find", `{}`, `{"result":["Rex"],"total":2}`, ""},
		{"pets_adopt", `{"status":405}`, "failed: HTTP 405", ""},
		{"pets_feed", `{"complaint":"hunter2 has no food","body":""}`, "The service answered HTTP 422 Unprocessable Entity. Its message: [hidden] has no food", ""},
		{"pets_feed", `{"complaint":"see the body","body":"no food"}`, "The service answered HTTP 422 Unprocessable Entity. Its message: no food", ""},
		{"pets_feed", `{"complaint":"POST https://inside.example","body":""}`, "The service answered HTTP 422 Unprocessable Entity.", ""},
		{"pets_delivery", `{}`, `{"StatusCode":502,"Response":"down","ID":1}`, ""},
		{"pets_name", `{}`, "The service answered HTTP 400 Bad Request. Its message: age: missing; name: too short", ""},
		{"pets_weigh", `{"status":200}`, "HTTP 200\n7", ""},
		{"pets_weigh", `{"status":409}`, "failed: HTTP 409\n7", ""},
		{"pets_walk", `{"status":204}`, "The answer is of the kind WalkNoContent.\n{}", ""},
		{"pets_walk", `{"status":404}`, "The service answered HTTP 404 Not Found.", ""},
		{"pets_walk", `{"status":409}`, "The service answered HTTP 409 Conflict. Its message: it rains", ""},
	} {
		var log []string
		got := call(t, cloudCatalog(&log).Lookup(c.tool), c.arguments)
		testkit.Equal(t, []string{got, strings.Join(log, " ")}, []string{c.want, c.sent}, c.tool, c.arguments)
	}
}

func TestAFieldIsOptionalOnlyOnEvidenceAndOfferedOnlyIfItMayBeRead(t *testing.T) {
	cat := cloudCatalog(nil)
	for tool, want := range map[string]string{
		"rows_update":      `[["ID","Active","Tags","VAT","Plan","Note"],["ID","Active","Tags","VAT","Plan","Note"]]`,
		"chat_send":        `[["QueueURL","Group","Delay"],["QueueURL"]]`,
		"chat_history":     `[["Channel","Limit"],["Channel"]]`,
		"servers_create":   `[["Name","Image","UserData"],["Name","Image"]]`,
		"servers_reboot":   `[["ID"],["ID"]]`,
		"servers_snapshot": `[["ID"],["ID"]]`,
		"servers_replace":  `[["ID","Name","Created","Image"],["ID","Name","Created"]]`,
	} {
		testkit.Equal(t, gjson.Get(cat.Lookup(tool).Definition().Schema, "[properties.@keys,required]").Raw, want, tool)
	}
	testkit.Contains(t, cat.Lookup("rows_update").Definition().Schema, `"Plan":{"oneOf":[{"type":"string","enum":["free","pro"]},{"type":"null"}]}`)
	testkit.Equal(t, cat.Lookup("chat_history").Definition().Description, "Reads a channel.")
	if cat.Lookup("chat_history_context") != nil {
		t.Error("History and HistoryContext are two tools")
	}
}

func TestSearchIsToldWhichIDsAToolReturns(t *testing.T) {
	testkit.Equal(t, cloudCatalog(nil).Lookup("servers_get").Returns(), []string{"ID", "Image.ID"})
}

func TestWhatWouldBeUselessIsRefusedWithItsReason(t *testing.T) {
	testkit.Equal(t, generate(t, cloudRequest).Warnings(), []string{
		"Client.Token, Client.UseProxy, Client.UseTimeout are not tools: it is about the client itself, and seems to make no request; name it to expose it",
		"Client.Servers.Pages is not a tool: its result: cloud.Pager must be read step by step, in a way that is not known; write a function that returns its items",
		"Client.Servers.Upload is not a tool: parameter 1: field Body: a model cannot give a value of type io.Reader",
		"Client.Chat.Post is not a tool: only its options of type cloud.MsgOption say what to send, and a model cannot give them; write a function that takes the values",
		"Client.Rows.Flags is not a tool: its result: field Items: field On: JSON has no form for the keys of map[bool]int",
		"Client.Rows.LoadAny is not a tool: it leaves its answer in dest, whose type is not known; write a function that returns it",
		"Client.Rows.Lookup is not a tool: it leaves part of its answer in dest; write a function that returns it all",
		"Client.Pets.Photo is not a tool: its result: cloud.Photo holds a stream",
	})
}

// testdata/released is what the second release generated. Never generate it again.
func TestAFileOfAnEarlierReleaseStillWorks(t *testing.T) {
	cat := testkit.Must(catalog.NewBuilder().AddAll("", released.AwkwardTools()...).AddAll("", released.ClientTools(new(awkward.Client))...).Build())
	testkit.Equal(t, call(t, cat.Lookup("logins"), `{"user":"ann"}`), `{"next_page":2,"result":["ann"]}`)
	testkit.Equal(t, call(t, cat.Lookup("fetch"), `{"status":404}`), "failed: HTTP 404\nthe body")
	testkit.Contains(t, call(t, cat.Lookup("echo"), `{"Actor":"me","Inline":{"Waits":["1s"]}}`), `"Waits":[1000000000]`)
}
