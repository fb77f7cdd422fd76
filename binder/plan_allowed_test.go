package binder_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testagent"
)

func TestAllowedModeDeclaresOnceAndSwitchesTools(t *testing.T) {
	r := newRig(t)
	r.Model, r.Wire = nil, binder.Wire{Mode: binder.ModeAllowed}
	r.SetPolicy(binder.Policy{Visible: testagent.Hide(&[]string{"risky", "grave"}), When: map[string]binder.Condition{
		"app/c":     func(_ context.Context, step binder.Step) (bool, error) { return step.Ran("app/a"), nil },
		"app/grave": always(false),
	}})
	var state binder.State
	history := []binder.Message{user("go")}
	var allowed []string
	for i, call := range [][2]string{{"b", "{}"}, {"load", `{"bind":["a"]}`}, {"a", "{}"}, {"load", `{"unbind":["a"]}`}, {"a", "{}"}} {
		req, err := r.Prepare(t.Context(), &state, history)
		testkit.Equal(t, err, nil)
		testkit.Equal(t, toolsIn(req), []string{"a", "b", "c", "d", "load"})
		allowed = append(allowed, fmt.Sprint(req.Allowed))
		history = append(history, called(fmt.Sprint(i), call[0], call[1]))
		results, err := r.Execute(t.Context(), &state, history)
		testkit.Equal(t, err, nil)
		history = append(history, binder.Message{Role: binder.RoleTool, Results: results})
	}
	testkit.Equal(t, allowed, []string{"[load]", "[load]", "[load a]", "[load a c]", "[load c]"})
	testkit.Equal(t, r.Ran, []string{"a"})
	testkit.Equal(t, testagent.EventsOf[binder.CacheBreakEvent](r.Agent), nil)

	r.Wire.MaxTools = 4
	_, err := r.Prepare(t.Context(), &state, history)
	testkit.Contains(t, fmt.Sprint(err), "all 5 tools", "only 4")
}
