package bindertest_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sashabaranov/go-openai"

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

	config := openai.DefaultConfig("no key")
	config.BaseURL = server.URL
	client := openai.NewClientWithConfig(config)
	request := openai.ChatCompletionRequest{
		Model:    "gpt-4.1",
		Messages: []openai.ChatCompletionMessage{{Role: "user", Content: "Hello."}},
	}
	if response, err := client.CreateChatCompletion(context.Background(), request); err == nil {
		fmt.Println(response.Choices[0].Message.Content)
	}

	request.Messages = append(request.Messages, openai.ChatCompletionMessage{Role: "tool", ToolCallID: "lost", Content: "42"})
	if _, err := client.CreateChatCompletion(context.Background(), request); err != nil {
		fmt.Println(server.Exchanges()[1].Rejection)
	}
	// Output:
	// You said: Hello.
	// messages[1]: no tool call awaits a result with id "lost"
}
