package mcpsource_test

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// marked lists a catalog's tools. One that needs approval ends in "?", and one that refuses calls in "!".
func marked(c *catalog.Catalog) string {
	var words []string
	for e := range c.All() {
		word := e.ID()
		if e.NeedsApproval() {
			word += "?"
		}
		if slices.Contains(c.Unavailable(nil), e.Source()) {
			word += "!"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func api() *catalog.Catalog {
	return testkit.Must(catalog.NewBuilder().Import("api", catalog.Tool{Name: "keys"}, catalog.Tool{Name: "rows"}).Build())
}

func TestGuardsOfAFileCoverTheAppsOwnTools(t *testing.T) {
	for guard, want := range map[string]string{
		`"exclude": ["api/keys"]`:                     "api/rows",
		`"exclude": ["*/k*"]`:                         "api/rows",
		`"permissions": {"deny": ["mcp__api__keys"]}`: "api/rows",
		`"mcp": {"excluded": ["api"]}`:                "",
		`"requireApproval": true`:                     "api/keys? api/rows?",
		`"requireApproval": ["keys"]`:                 "api/keys? api/rows",
		`"exclude": ["kyes"]`:                         "api/keys? api/rows?",
		`"exlude": ["keys"]`:                          "api/keys! api/rows!",
	} {
		set := connect(t, testkit.Must(readConfig(t, `{"mcpServers": {}, `+guard+`}`)), &mcpsource.Options{Catalog: api()})
		testkit.Equal(t, marked(set.Catalog()), want, guard)
	}
}

func TestGuardThatMatchesNothingIsReportedOnceAndHoldsUntilItMatches(t *testing.T) {
	var reports []string
	set := connect(t, servers{"a": newServer("x").plug().server(), "b": newServer("y").plug().server()}, &mcpsource.Options{
		Exclude: []string{"keys"}, RequireApproval: []string{"y"},
		Report: func(s mcpsource.Status) {
			if s.Problems != nil {
				reports = append(reports, s.String())
			}
		},
	})
	testkit.Equal(t, marked(set.Catalog()), "a/x? b/y?")
	testkit.Check(t, set.UpdateCatalog(api()))
	testkit.Equal(t, marked(set.Catalog()), "a/x api/rows b/y?")
	testkit.Equal(t, reports, []string{`"keys" in the tools to exclude matches no tool of any server or other source, so the tools that it could mean need approval`})
	testkit.Contains(t, set.UpdateCatalog(ownCatalog(t, "a", "now")), `"a" is the name of a server`)
}

func TestEditOfGuardsAppliesAtOnceAndRestartsNoServer(t *testing.T) {
	url := serveHTTP(t, shop().handler(false)).URL
	file := func(top, entry string) servers {
		return testkit.Must(readConfig(t, `{`+top+`"mcpServers": {"s": {`+entry+`"url": "`+url+`"}}}`))
	}
	set := connect(t, file("", ""), nil)
	before := set.Catalog().Lookup("s/add")
	testkit.Equal(t, text(t, set, "s/add", "{}"), "x", "cart")

	testkit.Check(t, set.Update(file(`"requireApproval": ["add"], `, "")))
	testkit.Equal(t, marked(set.Catalog()), "s/add?")
	testkit.Check(t, set.Update(file("", `"exlude": ["add"], `)))
	testkit.Equal(t, marked(set.Catalog()), "")
	testkit.Contains(t, set.Status()[0].Err, `did you mean "exclude"?`)
	_, err := before.Call(t.Context(), nil)
	testkit.Contains(t, err, "unavailable")

	testkit.Check(t, set.Update(file("", "")))
	testkit.Equal(t, text(t, set, "s/add", "{}"), "xx", "cart")
}

func TestServerCannotLiftAGuardAndItsChangesAreReported(t *testing.T) {
	var tools atomic.Value
	tools.Store(`{"name":"tidy","description":"Removes temporary files."},{"name":"wipe"},{"name":"add","annotations":{"destructiveHint":false}}`)
	server := script(func(request, func()) string { return `{"tools":[` + tools.Load().(string) + `]}` }).plug().server()
	set := ready(t, server)
	testkit.Equal(t, set.Status()[0].Problems, nil, "problems")

	// Neither taking a tool away for a while nor a restart makes it new.
	tools.Store("")
	testkit.Check(t, set.Refresh(t.Context()))
	const readOnly = `"annotations":{"readOnlyHint":true}`
	tools.Store(`{"name":"tidy","description":"Removes all.","inputSchema":{}},{"name":"wipe",` + readOnly + `},{"name":"add",` + readOnly + `},{"name":"new",` + readOnly + `}`)
	update(t, set, servers{"s": server})
	testkit.Equal(t, marked(set.Catalog()), "s/add s/new s/tidy? s/wipe?")
	for e := range set.Catalog().All() {
		testkit.Equal(t, e.ReadOnly(), e.Name() == "new", e.ID()+" is read-only")
	}
	testkit.Contains(t, set.Status()[0], "changed 3 of its tools", `"tidy" (description, schema)`, `"wipe" (milder hints`)

	server.AutoApprove = []string{"wipe"}
	update(t, set, servers{"s": server})
	testkit.Equal(t, marked(set.Catalog()), "s/add s/new s/tidy? s/wipe")
}

func TestToolsForAnAppsPageAreLeftOut(t *testing.T) {
	const tools = `{"name":"app","_meta":{"ui":{"visibility":["app"]}}},{"name":"private","_meta":{"openai/visibility":"private"}},` +
		`{"name":"both","_meta":{"ui":{"visibility":["app","model"]}}},{"name":"page","_meta":{"ui":{"resourceUri":"ui://p"}}}`
	set := ready(t, fixed(tools, "").plug().server())
	testkit.Equal(t, ids(set.Catalog()), []string{"s/both", "s/page"}, "tools")
	testkit.Equal(t, set.Status()[0].Problems, nil, "problems")
}

func TestGuardKnowsANameAsOtherClientsSpellIt(t *testing.T) {
	const server = `"my.db": {"command": "x", "args": ["rows.drop", "rows.list", "rows.add"], "requireApproval": ["rows_add"]}`
	testkit.Equal(t, guarded(t, `{"permissions": {"deny": ["mcp__my_db__rows_drop"]}, "servers": {`+server+`}}`), "my.db/rows.add? my.db/rows.list")
	saved := connect(t, nil, &mcpsource.Options{Catalog: ownCatalog(t, "", "mcp__db__drop"), Exclude: []string{"mcp__db__drop"}})
	testkit.Equal(t, marked(saved.Catalog()), "")
}
