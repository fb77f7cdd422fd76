package binder

import (
	"context"
	"slices"

	"github.com/toolcrib/toolcrib/binder/internal/execute"
	"github.com/toolcrib/toolcrib/binder/internal/plan"
	"github.com/toolcrib/toolcrib/catalog"
)

// A Toolset says which tools a caller has. It must be safe for concurrent use.
type Toolset interface {
	// Offer is called before each request and again before calls run, so it
	// should be quick. Its error stops the step, with the history untouched.
	Offer(ctx context.Context, step Step) (Offer, error)
}

// An Offer is what a [Toolset] provides at one moment. Tools are named by ID.
type Offer struct {
	// Catalog holds the tools that can be bound, and Visible picks the caller's.
	Catalog *catalog.Catalog
	Visible catalog.Filter
	// Fixed are the toolset's own tools. A conversation keeps the description that it first sent.
	Fixed []*catalog.Entry
	// Pinned are declared for as long as they are offered, and never evicted.
	Pinned []string
	// Bind are preloaded: they are bound before this request. Those that are neither
	// called nor bound again for three of the user's messages are dropped by the next
	// request that costs the cache anyway.
	Bind []string
	// Notice is news of the sources. The model reads it whenever it changes,
	// so any text in it that the app did not write must be quoted.
	Notice string
	// Advise, if set, tells a model that called a name which is not declared
	// how to recover. It must treat hidden and unknown names alike.
	Advise func(name string) string

	// waiting is [plan.Offer.Waiting].
	waiting []string
}

func (o Offer) forPlan() plan.Offer {
	return plan.Offer{
		Catalog: o.Catalog, Visible: o.Visible, Fixed: o.Fixed, Pinned: o.Pinned, Bind: o.Bind,
		Notice: o.Notice, Advise: o.Advise, Waiting: o.waiting,
	}
}

// step returns the view of a conversation that the toolset gets before calls run.
func (l *Loop) step(history []Message, told *plan.Declarations, memory *plan.Memory) Step {
	return Step{
		History: slices.Clip(history), System: l.System, Mode: l.Wire.Mode, First: !memory.Began, MaxBound: l.MaxBound,
		told: told, ran: memory.Ran, fixed: memory.Fixed, hosted: l.Wire.Hosted,
	}
}

func (l *Loop) offer(ctx context.Context, step Step) (plan.Offer, error) {
	if l.Tools == nil {
		return plan.Offer{}, nil
	}
	offer, err := l.Tools.Offer(ctx, step)
	return offer.forPlan(), err
}

// offerForRequest returns the toolset's offer for the request that follows history.
func (l *Loop) offerForRequest(ctx context.Context, history []Message, told *plan.Declarations, memory *plan.Memory) (plan.Offer, error) {
	step := l.step(history, told, memory)
	step.Preparing = true
	return l.offer(ctx, step)
}

// offersForCalls returns the toolset as the executor sees it, for the calls that end history.
func (l *Loop) offersForCalls(history []Message, told *plan.Declarations, memory *plan.Memory) execute.Offers {
	return func() execute.Offerer { return l.offerer(l.step(history, told, memory)) }
}

func (l *Loop) offerer(step Step) execute.Offerer {
	return func(ctx context.Context) (plan.Offer, error) { return l.offer(ctx, step) }
}
