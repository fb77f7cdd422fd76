package mcpserve_test

import (
	"context"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools/mcpserve"
)

// library has prompts and resources of these names: "open", "guarded", which needs approval, and "hidden", which is excluded.
func library(t *testing.T) *mcpsource.Set {
	upstream := mcp.NewServer(&mcp.Implementation{Name: "upstream"}, nil)
	for _, name := range []string{"open", "guarded", "hidden"} {
		upstream.AddPrompt(&mcp.Prompt{Name: name}, func(_ context.Context, req *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: "about " + req.Params.Arguments["topic"]}}}}, nil
		})
		upstream.AddResource(&mcp.Resource{Name: name, URI: "book://" + name}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: "chapter one"}}, Cacheable: mcp.Cacheable{CacheScope: "public", TTLMs: 60_000}}, nil
		})
	}
	return behind(t, upstream, mcpsource.Server{Exclude: []string{"hidden"}, RequireApproval: []string{"guarded"}})
}

// fetchBoth returns the prompt and the resource of a name as JSON, or their errors.
func fetchBoth(t *testing.T, client *mcp.ClientSession, name string) (prompt, resource string) {
	text := func(result any, err error) string {
		if err != nil {
			return "error: " + err.Error()
		}
		return jsonOf(result)
	}
	return text(client.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "up__" + name, Arguments: map[string]string{"topic": "cats"}})),
		text(client.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "book://" + name}))
}

func TestPromptsAndResourcesAreServedUnderTheirGuards(t *testing.T) {
	set := library(t)
	server := serve(set, binder.Policy{}, &mcpserve.Options{Servers: set})
	server.OffersChanged()
	eachWay(t, func(t *testing.T, w way) {
		questions := make(chan string, 2)
		client := w.connect(t, server, answering("accept", func(question string) { questions <- question }))
		testkit.Equal(t, jsonOf(testkit.Must(client.ListPrompts(t.Context(), nil)).Prompts), `[{"name":"up__guarded"},{"name":"up__open"}]`)
		testkit.Equal(t, len(testkit.Must(client.ListResources(t.Context(), nil)).Resources), 2, "resources")
		testkit.Equal(t, jsonOf(testkit.Must(client.ListResourceTemplates(t.Context(), nil)).ResourceTemplates), `[]`)
		for _, name := range []string{"open", "guarded"} {
			prompt, resource := fetchBoth(t, client, name)
			testkit.Contains(t, prompt+resource, "about cats", "chapter one", `"cacheScope":"private"`)
		}
		testkit.Contains(t, <-questions+<-questions, "Run up/prompts-get", `"topic":"cats"`, "Run up/resources-read", "book://guarded")

		for _, c := range []struct {
			opts       *mcp.ClientOptions
			name, want string
		}{{answering("decline", nil), "guarded", "approval was refused"}, {nil, "guarded", "needs approval"}, {nil, "hidden", "error: "}} {
			prompt, resource := fetchBoth(t, w.connect(t, server, c.opts), c.name)
			testkit.Contains(t, prompt, c.want)
			testkit.Contains(t, resource, c.want)
		}
	})
}

func TestLongPromptsAndResourcesAreCut(t *testing.T) {
	set := library(t)
	client := way{revision: newRevision}.connect(t, serve(set, binder.Policy{}, &mcpserve.Options{Servers: set, MaxResultBytes: 7}), nil)
	prompt, resource := fetchBoth(t, client, "open")
	testkit.Contains(t, prompt, `"about c\n`, "3 more bytes")
	testkit.Contains(t, resource, `"chapter\n`, "4 more bytes")
}

func TestACallerWithAFilterGetsNoPromptsOrResources(t *testing.T) {
	set := library(t)
	policy := binder.Policy{Visible: func(context.Context) (catalog.Filter, error) { return func(*catalog.Entry) bool { return false }, nil }}
	client := way{revision: newRevision}.connect(t, serve(set, policy, &mcpserve.Options{Servers: set}), nil)
	testkit.Equal(t, len(testkit.Must(client.ListPrompts(t.Context(), nil)).Prompts), 0, "prompts")
	prompt, resource := fetchBoth(t, client, "open")
	testkit.Contains(t, prompt, "error: ")
	testkit.Contains(t, resource, "not found")
}
