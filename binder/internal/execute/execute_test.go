package execute_test

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/binder/internal/execute"
	"github.com/toolcrib/toolcrib/binder/internal/plan"
	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// A bench is an executor with the tools look, write and pay. It observes and
// journals its own calls, and logs all that happens.
type bench struct {
	execute.Executor
	batch    execute.Batch
	bindings plan.Bindings
	offer    plan.Offer
	saveErr  error
	log      []string
}

func newBench(calls ...string) *bench {
	b := new(bench)
	tool := func(name string) catalog.Tool {
		return catalog.Func(name, "", func(ctx context.Context, in struct {
			Bind []string `json:"bind,omitempty"`
		}) (string, error) {
			b.log = append(b.log, "run "+name)
			return "done", execute.Bind(ctx, in.Bind)
		})
	}
	cat := testkit.Must(catalog.NewBuilder().Add("app", tool("look")).Add("app", tool("write")).Add("app", tool("pay").WithApproval()).Build())
	b.offer = plan.Offer{Catalog: cat, Pinned: []string{"app/write", "app/pay"}}
	b.Executor = execute.Executor{MaxParallel: 1, MaxResultBytes: 1000, ToolTimeout: time.Hour, Observer: b, Journal: b, Bindings: &b.bindings}
	var reply []wire.Call
	for i, call := range calls {
		name, arguments, _ := strings.Cut(call, " ")
		reply = append(reply, wire.Call{ID: strconv.Itoa(i), Name: name, Arguments: arguments})
	}
	b.batch.Open(reply, plan.FixedAndPinned(new(plan.Declarations), b.offer))
	return b
}

func (b *bench) offers() execute.Offerer {
	return func(context.Context) (plan.Offer, error) { return b.offer, nil }
}

func (b *bench) run(t *testing.T) error { return b.Run(t.Context(), &b.batch, b.offers) }

func (*bench) CallStarting(context.Context, wire.Call, *catalog.Entry) {}
func (*bench) Changed()                                                {}
func (*bench) Executed(execute.Ending)                                 {}
func (*bench) SaveChanges(context.Context) error                       { return nil }
func (*bench) TrySave(context.Context)                                 {}
func (b *bench) GaveUp()                                               { b.log = append(b.log, "give up") }

func (*bench) TraceCall(ctx context.Context, _ wire.Call, _ *catalog.Entry) (context.Context, func(execute.Ending)) {
	return ctx, func(execute.Ending) {}
}

func (b *bench) CallEnded(_ context.Context, e execute.Ending) {
	b.log = append(b.log, e.Call.Call.Name+" "+string(e.Outcome))
}

func (b *bench) SaveFirmly(_ context.Context, change func()) error {
	change()
	b.log = append(b.log, "save")
	return b.saveErr
}

func TestOnlyADeclaredToolWithValidArgumentsRuns(t *testing.T) {
	b := newBench("look", `write {"bind":7,"x":1}`, `call_tool {"name":"write","arguments":{"bind":["app/look"]}}`, "pay")
	testkit.Check(t, b.run(t))
	testkit.Equal(t, b.log, []string{"look rejected", "write rejected", "save", "run write", "write succeeded", "pay refused"})
	testkit.Equal(t, b.bindings.BoundIDs(), []string{"app/look"})
}

func TestACallThatCannotBeSavedAsStartedRunsOnlyOnResuming(t *testing.T) {
	b := newBench("write")
	b.saveErr = errors.New("disk full")
	testkit.Equal(t, b.run(t), b.saveErr)
	b.saveErr = nil
	testkit.Check(t, b.run(t))
	testkit.Equal(t, b.log, []string{"save", "save", "run write", "write succeeded"})
}

func TestAPauseHoldsBackTheCallsBehindItAndApprovalPassesTheGateAgain(t *testing.T) {
	b := newBench("pay", "write")
	b.Approve = func(context.Context, execute.Invocation) (bool, error) { return false, execute.ErrPaused }
	testkit.Equal(t, b.run(t), execute.ErrPaused)
	testkit.Equal(t, b.log, nil)
	testkit.Equal(t, b.Decide(t.Context(), &b.batch, []execute.Decision{{CallID: "1"}}), execute.ErrNotPending)
	testkit.Check(t, b.Decide(t.Context(), &b.batch, []execute.Decision{{CallID: "0", Approve: true}}))
	b.offer.Pinned = []string{"app/write"}
	testkit.Check(t, b.run(t))
	testkit.Equal(t, b.log, []string{"pay rejected", "save", "run write", "write succeeded"})
}

func TestACallThatAnotherRunStartedIsGivenUpAndItsResultAddedLate(t *testing.T) {
	first, second := newBench("write"), newBench()
	first.Wrap = func(ctx context.Context, _ execute.Invocation, next execute.Next) (catalog.Result, error) {
		second.batch = first.batch.Clone()
		return next(ctx)
	}
	testkit.Check(t, first.run(t))
	testkit.Check(t, second.run(t))
	testkit.Equal(t, second.log, []string{"give up", "write unknown"})

	late := execute.Ending{Call: first.batch.Calls[0], Outcome: execute.Succeeded}
	note, added := second.batch.AddLate(late)
	testkit.Contains(t, note, "has succeeded", `"done"`)
	_, again := second.batch.AddLate(late)
	testkit.Equal(t, []bool{added, again}, []bool{true, false})
}

func TestOneCallNeedsNoConversation(t *testing.T) {
	b := newBench()
	b.Bindings, b.Journal = nil, nil
	call := execute.Track(wire.Call{ID: "1", Name: "look", Arguments: `{"bind":["app/pay"]}`}, "")
	call.DeclareAs(plan.Addition(b.offer.Named("look"), ""))
	ending := testkit.Must(b.RunOne(t.Context(), call, b.offers))
	testkit.Equal(t, ending.Call.Result.Text(), "done")
	testkit.Equal(t, ending.Bound()[0].ID(), "app/pay")
}

func TestAnUnknownOutcomeKeepsWhatTheToolWroteForTheModel(t *testing.T) {
	b := newBench("write")
	b.Wrap = func(context.Context, execute.Invocation, execute.Next) (catalog.Result, error) {
		return catalog.Result{}, errors.Join(catalog.ErrOutcomeUnknown, catalog.Errorf("status 524"), errors.New("secret"))
	}
	testkit.Check(t, b.run(t))
	testkit.Contains(t, b.batch.Results()[0].Text(), "Outcome unknown", "status 524")
	testkit.Lacks(t, b.batch.Results()[0].Text(), "secret")
}
