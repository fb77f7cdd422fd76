package plan

import (
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
)

// maxGone bounds how many removed tools a reminder names.
const maxGone = 20

// layOut decides, for a history that starts with its opening, which tools are
// declared up front and how each later change travels. It is a pure function,
// and planning a longer history repeats the turns of a shorter one.
func layOut(history []wire.Message, w wire.Wire) *wire.Request {
	l := layout{wire: w, turns: make([]wire.Turn, 0, len(history))}
	l.planOpening(history[0].Changes)
	for _, m := range history[1:] {
		if m.Role == wire.RoleChange {
			l.planChanges(m.Changes)
			continue
		}
		l.turns = append(l.turns, wire.Turn{Message: m})
		if m.Role == wire.RoleAssistant {
			l.afterReply = len(l.turns)
		}
	}
	return &wire.Request{Tools: l.upFront.Definitions(), Deferred: l.deferred.Definitions(), Turns: l.turns}
}

// A layout builds a request one message at a time.
type layout struct {
	wire              wire.Wire
	upFront, deferred Declarations
	turns             []wire.Turn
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
	displaced []wire.Result
	notices   []string
}

func (l *layout) planOpening(changes []wire.Change) {
	var turn wire.Turn
	for _, c := range changes {
		if l.wire.Mode == wire.ModePositional && !l.wire.Revocable && !c.Fixed {
			// On this wire, a tool that is declared up front could never be redefined.
			turn.Added = append(turn.Added, c.Definition)
		} else {
			l.upFront.Apply(c)
		}
	}
	if l.wire.Mode == wire.ModeDispatch {
		l.upFront.Apply(wire.Change{Kind: wire.ChangeAdd, Definition: callToolDefinition()})
	}
	l.appendChangeTurn(turn)
}

func (l *layout) planChanges(changes []wire.Change) {
	var turn wire.Turn
	var news bulletin
	for _, c := range changes {
		switch {
		case c.Kind == wire.ChangeNotice || c.Kind == wire.ChangeNote:
			news.notices = append(news.notices, c.Notice)
		case l.wire.Mode == wire.ModeAppend || l.wire.Mode == wire.ModeAllowed:
			l.upFront.Apply(c)
		case c.Kind == wire.ChangeAdd:
			l.planAddition(c, &turn, &news)
		case l.wire.Mode == wire.ModePositional && l.wire.Revocable:
			turn.Removed = append(turn.Removed, c.Definition.Name)
		default:
			news.removed = append(news.removed, c.Definition.Name)
			l.gone = append(l.gone, c.Definition.Name)
		}
	}
	if len(turn.Added) > 0 {
		// After a removal by notice, models take the next addition for their whole
		// set of tools, unless they are told otherwise.
		news.stillGone = l.gone[max(0, len(l.gone)-maxGone):]
	}
	if l.wire.Mode == wire.ModeAppend {
		l.markSkippable(changes)
	}
	turn.Parts = news.parts()
	l.appendChangeTurn(turn)
}

func (l *layout) planAddition(c wire.Change, turn *wire.Turn, news *bulletin) {
	name := c.Definition.Name
	if i := slices.Index(l.gone, name); i >= 0 {
		l.gone = slices.Delete(l.gone, i, i+1)
		if l.wire.Mode != wire.ModeDispatch {
			news.restored = append(news.restored, name)
		}
	}
	switch {
	case l.wire.Mode == wire.ModeDispatch:
		news.quoted = append(news.quoted, c.Definition)
	case l.wire.Mode == wire.ModePositional && (l.wire.Revocable || !l.upFront.Has(name)):
		turn.Added = append(turn.Added, c.Definition)
	case l.deferred.Has(name):
		l.deferred.Apply(c)
	case !l.upFront.Has(name) && l.referFromResult(c, news):
		l.deferred.Apply(c)
	default:
		// Nothing else can carry it, so this addition costs the cache.
		l.upFront.Apply(c)
	}
}

// referFromResult makes the result of the call that caused an addition load
// its tool, and reports whether it could. Only a result that the model has not
// yet answered may be rewritten.
func (l *layout) referFromResult(c wire.Change, news *bulletin) bool {
	for i := l.afterReply; i < len(l.turns); i++ {
		t := &l.turns[i]
		at := slices.IndexFunc(t.Results, func(r wire.Result) bool { return r.CallID == c.Cause })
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
func (l *layout) markSkippable(changes []wire.Change) {
	if l.afterReply == 0 {
		return
	}
	reply := &l.turns[l.afterReply-1]
	if len(reply.Calls) == 0 || strings.TrimSpace(reply.Text()) != "" {
		return
	}
	for _, call := range reply.Calls {
		tool, _ := l.upFront.Get(call.Name)
		causedAddition := slices.ContainsFunc(changes, func(c wire.Change) bool { return c.Kind == wire.ChangeAdd && c.Cause == call.ID })
		if !tool.Fixed || call.ID == "" || !causedAddition {
			return
		}
	}
	reply.Skippable = true
	for i := l.afterReply; i < len(l.turns); i++ {
		l.turns[i].Skippable = l.turns[i].Role == wire.RoleTool
	}
}

// appendChangeTurn appends a turn of [wire.RoleChange], unless it would be empty.
func (l *layout) appendChangeTurn(turn wire.Turn) {
	if len(turn.Added)+len(turn.Removed)+len(turn.Parts) > 0 {
		turn.Role = wire.RoleChange
		l.turns = append(l.turns, turn)
	}
}
