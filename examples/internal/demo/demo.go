// Package demo gives the examples a model: a real one if the environment names
// it, and otherwise a scripted stand-in on the loopback interface.
package demo

import (
	"cmp"
	"os"

	"github.com/sashabaranov/go-openai"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/binder/openaiwire"
)

// An Endpoint is where an example sends its requests.
type Endpoint struct {
	Config openai.ClientConfig
	Name   string
	server *bindertest.Server
}

// Open reads OPENAI_API_KEY, OPENAI_BASE_URL and OPENAI_MODEL. If none is set, it serves standIn.
func Open(standIn bindertest.Script) *Endpoint {
	key, url, name := os.Getenv("OPENAI_API_KEY"), os.Getenv("OPENAI_BASE_URL"), os.Getenv("OPENAI_MODEL")
	e := &Endpoint{Config: openai.DefaultConfig(key), Name: cmp.Or(name, "gpt-5.6")}
	if key+url+name == "" {
		e.server = bindertest.NewServer(standIn, nil)
		url, e.Name = e.server.URL, "stand-in"
	}
	e.Config.BaseURL = cmp.Or(url, e.Config.BaseURL)
	return e
}

// Model uses Responses on OpenAI, and Chat Completions on any other server.
func (e *Endpoint) Model() binder.Model {
	if e.Config.BaseURL == openai.DefaultConfig("").BaseURL {
		return openaiwire.Responses(e.Config, e.Name, nil)
	}
	// Allowed several calls in a reply, a small local model may repeat one until its context is full.
	return openaiwire.Chat(e.Config, e.Name, &openaiwire.ChatOptions{Request: openai.ChatCompletionRequest{ParallelToolCalls: false}})
}

func (e *Endpoint) String() string {
	if e.server != nil {
		return "a built-in stand-in, not a real model (set OPENAI_API_KEY, OPENAI_BASE_URL or OPENAI_MODEL to use one)"
	}
	return e.Name
}

// Close stops the stand-in.
func (e *Endpoint) Close() {
	if e.server != nil {
		e.server.Close()
	}
}

// UseStandIn clears the variables that [Open] reads, through a test's Setenv.
func UseStandIn(setenv func(key, value string)) {
	for _, key := range []string{"OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_MODEL"} {
		setenv(key, "")
	}
}
