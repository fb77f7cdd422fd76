package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/requesttools"
)

// A tracer prints a run. It wraps the model to see what each request declares.
type tracer struct {
	binder.Model
	out                    io.Writer
	steps, searches, bytes int
}

func (t *tracer) Generate(ctx context.Context, req *binder.Request) (binder.Response, error) {
	declared := append([]catalog.Definition(nil), req.Tools...)
	for _, turn := range req.Turns {
		declared = append(declared, turn.Added...)
	}
	var names []string
	for _, d := range declared {
		names, t.bytes = append(names, d.Name), t.bytes+size(d)
	}
	t.steps++
	fmt.Fprintf(t.out, "\nstep %d\n", t.steps)
	t.line("advertised", strings.Join(names, ", "))
	resp, err := t.Model.Generate(ctx, req)
	if calls := resp.Message.Calls; len(calls) > 0 && calls[0].Name == "request_tools" {
		t.searches++
	}
	return resp, err
}

func (t *tracer) event(_ context.Context, event binder.Event) {
	switch e := event.(type) {
	case requesttools.SearchEvent:
		if e.Preload {
			fmt.Fprintf(t.out, "preload: %s\n", cmp.Or(strings.Join(e.Bound(), ", "), "nothing"))
			t.companions(e)
			return
		}
		var found []string
		for _, m := range e.Matches {
			found = append(found, m.Tool.ID())
		}
		t.line("searched", fmt.Sprintf("%q", e.Operation))
		t.line("found", strings.Join(found, ", "))
		t.line("bound", strings.Join(e.Bound(), ", "))
		t.companions(e)
	case binder.CallEvent:
		if e.Call.Name != "request_tools" || e.Outcome != binder.OutcomeSucceeded {
			t.line("called", fmt.Sprintf("%s %s -> %s", e.Call.Name, e.Call.Arguments, e.Result.Text()))
		}
	}
}

// companions counts the tools that were bound along with the matches, since the rest of a task may need them.
func (t *tracer) companions(e requesttools.SearchEvent) {
	if len(e.Companions) > 0 {
		first := e.Companions[0]
		t.line("also bound", fmt.Sprintf("%d more, such as %s: %s", len(e.Companions), first.Tool.ID(), first.Why))
	}
}

func (t *tracer) line(label, text string) {
	fmt.Fprintf(t.out, "  %-11s %s\n", label, printable(strings.Join(strings.Fields(text), " ")))
}

func (t *tracer) summary(reply binder.Reply, cat *catalog.Catalog) {
	everything := 0
	for e := range cat.All() {
		everything += size(e.Definition())
	}
	requests := max(t.steps-t.searches, 1) // with every tool at hand, nothing is searched for
	fmt.Fprintf(t.out, "\nanswer:  %s\n", printable(reply.Text))
	fmt.Fprintf(t.out, "size:    %d bytes of tool definitions in %d requests; sending everything takes %d in %d (%.0f times as much)\n",
		t.bytes, t.steps, everything*requests, requests, float64(everything*requests)/float64(t.bytes))
}

// printable drops the characters with which a model's text could control the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) || r == '\n' || r == '\t' {
			return r
		}
		return -1
	}, text)
}

func size(d catalog.Definition) int { return len(d.Name) + len(d.Description) + len(d.Schema) }
