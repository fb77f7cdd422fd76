package mcpserve_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools"
	"github.com/toolcrib/toolcrib/requesttools/mcpserve"
)

func TestACallIsJoinedOnlyToTheOneSearchOfItsCallerThatFoundTheTool(t *testing.T) {
	var mu sync.Mutex
	var uses []string
	tools := newShop(returning("broken", catalog.Result{}, errors.New("no")))
	server := serve(tools, binder.Policy{}, &mcpserve.Options{OnEvent: func(_ context.Context, event binder.Event) {
		if use, ok := event.(requesttools.UseEvent); ok {
			mu.Lock()
			defer mu.Unlock()
			uses = append(uses, use.Operation+": "+use.ToolIDs[0])
		}
	}})
	url := listen(t, server.Handler(nil))
	clients := map[bearer]*mcp.ClientSession{}
	for _, user := range []bearer{"ann", "bob", "eve"} {
		clients[user] = way{true, newRevision}.dial(t, user.at(url), nil)
	}
	search := func(user bearer, operation string) {
		call(t, clients[user], "request_tools", `{"operation":"`+operation+`"}`)
	}
	run := func(user bearer, tool string) {
		call(t, clients[user], "call_tool", `{"name":"`+tool+`","arguments":{}}`)
	}

	search("ann", "repeat this")
	search("bob", "repeat that")
	run("eve", "echo") // She has not searched.
	run("ann", "echo")
	run("ann", "echo") // Her search has been used.
	search("bob", "repeat the other")
	run("bob", "echo") // Two of his searches found it.
	search("eve", "echo")
	run("eve", "echo") // She asked for it by name.
	search("eve", "return something broken")
	run("eve", "broken")
	search("ann", "repeat it again")
	run("ann", "echo")

	mu.Lock()
	defer mu.Unlock()
	testkit.Equal(t, uses, []string{"repeat this: shop/echo", "repeat it again: shop/echo"}, "uses")
}
