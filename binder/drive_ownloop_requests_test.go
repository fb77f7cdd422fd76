package binder_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testagent"
	"github.com/toolcrib/toolcrib/requesttools"
)

func (r *rig) prepare(state *binder.State, history ...binder.Message) *binder.Request {
	r.T.Helper()
	req, err := r.Prepare(r.T.Context(), state, history)
	if err != nil {
		r.T.Fatal(err)
	}
	*state = testagent.RoundTrip(r.T, *state)
	return req
}

// execute returns history with the results of its last reply.
func (r *rig) execute(state *binder.State, history ...binder.Message) []binder.Message {
	r.T.Helper()
	results, err := r.Execute(r.T.Context(), state, history)
	if err != nil {
		r.T.Fatal(err)
	}
	return append(history, binder.Message{Role: binder.RoleTool, Results: results})
}

func TestPrepareRepeatedForARetryGivesTheSameRequest(t *testing.T) {
	for _, mode := range modes {
		for _, preload := range []bool{false, true} {
			r := searchRig(t)
			r.Tools = requesttools.New(r.Live, &requesttools.Options{Preload: preload})
			r.Scripted.Mode, r.MaxBound = mode, 1
			var state binder.State
			history := []binder.Message{user("Refund an order.")}
			for i, operation := range []string{"run a SQL query", "send an email", "run a SQL query"} {
				first := r.prepare(&state, history...)
				breaks := testagent.EventsOf[binder.CacheBreakEvent](r.Agent)
				for range 2 {
					testkit.Equal(t, r.prepare(&state, history...), first)
				}
				testkit.Equal(t, testagent.EventsOf[binder.CacheBreakEvent](r.Agent), breaks)
				history = r.execute(&state, append(history, called(fmt.Sprint(i), "request_tools", `{"operation":"`+operation+`"}`))...)
			}
			trimmed := slices.Concat([]binder.Message{user("summary")}, history[3:])
			testkit.Equal(t, r.prepare(&state, trimmed...), r.prepare(&state, trimmed...))
		}
	}
}

func TestAReplyRunsOnlyWhatEveryRequestThatItMayAnswerDeclared(t *testing.T) {
	first, second, reply := user("first"), user("second"), called("c", "a", "{}")
	for name, c := range map[string]struct {
		sent, later, executed []binder.Message
		runs                  bool
	}{
		"the same messages":            {[]binder.Message{first}, []binder.Message{first}, []binder.Message{first, reply}, false},
		"a reply to the earlier":       {[]binder.Message{first}, []binder.Message{first, second}, []binder.Message{first, reply}, false},
		"a reply to the later":         {[]binder.Message{first}, []binder.Message{first, second}, []binder.Message{first, second, reply}, true},
		"trimmed since":                {[]binder.Message{first}, []binder.Message{first, second}, []binder.Message{reply}, false},
		"prepared after the reply too": {[]binder.Message{first}, []binder.Message{first, reply, second}, []binder.Message{first, reply}, false},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			var state binder.State
			r.prepare(&state, c.sent...)
			state.Bind("app/a")
			r.prepare(&state, c.later...)
			history := r.execute(&state, c.executed...)
			testkit.Equal(t, len(r.Ran) == 1, c.runs)

			r.Ran = nil
			r.prepare(&state, history...)
			r.execute(&state, append(history, called("d", "a", "{}"))...)
			testkit.Equal(t, r.Ran, []string{"a"})
		})
	}
}

func TestManyUnansweredRequestsKeepAStateSmallAndSafe(t *testing.T) {
	r := newRig(t)
	var state binder.State
	r.prepare(&state, user("sent"))
	state.Bind("app/a")
	for i := range 200 {
		r.prepare(&state, user(fmt.Sprint(i)))
	}
	if size := len(testagent.Marshal(t, state)); size > 5000 {
		t.Errorf("the state has %d bytes", size)
	}
	r.execute(&state, user("sent"), called("c", "a", "{}"))
	testkit.Equal(t, r.Ran, nil)
}

func TestOwnLoopKeepsPositionsAndRunsEachCallWhenIDsRepeat(t *testing.T) {
	r := newRig(t)
	var state binder.State
	history := []binder.Message{{Role: binder.RoleUser, Parts: []catalog.Part{catalog.Text("go")}}}
	var before []binder.Turn
	for _, id := range ids("a", "b", "c", "d") {
		state.Bind(id)
		req, err := r.Prepare(t.Context(), &state, history)
		testkit.Equal(t, err, nil)
		testkit.Equal(t, req.Turns[:len(before)], before)
		before = req.Turns
		history = append(history, binder.Message{Role: binder.RoleAssistant, Calls: []binder.Call{{ID: "call_0", Name: "a"}}})
		var results []binder.Result
		for range 2 {
			results, err = r.Execute(t.Context(), &state, history)
			testkit.Equal(t, err, nil)
		}
		history = append(history, binder.Message{Role: binder.RoleTool, Results: results})
	}
	testkit.Equal(t, r.Ran, []string{"a", "a", "a", "a"})
}
