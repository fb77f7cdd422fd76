package mcpsource_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

const colourForm = `{"type":"object","properties":{"shade":{"type":"string"},"colour":{"type":"string"}}}`

func askable() *mcpsource.Options {
	return &mcpsource.Options{Elicitation: &mcp.ElicitationCapabilities{Form: &mcp.FormElicitationCapabilities{}}}
}

// inquirer returns a server whose tool asks for a colour, after it has called begin. The
// SDK sends that question in the way of whichever protocol a client speaks.
func inquirer(begin func()) sdkServer {
	s := newServer()
	s.AddTool(&mcp.Tool{Name: "paint", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if answer, ok := req.Params.InputResponses["q"].(*mcp.ElicitResult); ok {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprint(answer.Content["colour"])}}}, nil
		}
		begin()
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"q": &mcp.ElicitParams{Message: "Which colour?", RequestedSchema: json.RawMessage(colourForm)}}}, nil
	})
	return s
}

// older makes a server speak the protocol of 2025 on any transport.
func (s sdkServer) older() sdkServer {
	s.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method == "server/discover" {
				return nil, errors.ErrUnsupported
			}
			return next(ctx, method, req)
		}
	})
	return s
}

// paintAs calls the tool for a user who answers with their own name. It returns the result or the error.
func paintAs(t *testing.T, set *mcpsource.Set, user string) string {
	ctx := mcpsource.WithCaller(t.Context(), mcpsource.Caller{ID: user, Ask: func(_ context.Context, server string, q *mcp.ElicitParams) (*mcp.ElicitResult, error) {
		testkit.Equal(t, fmt.Sprintf("%s %s %s", server, q.Message, q.RequestedSchema), "s Which colour? "+colourForm, "question")
		return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"colour": user}}, nil
	}})
	result, err := call(ctx, set, "s/paint", "{}")
	if err != nil {
		return err.Error()
	}
	return result.Parts[0].Text
}

func TestQuestionReachesTheCallerInEveryProtocol(t *testing.T) {
	all := inquirer(func() {}).everyWay(t)
	all["older stream"] = inquirer(func() {}).older().plug().server()
	for name, server := range all {
		set := connect(t, servers{"s": server}, askable())
		testkit.Equal(t, paintAs(t, set, "teal"), "teal", name)
		_, err := call(t.Context(), set, "s/paint", "{}")
		testkit.Equal(t, errors.As(err, new(*catalog.ToolError)), true, name+": with nobody to ask, the model is told")
	}
}

func TestQuestionNeverReachesAnotherUser(t *testing.T) {
	for _, c := range []struct {
		http        bool
		users, want []string
	}{
		{http: true, users: []string{"red", "blue"}, want: []string{"red", "blue"}},
		{users: []string{"red", "red"}, want: []string{"red", "red"}},
		{users: []string{"red", "blue"}, want: []string{"cannot be asked", "cannot be asked"}},
	} {
		var begun, asked, calls sync.WaitGroup
		begun.Add(2)
		asked.Add(2)
		remote := inquirer(func() { begun.Done(); begun.Wait() }).older()
		remote.AddSendingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
			return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
				if method == "elicitation/create" { // both calls stay in flight until both have asked
					defer func() { asked.Done(); asked.Wait() }()
				}
				return next(ctx, method, req)
			}
		})
		server := remote.plug().server()
		if c.http {
			server = mcpsource.Server{URL: serveHTTP(t, remote.handler(false)).URL}
		}
		set := connect(t, servers{"s": server}, askable())
		for i, user := range c.users {
			calls.Go(func() { testkit.Contains(t, paintAs(t, set, user), c.want[i]) })
		}
		calls.Wait()
	}
}

func TestPageThatAServerWantsVisitedFirstReachesTheUserOrElseTheModel(t *testing.T) {
	const page = "https://example.com/connect?id=7"
	server, calls := newServer().older(), 0
	server.AddTool(&mcp.Tool{Name: "t", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		calls++
		return nil, mcp.URLElicitationRequiredError([]*mcp.ElicitParams{{Mode: "url", Message: "Connect your calendar.", URL: page, ElicitationID: "7"}})
	})
	set := connect(t, servers{"s": server.plug().server()}, askable())
	for action, want := range map[string]string{"accept": "call again once they have finished", "decline": "declined"} {
		var shown string
		_, err := call(mcpsource.WithCaller(t.Context(), mcpsource.Caller{Ask: func(_ context.Context, _ string, q *mcp.ElicitParams) (*mcp.ElicitResult, error) {
			shown = q.URL
			return &mcp.ElicitResult{Action: action}, nil
		}}), set, "s/t", "{}")
		testkit.Equal(t, shown, page)
		testkit.Contains(t, err, want)
		lacks(t, err, page)
	}
	_, err := call(t.Context(), set, "s/t", "{}")
	testkit.Contains(t, err, "Connect your calendar.", page)
	testkit.Equal(t, calls, 3, "calls")
}

func TestMetaIsPassedOnWithoutTheProtocolsOwnKeys(t *testing.T) {
	server := newServer()
	server.add("echo", "", func(_ context.Context, req *mcp.CallToolRequest) string { return fmt.Sprint(req.Params.Meta) })
	ctx := mcpsource.WithCaller(t.Context(), mcpsource.Caller{Meta: map[string]any{
		"traceparent": "00-ab-cd-01", "progressToken": "theirs", mcp.MetaKeyProtocolVersion: "theirs",
	}})
	for _, s := range server.everyWay(t) {
		got := testkit.Must(call(ctx, ready(t, s), "s/echo", "{}"))
		testkit.Contains(t, got.Parts[0].Text, "traceparent:00-ab-cd-01")
		lacks(t, got.Parts, "theirs")
	}
}
