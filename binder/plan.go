package binder

import (
	"slices"

	"github.com/toolcrib/toolcrib/catalog"
)

// maxGone bounds how many removed tools a reminder names.
const maxGone = 20

// plan decides, for a history that starts with its opening, which tools are
// declared up front and how each later change travels. It is a pure function,
// and planning a longer history repeats the turns of a shorter one.
func plan(history []Message, wire Wire) *Request {
	p := planner{wire: wire, turns: make([]Turn, 0, len(history))}
	p.open(history[0].Changes)
	for _, m := range history[1:] {
		if m.Role == RoleChange {
			p.change(m.Changes)
			continue
		}
		p.turns = append(p.turns, Turn{Message: m})
		if m.Role == RoleAssistant {
			p.unanswered = len(p.turns)
		}
	}
	req := &Request{Tools: p.top.definitions(), Deferred: p.deferred.definitions(), Turns: p.turns}
	if wire.Mode == ModeAllowed && len(req.Tools) > 0 {
		req.Allowed = []string{}
		for c := range toldBy(history).all() {
			req.Allowed = append(req.Allowed, c.Definition.Name)
		}
	}
	return req
}

type planner struct {
	wire          Wire
	top, deferred roster
	turns         []Turn
	unanswered    int      // the first turn after the last reply
	gone          []string // removed by notice alone, so the provider still shows them
}

// news is what a change says in text.
type news struct {
	removed, restored []string
	quoted            []catalog.Definition
	displaced         []Result // results that gave their place to references
	notices           []string
	stillGone         []string
}

func (p *planner) open(changes []Change) {
	var turn Turn
	for _, c := range changes {
		if p.wire.Mode == ModePositional && !p.wire.Revocable && !c.Fixed {
			turn.Added = append(turn.Added, c.Definition) // up front, it could never be redefined
		} else {
			p.top.apply(c)
		}
	}
	if p.wire.Mode == ModeDispatch {
		p.top.apply(Change{Kind: ChangeAdd, Definition: callToolDefinition()})
	}
	p.put(turn)
}

func (p *planner) change(changes []Change) {
	var turn Turn
	var n news
	for _, c := range changes {
		switch {
		case c.Kind == ChangeNotice:
			n.notices = append(n.notices, c.Notice)
		case p.wire.Mode == ModeAppend:
			p.top.apply(c)
		case p.wire.Mode == ModeAllowed:
			if c.Kind == ChangeAdd { // A removed tool stays declared, and only leaves Request.Allowed.
				p.top.apply(c)
			}
		case c.Kind == ChangeAdd:
			p.add(c, &turn, &n)
		case p.wire.Mode == ModePositional && p.wire.Revocable:
			turn.Removed = append(turn.Removed, c.Definition.Name)
		default:
			n.removed = append(n.removed, c.Definition.Name)
			p.gone = append(p.gone, c.Definition.Name)
		}
	}
	if len(turn.Added) > 0 {
		// After a removal by notice, models take the next addition for their whole tool set.
		n.stillGone = p.gone[max(0, len(p.gone)-maxGone):]
	}
	turn.Parts = n.parts()
	p.put(turn)
}

func (p *planner) add(c Change, turn *Turn, n *news) {
	name := c.Definition.Name
	if i := slices.Index(p.gone, name); i >= 0 {
		p.gone = slices.Delete(p.gone, i, i+1)
		if p.wire.Mode != ModeDispatch {
			n.restored = append(n.restored, name)
		}
	}
	switch {
	case p.wire.Mode == ModeDispatch:
		n.quoted = append(n.quoted, c.Definition)
	case p.wire.Mode == ModePositional && (p.wire.Revocable || !p.top.has(name)):
		turn.Added = append(turn.Added, c.Definition)
	case p.deferred.has(name) || !p.top.has(name) && p.refer(c, n):
		p.deferred.apply(c)
	default:
		p.top.apply(c)
	}
}

// refer makes the result that caused c load its tool, if that result is new in this request.
func (p *planner) refer(c Change, n *news) bool {
	for i := p.unanswered; i < len(p.turns); i++ {
		t := &p.turns[i]
		at := slices.IndexFunc(t.Results, func(r Result) bool { return r.CallID == c.Cause })
		if at < 0 {
			continue
		}
		if t.References == nil {
			t.References, t.Results = map[string][]string{}, slices.Clone(t.Results)
		}
		if t.References[c.Cause] == nil {
			n.displaced = append(n.displaced, t.Results[at])
			t.Results[at].Parts = nil
		}
		t.References[c.Cause] = append(t.References[c.Cause], c.Definition.Name)
		return true
	}
	return false
}

func (p *planner) put(turn Turn) {
	if len(turn.Added)+len(turn.Removed)+len(turn.Parts) > 0 {
		turn.Role = RoleChange
		p.turns = append(p.turns, turn)
	}
}
