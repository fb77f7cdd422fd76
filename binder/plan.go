package binder

import (
	"context"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
)

// maxGone bounds how many removed tools a reminder names.
const maxGone = 20

// A draft is a request that is ready to be sent, with what it was made from.
type draft struct {
	offer Offer
	// changes are new in this request, and history has them at their place.
	changes []Change
	history []Message
	request *Request
}

// draftRequest reconciles a history with an offer, and plans the request. With
// prune, the request has no trace of the tools that have been removed.
func (r *run) draftRequest(history []Message, offer Offer, prune bool) (d draft, err error) {
	d.offer = offer
	if len(history) > 0 && history[len(history)-1].Role == RoleUser {
		r.ledger.retryPinned(offer.Pinned)
	}
	if d.changes, err = r.reconcile(declaredIn(history), offer); err != nil {
		return draft{}, err
	}
	d.history = appendChanges(slices.Clip(history), d.changes)
	if prune {
		d.history = slices.Clone(d.history)
		dropRemovedTools(d.history)
	}
	d.request, err = r.planRequest(d.history, offer)
	return d, err
}

// planRequest turns a history that has been reconciled with offer into a request.
func (r *run) planRequest(history []Message, offer Offer) (*Request, error) {
	req := plan(r.ledger.Omitted.apply(history), r.Wire)
	req.System = r.System
	if r.ledger.KeepsSearches {
		for i := range req.Turns {
			req.Turns[i].Skippable = false
		}
	}
	if r.Wire.Mode != ModeAllowed {
		return req, nil
	}
	allowed := declaredIn(history)
	all := wholeCatalog(allowed, offer)
	r.ledger.withholdRefusedTools(all)
	return req, restrict(req, all, allowed, r.Wire)
}

// announce reports a request that is about to be sent: its changes, and whether it costs the cache.
func (r *run) announce(ctx context.Context, req *Request, changes []Change) {
	for _, c := range changes {
		r.emit(ctx, ChangeEvent{c})
	}
	next := prefixOf(req, r.Wire)
	alreadyReported := next == r.ledger.Tried
	if reason := r.ledger.Sent.brokenBy(next, req); reason != "" && !alreadyReported {
		r.emit(ctx, CacheBreakEvent{reason})
	}
	r.ledger.recordRequest(next)
}

// plan decides, for a history that starts with its opening, which tools are
// declared up front and how each later change travels. It is a pure function,
// and planning a longer history repeats the turns of a shorter one.
func plan(history []Message, wire Wire) *Request {
	p := planner{wire: wire, turns: make([]Turn, 0, len(history))}
	p.planOpening(history[0].Changes)
	for _, m := range history[1:] {
		if m.Role == RoleChange {
			p.planChanges(m.Changes)
			continue
		}
		p.turns = append(p.turns, Turn{Message: m})
		if m.Role == RoleAssistant {
			p.afterReply = len(p.turns)
		}
	}
	return &Request{Tools: p.upFront.definitions(), Deferred: p.deferred.definitions(), Turns: p.turns}
}

// A planner builds a request one message at a time.
type planner struct {
	wire              Wire
	upFront, deferred declarations
	turns             []Turn
	// afterReply is the index of the first turn that follows the latest reply.
	afterReply int
	// gone names the tools that were removed by a notice alone. The provider still shows them.
	gone []string
}

// A bulletin is the part of a list of changes that the model is told in words.
type bulletin struct {
	removed, restored []string
	// stillGone repeats earlier removals.
	stillGone []string
	// quoted are the definitions to call through call_tool.
	quoted []catalog.Definition
	// displaced are the results that gave their place to references.
	displaced []Result
	notices   []string
}

func (p *planner) planOpening(changes []Change) {
	var turn Turn
	for _, c := range changes {
		if p.wire.Mode == ModePositional && !p.wire.Revocable && !c.Fixed {
			// On this wire, a tool that is declared up front could never be redefined.
			turn.Added = append(turn.Added, c.Definition)
		} else {
			p.upFront.apply(c)
		}
	}
	if p.wire.Mode == ModeDispatch {
		p.upFront.apply(Change{Kind: ChangeAdd, Definition: callToolDefinition()})
	}
	p.appendChangeTurn(turn)
}

