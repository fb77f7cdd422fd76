package requesttools_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/requesttools"
)

func atSizes(b *testing.B, bench func(b *testing.B, n int)) {
	for _, n := range []int{1000, 10_000} {
		b.Run(fmt.Sprint("tools=", n), func(b *testing.B) { bench(b, n) })
	}
}

func BenchmarkRegisterAndIndex(b *testing.B) {
	type query struct {
		Repository string   `json:"repository" jsonschema_description:"The owner and name of the repository."`
		State      string   `json:"state,omitempty" jsonschema:"enum=open,enum=closed"`
		Labels     []string `json:"labels,omitempty" jsonschema_description:"Labels that each must have."`
		Limit      int      `json:"limit,omitempty" jsonschema:"minimum=1"`
	}
	atSizes(b, func(b *testing.B, n int) {
		for b.Loop() {
			builder := catalog.NewBuilder()
			for i := range n {
				builder.Add(fmt.Sprint("source", i%20), catalog.Func(fmt.Sprint("list_items_", i), fmt.Sprint("List the items of kind ", i, ", newest first."),
					func(context.Context, query) (string, error) { return "", nil }))
			}
			requesttools.New(build(b, builder), nil)
		}
	})
}

// started returns a loop and a state that has made its first request.
func started(b *testing.B, n int, opts *requesttools.Options) (binder.Loop, binder.State, []binder.Message) {
	loop := binder.Loop{Model: rote{}, Tools: requesttools.New(build(b, padded(office(), n)), opts)}
	history := []binder.Message{{Role: binder.RoleUser, Parts: []catalog.Part{catalog.Text("Merge it.")}}}
	var state binder.State
	if _, err := loop.Prepare(b.Context(), &state, history); err != nil {
		b.Fatal(err)
	}
	return loop, state, history
}

func BenchmarkPrepare(b *testing.B) {
	for _, c := range []struct {
		name  string
		first bool
		opts  *requesttools.Options
	}{{"first", true, nil}, {"later", false, nil}, {"later-with-visibility", false, &requesttools.Options{Policy: without("admin")}}} {
		b.Run(c.name, func(b *testing.B) {
			atSizes(b, func(b *testing.B, n int) {
				loop, later, history := started(b, n, c.opts)
				for b.Loop() {
					var state binder.State
					if !c.first {
						state = later
					}
					if _, err := loop.Prepare(b.Context(), &state, history); err != nil {
						b.Fatal(err)
					}
				}
			})
		})
	}
}

func BenchmarkRequestToolsCall(b *testing.B) {
	atSizes(b, func(b *testing.B, n int) {
		loop, prepared, history := started(b, n, nil)
		history = append(history, binder.Message{Role: binder.RoleAssistant, Calls: []binder.Call{{ID: "c", Name: "request_tools", Arguments: `{"operation":"merge a pull request"}`}}})
		for b.Loop() {
			state := prepared
			if results, err := loop.Execute(b.Context(), &state, history); err != nil || results[0].IsError {
				b.Fatal(results, err)
			}
		}
	})
}
