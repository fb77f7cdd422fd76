package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/internal/testkit"
)

func TestGuardsCoverEverySourceOfACommand(t *testing.T) {
	t.Parallel()
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "a pet") }))
	defer api.Close()
	sh := newShell(t)
	sh.env = append(sh.env, "TOOLCRIB_OPENAPI_PETS_URL="+api.URL)
	sh.write("pets.yaml", petsDocument)
	sh.write("deny.json", `{"permissions": {"deny": ["mcp__pets__getPet"]}, "mcpServers": {}}`)
	for flags, want := range map[string]string{
		"--mcp deny.json": "No such tool",
		"--exclude pets":  "No such tool",
		"--mcp mcp.json --require-approval */getPet": "needs approval",
		"--exclude getPte":                           "needs approval",
		"--mcp mcp.json --exclude notes/write":       "a pet",
	} {
		s := sh.serve(nil, "--openapi pets=pets.yaml "+flags)
		s.awaitReady()
		testkit.Contains(t, s.call("call_tool", `{"name":"pets__getPet","arguments":{"id":"7"}}`), want)
	}

	sh.write("few.json", `{"tools": [{"name": "drop", "source": "db"}, {"name": "list", "source": "db"}]}`)
	exported, _ := sh.run(0, "export --tools few.json --exclude db/drop --require-approval list")
	testkit.Equal(t, strings.Contains(exported, "drop"), false, "the excluded tool")
	testkit.Contains(t, exported, `"needsApproval": true`)
}
