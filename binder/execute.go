package binder

import (
	"context"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/catalog"
)

// A job is a call that has passed the gate.
type job struct {
	call     *trackedCall
	tool     *catalog.Entry
	approved bool
}

// executeBatch takes the open batch as far as it can go. It returns nil once
// every call has a result. On any error the batch stays open, and can be resumed.
func (r *run) executeBatch(ctx context.Context, history []Message, told *declarations) error {
	defer func() {
		r.ledger.unsaved = r.ledger.unsaved || r.newlyPaused
		r.newlyPaused = false
	}()
	r.giveUpLostCalls(ctx)
	// Each round takes a new offer and passes the gate again, because a call or
	// an approval may take hours, and the tools may change in that time.
	for !r.ledger.batchDone() {
		if err := ctx.Err(); err != nil {
			return err
		}
		step := r.step(history, told)
		offer, err := r.offer(ctx, step)
		if err != nil {
			return err
		}
		switch next := r.nextWork(ctx, offer); {
		case len(next.group) > 0:
			err = r.runGroup(ctx, next.group, step, offer)
		case next.undecided != nil:
			err = r.askApprover(ctx, *next.undecided)
		case !r.ledger.batchDone():
			return ErrPaused
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Work is what a batch needs next. If it is empty, the batch is done or paused.
type work struct {
	// group holds calls that can run together now.
	group []job
	// undecided is a call to put to the approver.
	undecided *job
}

// nextWork passes the calls through the gate in the model's order, until it has
// found work. A call that the gate rejects gets its result on the way.
func (r *run) nextWork(ctx context.Context, offer Offer) work {
	var group []job
	behindPause := false
	for i := range r.ledger.Batch {
		call := &r.ledger.Batch[i]
		if call.Status == statusAwaiting {
			behindPause = true
		}
		if call.Status == statusDone || call.Status == statusAwaiting {
			continue
		}
		tool, refusal := gate(call, r.ledger, offer)
		j := job{call: call, tool: tool, approved: call.Status == statusApproved}
		needsDecision := tool != nil && tool.NeedsApproval() && !j.approved
		canJoinGroup := tool != nil && !needsDecision && r.mayOverlap(tool) && len(group) < r.MaxParallel
		switch {
		case behindPause && !needsDecision:
			// Its turn has not come. We look past a pause only for other calls to ask about.
		case canJoinGroup:
			group = append(group, j)
		case len(group) > 0:
			return work{group: group}
		case needsDecision:
			return work{undecided: &j}
		case tool == nil:
			r.finishUnstarted(ctx, call, ending{outcome: OutcomeRejected, result: errorResult(refusal)})
		default:
			return work{group: []job{j}}
		}
	}
	return work{group: group}
}

func (r *run) mayOverlap(tool *catalog.Entry) bool { return r.ParallelAll || tool.ReadOnly() }

// refuseOpenCalls refuses the calls that have not run, because the user has
// written again. With spareApproved, the approved ones stay open.
func (r *run) refuseOpenCalls(ctx context.Context, spareApproved bool) {
	r.giveUpLostCalls(ctx)
	for i := range r.ledger.Batch {
		call := &r.ledger.Batch[i]
		spared := spareApproved && call.Status == statusApproved
		if call.Status != statusDone && !spared {
			r.finishUnstarted(ctx, call, refused(textSuperseded))
		}
	}
}

// finishUnstarted gives a result to a call that this run does not start, and reports it.
func (r *run) finishUnstarted(ctx context.Context, call *trackedCall, e ending) {
	_, endTrace := r.trace(ctx, CallStartEvent{Call: call.Call})
	e.fitted = r.fit(call, e.result)
	r.recordResult(call, e)
	endTrace(e.event(call))
	r.report(ctx, call, e)
}

// fit returns what the model reads of a result.
func (r *run) fit(call *trackedCall, result catalog.Result) Result {
	parts := result.Parts
	if len(parts) == 0 {
		// Structured content is for programs, but it is better than nothing to read.
		parts = []catalog.Part{catalog.Text(gjson.GetBytes(result.MCP(), "structuredContent").Raw)}
	}
	return Result{CallID: call.Call.ID, Parts: fitResult(parts, r.MaxResultBytes), IsError: result.IsError}
}

// recordResult gives a call its one result.
func (r *run) recordResult(call *trackedCall, e ending) {
	call.Status, call.Result, call.Runner = statusDone, e.fitted, ""
	r.ledger.unsaved = true
}

// report emits the event of a call that has its result.
func (r *run) report(ctx context.Context, call *trackedCall, e ending) {
	r.lastEnding = e
	r.emit(ctx, e.event(call))
}
