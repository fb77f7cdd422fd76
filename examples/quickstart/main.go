// Quickstart registers over 200 tools, shows the model one function, and
// prints each step of answering a prompt:
//
//	go run ./examples/quickstart "Convert 26.2 miles to kilometers."
//
// With -hybrid it uses the recommended set-up, which finds tools by meaning and
// binds them before the model has to search. That downloads a 91 MB model once.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/examples/stdtools"
	"github.com/toolcrib/toolcrib/requesttools"
	"github.com/toolcrib/toolcrib/selector/localrank"
)

const defaultPrompt = "Encode 'hello' in base64."

const system = "You are a helpful assistant. Never calculate or convert yourself: call a tool, and then tell the user its result. " +
	"If you have no tool for it, first call request_tools to get one. For writing and chat, answer directly."

func main() {
	hybrid := flag.Bool("hybrid", false, "find tools by meaning too, and preload them; downloads a 91 MB model once")
	flag.Parse()
	prompt := cmp.Or(strings.Join(flag.Args(), " "), defaultPrompt)
	if err := run(context.Background(), os.Stdout, prompt, *hybrid); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, prompt string, hybrid bool) error {
	cat, err := stdtools.Catalog()
	if err != nil {
		return err
	}
	var tools *requesttools.Toolset
	if hybrid {
		tools = requesttools.New(cat, &requesttools.Options{Ranker: localrank.New(nil), Preload: true})
	} else {
		tools = requesttools.New(cat, nil)
	}
	if err := tools.Wait(ctx); err != nil {
		return err
	}
	endpoint := openEndpoint()
	defer endpoint.stop()
	fmt.Fprintf(out, "model:   %s\ncatalog: %d tools\nprompt:  %s\n", endpoint, cat.Len(), prompt)

	trace := &tracer{Model: endpoint.model(), out: out}
	loop := binder.Loop{Model: trace, Tools: tools, System: system, OnEvent: trace.event}
	var conv binder.Conversation
	reply, err := loop.Run(ctx, &conv, prompt)
	if err != nil {
		return err
	}
	trace.summary(reply, cat)
	return nil
}
