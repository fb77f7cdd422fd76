package bindertest_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"strings"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
)

func ExampleNewModel() {
	type place struct {
		City string `json:"city"`
	}
	weather := func(_ context.Context, p place) (string, error) { return "Snow in " + p.City, nil }
	cat, err := catalog.NewBuilder().Add("weather", catalog.Func("get_weather", "Get the weather.", weather)).Build()
	if err != nil {
		log.Fatal(err)
	}

	model := bindertest.NewModel(bindertest.Replies(
		bindertest.Use("get_weather", `{"city": "Oslo"}`),
		bindertest.Say("Take a coat."),
	))
	loop := binder.Loop{Model: model, Tools: binder.Tools{Catalog: cat, All: true}}
	reply, err := loop.Run(context.Background(), new(binder.Conversation), "What should I wear in Oslo?")
	if err != nil {
		log.Fatal(err)
	}

	last := model.Prompts()[1]
	fmt.Println(last.ToolNames())
	fmt.Println(last.Messages[2].Results[0].Text)
	fmt.Println(reply.Text)
	// Output:
	// [get_weather]
	// Snow in Oslo
	// Take a coat.
}

func ExampleNewServer() {
	server := bindertest.NewServer(func(p bindertest.Prompt) bindertest.Reply {
		return bindertest.Say("You said: " + p.Messages[0].Text)
	}, nil)
	defer server.Close()

	// Give server.URL to any SDK as its base URL. Plain requests will do here.
	const hello = `{"role": "user", "content": "Hello."}`
	for _, messages := range []string{hello, hello + `, {"role": "tool", "tool_call_id": "lost", "content": "42"}`} {
		body := `{"model": "gpt-4.1", "messages": [` + messages + `]}`
		resp, err := http.Post(server.URL+"/v1/chat/completions", "application/json", strings.NewReader(body))
		if err != nil {
			fmt.Println(err)
			return
		}
		fmt.Println(resp.Status)
		_ = resp.Body.Close()
	}
	fmt.Println(server.Exchanges()[1].Rejection)
	// Output:
	// 200 OK
	// 400 Bad Request
	// messages[1]: no tool call awaits a result with id "lost"
}
