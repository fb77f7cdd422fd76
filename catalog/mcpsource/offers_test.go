package mcpsource_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// library returns a server with prompts and resources, whose texts start with its name. It
// answers for any URI, and its tool gives a link to one that it does not list.
func library(name string) sdkServer {
	s := newServer()
	read := func(_ context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		contents := []*mcp.ResourceContents{{URI: req.Params.URI, Text: name + " read " + req.Params.URI}}
		return &mcp.ReadResourceResult{Contents: contents}, nil
	}
	for _, uri := range []string{name + "://public", name + "://secret", "both://config"} {
		s.AddResource(&mcp.Resource{URI: uri, Name: "name of " + uri}, read)
	}
	s.AddResourceTemplate(&mcp.ResourceTemplate{Name: "files", URITemplate: name + "://files/{+path}"}, read)
	s.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if req, ok := req.(*mcp.ReadResourceRequest); ok {
				return read(ctx, req)
			}
			return next(ctx, method, req)
		}
	})
	for _, prompt := range []string{"standup", "review"} {
		s.AddPrompt(&mcp.Prompt{Name: prompt}, func(_ context.Context, req *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: name + " for " + req.Params.Arguments["team"]}}}}, nil
		})
	}
	mcp.AddTool(s.Server, &mcp.Tool{Name: "report", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.ResourceLink{URI: "report://may", Name: "May"}}}, nil, nil
	})
	return s
}

// read returns a resource's text, or the error.
func read(ctx context.Context, set *mcpsource.Set, uri string) string {
	result, err := set.ReadResource(ctx, uri)
	if err != nil {
		return err.Error()
	}
	return result.Contents[0].Text
}

func offered(ctx context.Context, set *mcpsource.Set) (all []string) {
	for _, p := range set.Prompts(ctx) {
		all = append(all, p.Name)
	}
	for _, r := range set.Resources(ctx) {
		all = append(all, r.URI)
	}
	for _, t := range set.ResourceTemplates(ctx) {
		all = append(all, t.URITemplate)
	}
	return all
}

// A list waits only so long for a server, so these tests run on a fake clock.

const notFound = "Resource not found"

func TestEachRequestGoesToTheServerThatOffersIt(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		set := connect(t, servers{"a": library("a").plug().server(), "b": library("b").plug().server(), "mute": mute(), "none": newServer("t").plug().server()},
			&mcpsource.Options{Background: true})
		ctx := mcpsource.WithCaller(t.Context(), mcpsource.Caller{ID: "first"})
		testkit.Equal(t, offered(ctx, set), []string{
			"a__review", "a__standup", "b__review", "b__standup",
			"a://public", "a://secret", "toolcrib:a/both://config", "b://public", "b://secret", "toolcrib:b/both://config", "a://files/{+path}", "b://files/{+path}",
		})
		prompt := testkit.Must(set.GetPrompt(ctx, "b__standup", map[string]string{"team": "blue"}))
		testkit.Equal(t, prompt.Messages[0].Content.(*mcp.TextContent).Text, "b for blue")

		testkit.Must(call(ctx, set, "b/report", "{}"))
		for uri, want := range map[string]string{
			"a://public": "a read a://public", "b://files/x/y": "b read b://files/x/y", "report://may": "b read report://may",
			"toolcrib:b/both://config": "b read both://config", "both://config": `one of ["toolcrib:a/both://config","toolcrib:b/both://config"]`, "other://x": notFound,
		} {
			testkit.Contains(t, read(ctx, set, uri), want)
		}
		testkit.Contains(t, read(mcpsource.WithCaller(ctx, mcpsource.Caller{ID: "second"}), set, "report://may"), notFound)
	})
}

