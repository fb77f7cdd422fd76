package mcpsource_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http/httptest"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/requesttools"
)

func Example() {
	ctx := context.Background()
	var model binder.Model // from openaiwire or anthropicwire

	servers, err := mcpsource.ReadConfig("mcp.json")
	if err != nil {
		log.Fatal(err)
	}
	set, err := mcpsource.Connect(ctx, servers, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer set.Close()
	loop := binder.Loop{Model: model, Tools: requesttools.New(set, nil)}

	var conv binder.Conversation
	reply, err := loop.Run(ctx, &conv, "What is in my notes?")
	fmt.Println(reply.Text, err)
}

func ExampleReadConfig() {
	servers, err := mcpsource.ReadConfig("testdata/mcp.json")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(servers["files"].Command, servers["files"].Exclude)
	fmt.Println(servers["tracker"].Description)
	// Output:
	// npx [move_file]
	// Bugs and feature requests
}

func ExampleConnect() {
	web := httptest.NewServer(newServer("list_bugs", "close_bug").handler(true))
	defer web.Close()

	set, err := mcpsource.Connect(context.Background(), map[string]mcpsource.Server{
		"tracker": {URL: web.URL, RequireApproval: []string{"close_*"}},
	}, nil)
	if err != nil {
		log.Panic(err)
	}
	defer set.Close()
	fmt.Println(set.Status()[0])
	for tool := range set.Catalog().All() {
		fmt.Println(tool.ID(), tool.NeedsApproval())
	}
	// Output:
	// MCP server "tracker" is ready with 2 tools
	// tracker/close_bug true
	// tracker/list_bugs false
}

type tokenKey struct{}

func ExampleServer_credentials() {
	server := newServer()
	server.add("whoami", "", func(_ context.Context, req *mcp.CallToolRequest) string { return req.Extra.Header.Get("Authorization") })
	web := httptest.NewServer(server.handler(true))
	defer web.Close()
	endpoint, serviceToken := web.URL, "the-app"

	tracker := mcpsource.Server{
		URL: endpoint,
		HeadersFunc: func(ctx context.Context) (map[string]string, error) {
			token, ok := ctx.Value(tokenKey{}).(string)
			if !ok {
				return nil, errors.New("nobody is signed in")
			}
			return map[string]string{"Authorization": "Bearer " + token}, nil
		},
	}
	// Connecting and listing use the values of this context.
	ctx := context.WithValue(context.Background(), tokenKey{}, serviceToken)
	set, err := mcpsource.Connect(ctx, map[string]mcpsource.Server{"tracker": tracker}, nil)
	if err != nil {
		log.Panic(err)
	}
	defer set.Close()

	result, err := set.Catalog().Lookup("tracker/whoami").Call(context.WithValue(ctx, tokenKey{}, "one-user"), nil)
	fmt.Println(result.Parts[0].Text, err)
	// Output: Bearer one-user <nil>
}
