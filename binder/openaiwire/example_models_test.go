package openaiwire_test

import (
	"context"
	"fmt"

	"github.com/sashabaranov/go-openai"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/binder/openaiwire"
)

func ExampleResponses() {
	server := bindertest.NewServer(bindertest.Replies(bindertest.Say("Hello.")), nil) // stands in for OpenAI
	defer server.Close()
	config := openai.DefaultConfig("your key")
	config.BaseURL = server.URL

	model := openaiwire.Responses(config, "gpt-5.6", &openaiwire.ResponsesOptions{
		Mode: binder.ModePositional, // the default at api.openai.com
		Request: openai.CreateResponseRequest{
			Reasoning: &openai.ResponseReasoning{Effort: "low"},
			Tools:     []openai.ResponseTool{{Type: "web_search"}},
		},
	})

	reply, err := binder.Loop{Model: model}.Run(context.Background(), new(binder.Conversation), "Hi.")
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(reply.Text)
	// Output: Hello.
}

func ExampleChat() {
	server := bindertest.NewServer(bindertest.Replies(bindertest.Say("Hello.")), nil) // stands in for a local model
	defer server.Close()
	config := openai.DefaultConfig("")
	config.BaseURL = server.URL

	model := openaiwire.Chat(config, "my-model", &openaiwire.ChatOptions{
		Mode:      binder.ModeDispatch, // keeps the cache on any server
		ExtraBody: map[string]any{"top_k": 20},
	})

	loop := binder.Loop{Model: model, OnText: func(_ context.Context, text string) { fmt.Print(text) }}
	if _, err := loop.Run(context.Background(), new(binder.Conversation), "Hi."); err != nil {
		fmt.Println(err)
		return
	}
	// Output: Hello.
}
