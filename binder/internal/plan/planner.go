// Package plan decides what a request declares.
//
// A [Planner] compares what a history has told the model ([Declarations]) with
// what is due: the toolset's [Offer] and the conversation's [Bindings]. The
// difference is a list of changes, which it then lays out as the wire's mode
// needs. [Memory] is all that it keeps between requests, and a [Walk] works that
// out again from a history alone.
package plan

import (
	"slices"

	"github.com/toolcrib/toolcrib/binder/internal/transcript"
	"github.com/toolcrib/toolcrib/binder/wire"
)

// A Planner plans the requests of one conversation.
type Planner struct {
	Wire   wire.Wire
	System string
	// MaxBound is the app's limit on bound tools, or 0 for none.
	MaxBound int
	Memory   *Memory
	// Omitter, unless it is nil, keeps things out of the requests.
	Omitter Omitter
}

// An Omitter leaves out of requests what a provider has refused.
type Omitter interface {
	// Withhold takes the tools that are left out from due, and returns notes that tell the model so.
	Withhold(due *Declarations) (notes []string)
	// Omit returns a history, which starts with its opening, as it is to be sent.
	Omit(history []wire.Message) []wire.Message
}

// A Draft is a request that is ready to be sent, with what it was made from.
type Draft struct {
	Offer Offer
	// Changes are new in this request, and History has them at their place.
	Changes []wire.Change
	History []wire.Message
	Request *wire.Request
}

// Draft reconciles a history with an offer, and plans the request. With
// prune, the request has no trace of the tools that have been removed.
func (p *Planner) Draft(history []wire.Message, offer Offer, prune bool) (Draft, error) {
	told, turn := DeclaredIn(history), p.Memory.turnOf(history)
	p.Memory.keepCalled(history, told)
	p.Memory.preload(turn, offer.Bind)
	// A history loses its opening when it is compacted.
	changes, err := p.reconcile(told, offer, turn, prune || !transcript.HasOpening(history))
	if err != nil {
		return Draft{}, err
	}
	history = appendChanges(slices.Clip(history), changes)
	if prune {
		history = slices.Clone(history)
		dropRemovedTools(history)
	}
	req, err := p.request(history, offer)
	return Draft{Offer: offer, Changes: changes, History: history, Request: req}, err
}

// request turns a history that has been reconciled with offer into a request.
func (p *Planner) request(history []wire.Message, offer Offer) (*wire.Request, error) {
	sent := history
	if p.Omitter != nil {
		sent = p.Omitter.Omit(history)
	}
	req := layOut(sent, p.Wire)
	req.System = p.System
	if p.Memory.KeepsSearches {
		for i := range req.Turns {
			req.Turns[i].Skippable = false
		}
	}
	if p.Wire.Mode != wire.ModeAllowed {
		return req, nil
	}
	allowed := DeclaredIn(history)
	all := WholeCatalog(allowed, offer)
	p.withhold(all)
	return req, restrict(req, all, allowed, p.Wire)
}

func (p *Planner) withhold(due *Declarations) (notes []string) {
	if p.Omitter == nil {
		return nil
	}
	return p.Omitter.Withhold(due)
}

// RecordRequest records that a draft is on its way. It returns why that costs the
// cache, or "" if it does not, or if an earlier attempt at it has said so.
func (p *Planner) RecordRequest(d Draft) wire.BreakReason {
	m, next := p.Memory, prefixOf(d.Request, p.Wire)
	alreadyReported := next == m.Unanswered
	m.Unanswered, m.Covered = next, coverage{Clock: m.Clock, Notes: len(m.Notes), Turn: m.turnOf(d.History)}
	if alreadyReported {
		return ""
	}
	return m.Answered.brokenBy(next, d.Request)
}

// appendChanges appends changes to history as one message. If the history has
// no opening yet, the additions go to its head instead, and become the opening.
func appendChanges(history []wire.Message, changes []wire.Change) []wire.Message {
	if !transcript.HasOpening(history) {
		opening := wire.Message{Role: wire.RoleChange}
		for len(changes) > 0 && changes[0].Kind == wire.ChangeAdd {
			opening.Changes, changes = append(opening.Changes, changes[0]), changes[1:]
		}
		history = slices.Concat([]wire.Message{opening}, history)
	}
	if len(changes) > 0 {
		history = append(history, wire.Message{Role: wire.RoleChange, Changes: changes})
	}
	return history
}

// dropRemovedTools drops every trace of the tools that a history ends without.
// It is for when the cache is lost anyway.
func dropRemovedTools(history []wire.Message) {
	live := DeclaredIn(history)
	for i, m := range history {
		history[i].Changes = slices.DeleteFunc(slices.Clone(m.Changes), func(c wire.Change) bool {
			return c.ToolID != "" && !live.Has(c.Definition.Name)
		})
	}
}
