// Quickstart registers over 200 tools, shows the model one function, and
// prints each step of answering a prompt:
//
//	go run ./examples/quickstart "Convert 26.2 miles to kilometers."
package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/examples/internal/demo"
	"github.com/toolcrib/toolcrib/examples/internal/stdtools"
	"github.com/toolcrib/toolcrib/requesttools"
)

const defaultPrompt = "Encode 'hello' in base64."

const system = "You are a helpful assistant. Never calculate or convert yourself: first call request_tools to get a tool, " +
	"then call that tool, then answer with its result. For writing and chat, answer directly."

func main() {
	prompt := cmp.Or(strings.Join(os.Args[1:], " "), defaultPrompt)
	if err := run(context.Background(), os.Stdout, prompt); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, prompt string) error {
	cat, err := stdtools.Catalog()
	if err != nil {
		return err
	}
	endpoint := demo.Open(standIn)
	defer endpoint.Close()
	fmt.Fprintf(out, "model:   %s\ncatalog: %d tools\nprompt:  %s\n", endpoint, cat.Len(), prompt)

	trace := &tracer{Model: endpoint.Model(), out: out}
	loop := binder.Loop{Model: trace, Tools: requesttools.New(cat, nil), System: system, OnEvent: trace.event}
	var conv binder.Conversation
	reply, err := loop.Run(ctx, &conv, prompt)
	if err != nil {
		return err
	}
	trace.summary(reply, cat)
	return nil
}
