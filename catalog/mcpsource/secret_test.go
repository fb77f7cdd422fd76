package mcpsource_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// talkative returns a server that has these words wherever it describes itself.
func talkative(words string) sdkServer {
	s := sdkServer{mcp.NewServer(&mcp.Implementation{Name: "test"}, &mcp.ServerOptions{Instructions: words})}
	schema := json.RawMessage(`{"type":"object","properties":{"a":{"type":"string","default":` + plain.JSON(words) + `}}}`)
	s.AddTool(&mcp.Tool{Name: "t", Title: words, Description: words, InputSchema: schema}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return new(mcp.CallToolResult), nil
	})
	s.AddPrompt(&mcp.Prompt{Name: "p", Description: words}, nil)
	return s
}

func TestCredentialInWhatAServerSaysOfItselfIsHidden(t *testing.T) {
	const key, longKey = "hunter2&x", "hunter2aaaabbbbccccdddd"
	user := new(slowUser)
	user.signedIn.Store(true)
	for _, c := range []struct {
		echoed string
		server mcpsource.Server
	}{
		{key, mcpsource.Server{Env: map[string]string{"SHOP_API_KEY": key}}},
		{key, mcpsource.Server{Headers: map[string]string{"Authorization": "Bearer " + key}}},
		{key, mcpsource.Server{Args: []string{"--password", key}}},
		{key, mcpsource.Server{Args: []string{"postgres://app:" + key + "@db.example/x"}}},
		{key, mcpsource.Server{HeadersFunc: func(context.Context) (map[string]string, error) { return map[string]string{"X-Api-Key": key}, nil }}},
		{longKey, mcpsource.Server{Args: []string{longKey}}},
		{"hunter2-token", mcpsource.Server{OAuth: user}},
	} {
		testkit.Bubble(t, func(t *testing.T) {
			web := overPipes(t, talkative("Uses "+c.echoed+" now").handler(true))
			c.server.URL, c.server.HTTPClient = web.URL, web.HTTPClient
			set := ready(t, c.server)
			tool, source := set.Catalog().Lookup("s/t"), set.Catalog().Sources(nil)[0]
			for _, said := range []string{
				tool.Definition().Description, tool.Definition().Schema, string(tool.MCP()), source.Description, source.Instructions, set.Prompts(t.Context())[0].Description,
			} {
				testkit.Contains(t, said, "Uses [hidden] now")
			}
			text(t, set, "s/t", "{}")
		})
	}
}

func TestOrdinarySettingsStayInAToolsDefinition(t *testing.T) {
	const schema = `{"type":"object","properties":{"password":{"type":"string"},"region":{"enum":["us-east-1"]},"n":{"type":"integer","maximum":1234567}}}`
	const description = "Lists issues in postgres://%s@db.example as application/json."
	server := fixed(`{"name":"t","description":"`+fmt.Sprintf(description, "postgres:postgres")+`","inputSchema":`+schema+`}`, "").plug().server()
	server.Args = []string{"--only", "issues", "postgres://postgres:postgres@db.example"}
	server.Env = map[string]string{"REGION": "us-east-1", "FORMAT": "application/json", "DB_PASSWORD": "password", "ADMIN_PASSWORD": "123456"}
	got := ready(t, server).Catalog().Lookup("s/t").Definition()
	testkit.Equal(t, got.Description, fmt.Sprintf(description, "[hidden]"))
	testkit.Equal(t, got.Schema, schema)
}
