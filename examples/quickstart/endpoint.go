package main

import (
	"cmp"
	"os"

	"github.com/sashabaranov/go-openai"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/binder/openaiwire"
)

// An endpoint is where requests go: to a real model if the environment names one, and otherwise to a scripted
// stand-in on the loopback interface.
type endpoint struct {
	config openai.ClientConfig
	name   string
	server *bindertest.Server
}

// openEndpoint reads OPENAI_API_KEY, OPENAI_BASE_URL and OPENAI_MODEL. If none is set, it serves standIn.
func openEndpoint() *endpoint {
	key, url, name := os.Getenv("OPENAI_API_KEY"), os.Getenv("OPENAI_BASE_URL"), os.Getenv("OPENAI_MODEL")
	e := &endpoint{config: openai.DefaultConfig(key), name: cmp.Or(name, "gpt-5.6")}
	if key+url+name == "" {
		e.server = bindertest.NewServer(standIn, nil)
		url, e.name = e.server.URL, "stand-in"
	}
	e.config.BaseURL = cmp.Or(url, e.config.BaseURL)
	return e
}

// model uses Responses on OpenAI, and Chat Completions on any other server.
func (e *endpoint) model() binder.Model {
	if e.config.BaseURL == openai.DefaultConfig("").BaseURL {
		return openaiwire.Responses(e.config, e.name, nil)
	}
	// Allowed several calls in a reply, a small local model may repeat one until its context is full.
	return openaiwire.Chat(e.config, e.name, &openaiwire.ChatOptions{Request: openai.ChatCompletionRequest{ParallelToolCalls: false}})
}

func (e *endpoint) String() string {
	if e.server != nil {
		return "a built-in stand-in, not a real model (set OPENAI_API_KEY, OPENAI_BASE_URL or OPENAI_MODEL to use one)"
	}
	return e.name
}

// stop stops the stand-in.
func (e *endpoint) stop() {
	if e.server != nil {
		e.server.Close()
	}
}