func TestNewOffersAreAnnouncedOverEveryTransport(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		server := library("a")
		for name, s := range server.everyWayOverPipes(t) {
			changed := make(chan struct{}, 100)
			set := connect(t, servers{"s": s}, &mcpsource.Options{PollInterval: -1, OffersChanged: func() { changed <- struct{}{} }})
			testkit.Equal(t, read(t.Context(), set, "other://x"), "a read other://x", "from the only server")
			before := len(set.Prompts(t.Context()))
			server.AddPrompt(&mcp.Prompt{Name: name}, nil)
			for len(set.Prompts(t.Context())) == before {
				<-changed
			}
		}
	})
}

func TestOffersAreReadInANewSessionIfTheServerHasForgottenOurs(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		var forgotten atomic.Bool
		server := library("a")
		t.Cleanup(server.closeSessions)
		handler := server.handler(false)
		set := ready(t, overPipes(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost && forgotten.Swap(false) {
				http.NotFound(w, r)
				return
			}
			handler.ServeHTTP(w, r)
		})))
		synctest.Wait()
		forgotten.Store(true)
		_, err := set.GetPrompt(t.Context(), "s__standup", nil)
		testkit.Equal(t, err, nil, "error")

		hurried, cancel := context.WithTimeout(t.Context(), 0)
		defer cancel()
		set.Resources(hurried)
		testkit.Equal(t, len(set.Resources(t.Context())), 3, "resources, after a caller who did not wait")
	})
}

func TestGuardsCoverPromptsAndResources(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		server := library("a").plug().server()
		server.Exclude, server.RequireApproval = []string{"name of a://secret", "a://files/private/*", "toolcrib:a/a://Team/My%20Notes/*", "file:///keys"}, []string{"both://*"}
		set := connect(t, servers{"a": server}, &mcpsource.Options{Exclude: []string{"a/review"}, RequireApproval: []string{"standup"}})
		ctx := t.Context()
		testkit.Equal(t, set.Status(), []mcpsource.Status{{Name: "a", Tools: 1}}, "every guard matches")
		testkit.Equal(t, marked(set.Catalog()), "a/report")
		testkit.Equal(t, offered(ctx, set), []string{"a__standup", "a://public", "both://config", "a://files/{+path}"})
		for _, uri := range []string{
			"a://secret", "toolcrib:a/a://secret", "A://SECRET", " a://secret", "a://secret ", "a://sec\nret", "a://secret#%zz",
			"a://files/private/x", "a://files/open/../private/x", "a://files/%70rivate/x", "a://files/%zz/../private/x", "a://files/private/?x",
			"a://Team/My%20Notes/x", "a://Team/open/../My Notes/x", "file://localhost/keys", `file:///open\..\keys`,
		} {
			testkit.Contains(t, read(ctx, set, uri), notFound)
		}
		_, err := set.GetPrompt(ctx, "a__review", nil)
		testkit.Contains(t, err, `no prompt "a__review"`)

		testkit.Contains(t, read(ctx, set, "both://config"), "needs approval")
		ctx = mcpsource.WithCaller(ctx, mcpsource.Caller{Approve: func(_ context.Context, server, name string) error {
			if name == "standup" {
				return fmt.Errorf("%w for %s", errors.ErrUnsupported, server)
			}
			return nil
		}})
		testkit.Equal(t, read(ctx, set, "both://config"), "a read both://config")
		_, err = set.GetPrompt(ctx, "a__standup", nil)
		testkit.Equal(t, err, errors.ErrUnsupported, "the approver's error")
	})
}

func TestIncludeListLeavesOutOtherOffersButNotATakenToolsLinks(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		server := library("a").plug().server()
		server.Include = []string{"report", "a://public"}
		set := ready(t, server)
		testkit.Equal(t, offered(t.Context(), set), []string{"a://public"})
		testkit.Contains(t, read(t.Context(), set, "a://secret")+read(t.Context(), set, "report://may"), notFound+notFound)
		text(t, set, "s/report", "{}")
		testkit.Equal(t, read(t.Context(), set, "report://may"), "a read report://may")
	})
}
