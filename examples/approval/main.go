// Approval shows a conditional tool that also needs approval: publish_release
// appears once record_approval has run, and runs only if you then say yes.
package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
)

type ticket struct {
	Code string `json:"code" jsonschema_description:"The operator's approval code."`
}

type release struct {
	Version string `json:"version" jsonschema:"pattern=^v[0-9.]+$"`
}

func recordApproval(_ context.Context, in ticket) (string, error) {
	if !strings.HasPrefix(in.Code, "OPS-") {
		return "", catalog.Errorf("An approval code starts with OPS-.")
	}
	return "Approval recorded.", nil
}

func publishRelease(_ context.Context, in release) (string, error) {
	return "Published " + in.Version + ".", nil
}

func main() {
	if err := run(context.Background(), os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, in io.Reader, out io.Writer) error {
	cat, err := catalog.NewBuilder().
		Add("release", catalog.Func("record_approval", "Record an operator's approval code.", recordApproval)).
		Add("release", catalog.Func("publish_release", "Publish the approved release.", publishRelease).WithApproval()).
		Build()
	if err != nil {
		return err
	}
	policy := binder.Policy{
		Pinned: []string{"release/record_approval"},
		When: map[string]binder.Condition{
			"release/publish_release": func(_ context.Context, step binder.Step) (bool, error) {
				return step.Ran("release/record_approval"), nil
			},
		},
	}

	fmt.Fprintln(out, "model: a scripted stand-in, not a real model")
	answers := bufio.NewScanner(in)
	loop := binder.Loop{
		Model: bindertest.NewModel(standIn),
		Tools: binder.Tools{Catalog: cat, Policy: policy},
		Approve: func(_ context.Context, call binder.Invocation) (bool, error) {
			fmt.Fprintf(out, "run %s %q? [y/N] ", call.Tool.ID(), call.Arguments)
			return answers.Scan() && answers.Text() == "y", answers.Err()
		},
		OnEvent: func(_ context.Context, event binder.Event) {
			if e, ok := event.(binder.ChangeEvent); ok {
				fmt.Fprintln(out, e.Kind, e.ToolID)
			}
		},
	}
	var conv binder.Conversation
	reply, err := loop.Run(ctx, &conv, "Publish v1.4.0. The approval code is OPS-77.")
	fmt.Fprintln(out, reply.Text)
	return err
}

// standIn plays the model, so that the example needs no key. For a real one, set
// Loop.Model to openaiwire.Responses(openai.DefaultConfig(key), "gpt-5.6", nil).
func standIn(p bindertest.Prompt) bindertest.Reply {
	switch last := p.Messages[len(p.Messages)-1]; {
	case len(last.Results) == 0:
		return bindertest.Use("record_approval", `{"code":"OPS-77"}`)
	case last.Results[0].Name == "record_approval":
		return bindertest.Use("publish_release", `{"version":"v1.4.0"}`)
	default:
		return bindertest.Say(last.Results[0].Text)
	}
}
