// Ownloop adds discovery to a go-openai loop that already exists. The app keeps
// its functions, its dispatch and its message slice; the marked lines are new.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/sashabaranov/go-openai"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/binder/openaiwire"
	"github.com/toolcrib/toolcrib/requesttools"
)

const maxSteps = 30

var errNoAnswer = errors.New("no answer within the step limit")

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	// For a real model, give the config your key and leave its BaseURL as it is.
	server := bindertest.NewServer(standIn, nil)
	defer server.Close()
	config := openai.DefaultConfig("")
	config.BaseURL = server.URL
	fmt.Fprintln(out, "model: a scripted stand-in, not a real model")

	for _, ask := range []func(context.Context, openai.ClientConfig, string, string) (string, error){askChat, askResponses} {
		answer, err := ask(ctx, config, "gpt-5.6", "Where is order 1042?")
		if err != nil {
			return err
		}
		fmt.Fprintln(out, answer)
	}
	return nil
}

func askChat(ctx context.Context, config openai.ClientConfig, model, question string) (string, error) {
	cat, err := openaiwire.FromFunctions("shop", functions, dispatch).Build() // new
	if err != nil {
		return "", err
	}
	loop := binder.Loop{Model: openaiwire.Chat(config, model, nil), Tools: requesttools.New(cat, nil)} // new
	var state binder.State                                                                             // new

	client := openai.NewClientWithConfig(config)
	messages := []openai.ChatCompletionMessage{{Role: openai.ChatMessageRoleUser, Content: question}}
	for range maxSteps {
		req, err := openaiwire.PrepareChat(ctx, loop, &state, openai.ChatCompletionRequest{Model: model, Messages: messages}) // new
		if err != nil {
			return "", err
		}
		resp, err := client.CreateChatCompletion(ctx, req)
		if state.Recover(openaiwire.Failure(err)) { // new
			continue
		}
		if err != nil {
			return "", err
		}
		reply := resp.Choices[0].Message
		if messages = append(messages, reply); len(reply.ToolCalls) == 0 {
			return reply.Content, nil
		}
		if messages, err = openaiwire.ExecuteChat(ctx, loop, &state, messages); err != nil { // new
			return "", err
		}
	}
	return "", errNoAnswer
}

func askResponses(ctx context.Context, config openai.ClientConfig, model, question string) (string, error) {
	cat, err := openaiwire.FromFunctions("shop", functions, dispatch).Build() // new
	if err != nil {
		return "", err
	}
	loop := binder.Loop{Model: openaiwire.Responses(config, model, nil), Tools: requesttools.New(cat, nil)} // new
	var state binder.State                                                                                  // new

	client := openai.NewClientWithConfig(config)
	input := []any{openai.ResponseInputMessage{Role: openai.ChatMessageRoleUser, Content: question}}
	for range maxSteps {
		req, err := openaiwire.PrepareResponses(ctx, loop, &state, openai.CreateResponseRequest{Model: model, Input: input}) // new
		if err != nil {
			return "", err
		}
		resp, err := client.CreateResponse(ctx, req)
		if state.Recover(openaiwire.Failure(err)) { // new
			continue
		}
		if err != nil {
			return "", err
		}
		input = append(input, resp.Output...)
		replied := len(input)
		if input, err = openaiwire.ExecuteResponses(ctx, loop, &state, input); err != nil { // new
			return "", err
		}
		if len(input) == replied {
			return resp.GetOutputText(), nil
		}
	}
	return "", errNoAnswer
}
