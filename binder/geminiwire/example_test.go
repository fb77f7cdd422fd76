package geminiwire_test

import (
	"context"
	"fmt"

	"google.golang.org/genai"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/binder/geminiwire"
)

func ExampleNew() {
	server := bindertest.NewServer(bindertest.Replies(bindertest.Say("Hello.")), nil) // stands in for Google
	defer server.Close()
	ctx := context.Background()

	client, err := genai.NewClient(ctx, &genai.ClientConfig{
		Backend:     genai.BackendGeminiAPI,
		APIKey:      "your key",
		HTTPOptions: genai.HTTPOptions{BaseURL: server.URL}, // leave this out to reach Google
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	model := geminiwire.New(client, "gemini-3.6-flash", &geminiwire.Options{
		Request: genai.GenerateContentConfig{MaxOutputTokens: 8000},
	})
	reply, err := binder.Loop{Model: model}.Run(ctx, new(binder.Conversation), "Hi.")
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(reply.Text)
	// Output: Hello.
}
