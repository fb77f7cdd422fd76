// Package execute takes the calls of a reply to their results.
//
// Each call passes the gate (gate.go), is approved if it must be (approval.go),
// is saved as started (group.go), runs within its time limit (handler.go), and
// gets a result that is fitted to a model (result.go). A [Batch] holds how far each
// has come, and is all that the package keeps between runs.
package execute

import (
	"context"
	"time"

	"github.com/toolcrib/toolcrib/binder/internal/plan"
	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
)

// An Executor runs calls for one run of a loop. Package binder's Loop describes its settings.
type Executor struct {
	// Approve may be nil, and so may Wrap, which stands for all the middleware.
	Approve func(ctx context.Context, call Invocation) (bool, error)
	Wrap    func(ctx context.Context, call Invocation, handler Next) (catalog.Result, error)

	ParallelAll    bool
	MaxParallel    int
	MaxResultBytes int
	ToolTimeout    time.Duration

	Observer Observer
	// Bindings is nil outside a conversation, where any visible tool may run.
	Bindings Bindings
	// Journal is nil if the calls belong to nothing that could be saved.
	Journal Journal
	// Lock, unless it is nil, shows other runs that this one is alive.
	Lock *RunLock
}

// An Offerer returns the toolset's present offer. Handlers call it, so it must be safe for concurrent use.
type Offerer func(ctx context.Context) (plan.Offer, error)

// Offers returns the offerer for a conversation as it stands. It is called only while no call is running.
type Offers func() Offerer

// An Observer is told of each call.
type Observer interface {
	// CallStarting reports, in the model's order, that a call is about to run.
	CallStarting(ctx context.Context, call wire.Call, tool *catalog.Entry)
	// TraceCall surrounds the work on a call, and may be called concurrently. tool is nil if the call does not run.
	TraceCall(ctx context.Context, call wire.Call, tool *catalog.Entry) (_ context.Context, end func(Ending))
	// CallEnded reports, in the model's order, that a call has its result.
	CallEnded(ctx context.Context, e Ending)
}

// Bindings are the tools that a conversation has bound. [plan.Bindings] describes the methods.
type Bindings interface {
	IsBound(id string) bool
	Bind(cause string, ids ...string)
	Unbind(ids ...string)
	RecordUse(id string, succeeded bool)
	Mark() (rewind func())
}

// A Journal saves the conversation that a batch belongs to.
type Journal interface {
	// Changed says that the batch has changed, GaveUp that a running call was
	// taken for lost, and Executed that this run has a call's result.
	Changed()
	GaveUp()
	Executed(e Ending)

	// SaveChanges saves if anything has changed.
	SaveChanges(ctx context.Context) error
	// SaveFirmly applies a change, and saves it in a revision that no other replica may write over.
	SaveFirmly(ctx context.Context, change func()) error
	// TrySave saves, and leaves a failure for the next save to report.
	TrySave(ctx context.Context)
}

// noJournal saves nothing.
type noJournal struct{}

func (noJournal) Changed()                          {}
func (noJournal) GaveUp()                           {}
func (noJournal) Executed(Ending)                   {}
func (noJournal) SaveChanges(context.Context) error { return nil }
func (noJournal) TrySave(context.Context)           {}

func (noJournal) SaveFirmly(_ context.Context, change func()) error {
	change()
	return nil
}

func (x *Executor) journal() Journal {
	if x.Journal == nil {
		return noJournal{}
	}
	return x.Journal
}
