package binder

import (
	"context"
	"slices"

	"github.com/toolcrib/toolcrib/catalog"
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
	ctx, r, err := l.newRun(ctx, new(ledger), nil)
	if err != nil {
		return nil, err
	}
	// A history may end with the start of a reply, for the model to continue. No change can follow that.
	end := len(history)
	for end > 0 && history[end-1].Role == RoleAssistant {
		end--
	}
	p := replay{run: r, told: new(declarations), history: make([]Message, 0, len(history)+len(history)/2+2)}
	if err := p.goThrough(ctx, history[:end]); err != nil {
		return nil, err
	}

	r.ledger.bind("", bind...)
	changes, err := p.reconcileHere(ctx)
	if err != nil {
		return nil, err
	}
	req, err := r.planRequest(append(p.history, history[end:]...), p.latest)
	if err != nil {
		return nil, err
	}
	if len(changes) > 0 {
		if p.lastRequest > 0 {
			previous, err := r.planRequest(p.history[:p.lastRequest], p.latest)
			if err != nil {
				return nil, err
			}
			r.ledger.Sent = prefixOf(previous, r.Wire)
		}
		r.announce(ctx, req, changes)
	}
	return req, nil
}

// A replay is a run that rebuilds a conversation from an app's history.
type replay struct {
	*run
	// history is the app's so far, with the changes at their places, and told is what those declare.
	history []Message
	told    *declarations
	// latest is the offer for the latest request, which covered lastRequest messages of history.
	latest      Offer
	lastRequest int
	// open holds the calls of the latest reply that have no result yet.
	open []Call
	// fresh lists the tools that have been bound since the latest reply.
	fresh []string
	// numBound is how many bindings the latest request took in, and lastBound is the last of them.
	numBound  int
	lastBound string
}

// goThrough appends the app's messages to the history, and the changes that are due before each reply.
func (p *replay) goThrough(ctx context.Context, messages []Message) error {
	last := lastReply(messages)
	for i, m := range messages {
		p.muted = i <= last
		startsReply := m.Role == RoleAssistant && (i == 0 || messages[i-1].Role != RoleAssistant)
		if startsReply {
			if _, err := p.reconcileHere(ctx); err != nil {
				return err
			}
			p.recordAnswer()
			p.lastRequest, p.open = len(p.history), p.open[:0]
		}
		p.open = append(p.open, m.Calls...)
		for at := range m.Results {
			if err := p.takeResult(ctx, &m, at); err != nil {
				return err
			}
		}
		p.history = append(p.history, m)
	}
	p.muted = false
	return nil
}

// recordAnswer is [ledger.recordAnswer] without a pass over all the tools.
func (p *replay) recordAnswer() {
	p.ledger.Began = true
	for _, id := range p.fresh {
		if b := p.ledger.binding(id); b != nil {
			b.settle()
		}
	}
	p.fresh = p.fresh[:0]
}

// reconcileHere appends the changes that a request at this point carries, and returns them.
func (p *replay) reconcileHere(ctx context.Context) ([]Change, error) {
	offer, err := p.offerForRequest(ctx, p.history, p.told)
	if err != nil {
		return nil, err
	}
	p.fresh = append(p.fresh, offer.Bind...)
	changes, ok := p.onlyAdditions(offer)
	if !ok {
		if changes, err = p.reconcile(p.told, offer); err != nil {
			return nil, err
		}
	}
	p.latest, p.numBound = offer, len(p.ledger.Bindings)
	if p.numBound > 0 {
		p.lastBound = p.ledger.Bindings[p.numBound-1].Tool
	}
	p.told.apply(changes...)
	if !ok {
		p.ledger.Fixed = p.told.fixedIDs()
	}
	p.history = appendChanges(p.history, changes)
	return changes, nil
}

// onlyAdditions returns what reconcile would, provided that nothing can have
// changed except that more tools were bound. That holds for most steps, and
// looking only at those tools keeps the time from growing with steps times tools.
func (p *replay) onlyAdditions(offer Offer) (changes []Change, ok bool) {
	if !hasOpening(p.history) || !sameTools(p.latest, offer) {
		return nil, false
	}
	p.ledger.bind("", offer.Bind...)
	// New bindings go at the end, so any other change moves the one that was last.
	bindings := p.ledger.Bindings
	if len(bindings) < p.numBound || p.numBound > 0 && bindings[p.numBound-1].Tool != p.lastBound {
		return nil, false
	}
	for _, b := range bindings[p.numBound:] {
		if tool := offer.lookup(b.Tool); tool != nil && !p.told.has(tool.Definition().Name) {
			changes = append(changes, addition(tool, b.Cause))
		}
	}
	fitsApp := p.MaxBound == 0 || len(bindings) <= p.MaxBound
	return changes, fitsApp && p.told.count()+len(changes) <= toolRoom(p.Wire)
}

// sameTools reports whether two offers are certain to have the same tools, apart from those that they bind.
func sameTools(before, next Offer) bool {
	sameDefinition := func(a, b *catalog.Entry) bool { return a.Definition() == b.Definition() }
	return before.Catalog == next.Catalog && before.Visible == nil && next.Visible == nil &&
		before.Notice == next.Notice && slices.Equal(before.Pinned, next.Pinned) &&
		slices.EqualFunc(before.Fixed, next.Fixed, sameDefinition)
}

// takeResult records the call that one of m's results answers. If that is a
// call to a fixed tool, it runs the tool and puts the real result into m.
func (p *replay) takeResult(ctx context.Context, m *Message, at int) error {
	result := m.Results[at]
	i := slices.IndexFunc(p.open, func(c Call) bool { return c.ID == result.CallID })
	if i < 0 {
		return nil
	}
	call := p.open[i]
	p.open = slices.Delete(p.open, i, i+1)

	if declared, _ := p.told.get(call.Name); !declared.Fixed {
		if tool := p.latest.named(call.Name); tool != nil {
			if p.ledger.binding(tool.ID()) == nil {
				p.ledger.bind("", tool.ID())
				p.fresh = append(p.fresh, tool.ID())
			}
			p.ledger.recordUse(tool.ID(), !result.IsError)
		}
		return nil
	}

	p.ledger.Batch = nil
	p.ledger.openBatch([]Call{call}, p.told)
	if err := p.executeBatch(ctx, p.history, p.told); err != nil {
		return err
	}
	for _, edit := range p.lastEnding.edits {
		p.fresh = append(p.fresh, edit.tools...)
	}
	m.Results = slices.Clone(m.Results)
	m.Results[at], m.Native = p.ledger.Batch[0].Result, Native{}
	// A search that was cut short has a result that the next request would not repeat.
	return ctx.Err()
}
