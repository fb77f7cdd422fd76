package anthropicwire_test

import (
	"context"
	"fmt"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/anthropicwire"
	"github.com/toolcrib/toolcrib/binder/bindertest"
)

func ExampleNew() {
	server := bindertest.NewServer(bindertest.Replies(bindertest.Say("Hello.")), nil) // stands in for Anthropic
	defer server.Close()
	client := anthropic.NewClient(option.WithoutEnvironmentDefaults(), option.WithAPIKey("your key"), option.WithBaseURL(server.URL))

	model := anthropicwire.New(client, "claude-opus-5-5", &anthropicwire.Options{
		Request: anthropic.BetaMessageNewParams{
			MaxTokens:    16_000,
			CacheControl: anthropic.BetaCacheControlEphemeralParam{TTL: "1h"},
		},
	})
	wire, err := model.Wire() // the mode, or what is wrong with the options
	if err != nil {
		fmt.Println(err)
		return
	}
	reply, err := binder.Loop{Model: model}.Run(context.Background(), new(binder.Conversation), "Hi.")
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(wire.Mode, reply.Text)
	// Output: positional Hello.
}