func (p *planner) planChanges(changes []Change) {
	var turn Turn
	var news bulletin
	for _, c := range changes {
		switch {
		case c.Kind == ChangeNotice || c.Kind == ChangeNote:
			news.notices = append(news.notices, c.Notice)
		case p.wire.Mode == ModeAppend || p.wire.Mode == ModeAllowed:
			p.upFront.apply(c)
		case c.Kind == ChangeAdd:
			p.planAddition(c, &turn, &news)
		case p.wire.Mode == ModePositional && p.wire.Revocable:
			turn.Removed = append(turn.Removed, c.Definition.Name)
		default:
			news.removed = append(news.removed, c.Definition.Name)
			p.gone = append(p.gone, c.Definition.Name)
		}
	}
	if len(turn.Added) > 0 {
		// After a removal by notice, models take the next addition for their whole
		// set of tools, unless they are told otherwise.
		news.stillGone = p.gone[max(0, len(p.gone)-maxGone):]
	}
	if p.wire.Mode == ModeAppend {
		p.markSkippable(changes)
	}
	turn.Parts = news.parts()
	p.appendChangeTurn(turn)
}

func (p *planner) planAddition(c Change, turn *Turn, news *bulletin) {
	name := c.Definition.Name
	if i := slices.Index(p.gone, name); i >= 0 {
		p.gone = slices.Delete(p.gone, i, i+1)
		if p.wire.Mode != ModeDispatch {
			news.restored = append(news.restored, name)
		}
	}
	switch {
	case p.wire.Mode == ModeDispatch:
		news.quoted = append(news.quoted, c.Definition)
	case p.wire.Mode == ModePositional && (p.wire.Revocable || !p.upFront.has(name)):
		turn.Added = append(turn.Added, c.Definition)
	case p.deferred.has(name):
		p.deferred.apply(c)
	case !p.upFront.has(name) && p.referFromResult(c, news):
		p.deferred.apply(c)
	default:
		// Nothing else can carry it, so this addition costs the cache.
		p.upFront.apply(c)
	}
}

// referFromResult makes the result of the call that caused an addition load
// its tool, and reports whether it could. Only a result that the model has not
// yet answered may be rewritten.
func (p *planner) referFromResult(c Change, news *bulletin) bool {
	for i := p.afterReply; i < len(p.turns); i++ {
		t := &p.turns[i]
		at := slices.IndexFunc(t.Results, func(r Result) bool { return r.CallID == c.Cause })
		if at < 0 {
			continue
		}
		if t.References == nil {
			t.References = map[string][]string{}
			t.Results = slices.Clone(t.Results) // They belong to the history.
		}
		if t.References[c.Cause] == nil {
			// A result holds references or content, but not both.
			news.displaced = append(news.displaced, t.Results[at])
			t.Results[at].Parts = nil
		}
		t.References[c.Cause] = append(t.References[c.Cause], c.Definition.Name)
		return true
	}
	return false
}

// markSkippable marks the latest reply and its results, if all that it did was
// to cause some of these changes. They edit the tools array, so the first
// request that has the mark has lost the cache anyway.
func (p *planner) markSkippable(changes []Change) {
	if p.afterReply == 0 {
		return
	}
	reply := &p.turns[p.afterReply-1]
	if len(reply.Calls) == 0 || strings.TrimSpace(reply.Text()) != "" {
		return
	}
	for _, call := range reply.Calls {
		tool, _ := p.upFront.get(call.Name)
		causedAddition := slices.ContainsFunc(changes, func(c Change) bool { return c.Kind == ChangeAdd && c.Cause == call.ID })
		if !tool.Fixed || call.ID == "" || !causedAddition {
			return
		}
	}
	reply.Skippable = true
	for i := p.afterReply; i < len(p.turns); i++ {
		p.turns[i].Skippable = p.turns[i].Role == RoleTool
	}
}

// appendChangeTurn appends a turn of [RoleChange], unless it would be empty.
func (p *planner) appendChangeTurn(turn Turn) {
	if len(turn.Added)+len(turn.Removed)+len(turn.Parts) > 0 {
		turn.Role = RoleChange
		p.turns = append(p.turns, turn)
	}
}
