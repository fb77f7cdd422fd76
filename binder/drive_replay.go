package binder

import (
	"context"
	"slices"

	"github.com/toolcrib/toolcrib/binder/internal/execute"
	"github.com/toolcrib/toolcrib/binder/internal/plan"
	"github.com/toolcrib/toolcrib/binder/internal/transcript"
)

// Replay plans the request that follows an app's history, with no state. It
// works out the tool changes by going through the history as [Loop.Send] would
// have: it reconciles before each reply, and answers each call to one of the
// toolset's fixed tools, such as request_tools, again. The request thus depends
// only on the arguments and the toolset, and repeats the one for a shorter history.
//
// history has the form that [Loop.Prepare] takes. In the request, the result of
// a call to a fixed tool is the toolset's, whatever the app had answered, and
// its message has no Native. All other messages are the app's, unchanged. Any
// other tool that the history calls is declared from that call's result on, and
// so are the tools with the IDs in bind, from the end.
//
// Replay runs no other tool, and uses no middleware, approver or checkpoint.
// It emits only the events of what follows the last reply, since the requests
// before have had theirs.
func (l Loop) Replay(ctx context.Context, history []Message, bind ...string) (*Request, error) {
	l.Middleware, l.Approve = nil, nil
	r := replay{loop: &l, memory: new(plan.Memory)}
	planner, err := l.planner(r.memory)
	if err != nil {
		return nil, err
	}
	r.walk = plan.NewWalk(planner, len(history))
	// A history may end with the start of a reply, for the model to continue. No change can follow that.
	end := len(history)
	for end > 0 && history[end-1].Role == RoleAssistant {
		end--
	}
	unread, events := transcript.LastReply(history[:end])+1, l.eventSink()
	if err := r.goThrough(ctx, discardEvents(), history[:unread]); err != nil {
		return nil, err
	}
	if err := r.goThrough(ctx, events, history[unread:end]); err != nil {
		return nil, err
	}

	ctx = events.begin(ctx)
	r.memory.Bind("", bind...)
	changes, err := r.reconcile(ctx)
	if err != nil {
		return nil, err
	}
	req, err := r.walk.Request(history[end:])
	if err != nil {
		return nil, err
	}
	if len(changes) > 0 {
		cacheBreak, err := r.walk.CacheBreak(req)
		if err != nil {
			return nil, err
		}
		events.announce(ctx, changes, cacheBreak)
	}
	return req, nil
}

// A replay takes a [plan.Walk] through an app's history, and runs the fixed tools for it.
type replay struct {
	loop   *Loop
	memory *plan.Memory
	walk   *plan.Walk
	// open holds the calls of the latest reply that have no result yet.
	open []Call
}

// goThrough appends the app's messages to the history, and the changes that are due before each reply.
func (r *replay) goThrough(ctx context.Context, events *eventSink, messages []Message) error {
	ctx = events.begin(ctx)
	executor := r.loop.executor(events)
	executor.Bindings = &r.memory.Bindings
	for i, m := range messages {
		startsReply := m.Role == RoleAssistant && (i == 0 || messages[i-1].Role != RoleAssistant)
		if startsReply {
			if _, err := r.reconcile(ctx); err != nil {
				return err
			}
			r.walk.RecordAnswer()
			r.open = r.open[:0]
		}
		r.open = append(r.open, m.Calls...)
		for at := range m.Results {
			if err := r.takeResult(ctx, executor, &m, at); err != nil {
				return err
			}
		}
		r.walk.History = append(r.walk.History, m)
	}
	return nil
}

// reconcile appends the changes that a request at this point carries, and returns them.
func (r *replay) reconcile(ctx context.Context) ([]Change, error) {
	offer, err := r.loop.offerForRequest(ctx, r.walk.History, r.walk.Told, r.memory)
	if err != nil {
		return nil, err
	}
	return r.walk.Reconcile(offer)
}

// takeResult records the call that one of m's results answers. If that is a
// call to a fixed tool, it runs the tool and puts the real result into m.
func (r *replay) takeResult(ctx context.Context, executor *execute.Executor, m *Message, at int) error {
	result := m.Results[at]
	i := slices.IndexFunc(r.open, func(c Call) bool { return c.ID == result.CallID })
	if i < 0 {
		return nil
	}
	call := r.open[i]
	r.open = slices.Delete(r.open, i, i+1)
	declared, _ := r.walk.Told.Get(call.Name)
	if !declared.Fixed {
		r.walk.RecordAppCall(call.Name, !result.IsError)
		return nil
	}

	tracked := execute.Track(call, "")
	tracked.DeclareAs(declared)
	ending, err := executor.RunOne(ctx, tracked, r.loop.offersForCalls(r.walk.History, r.walk.Told, r.memory))
	if err != nil {
		return err
	}
	for _, tool := range ending.Bound() {
		r.walk.RecordBound(tool.ID())
	}
	m.Results = slices.Clone(m.Results)
	m.Results[at], m.Native = ending.Call.Result, Native{}
	// A search that was cut short has a result that the next request would not repeat.
	return ctx.Err()
}
