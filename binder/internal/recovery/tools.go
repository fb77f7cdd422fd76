package recovery

// A provider may refuse one tool's definition. This file finds that tool by
// leaving out one guess after another, and lets back a tool that may be blameless.

import (
	"slices"

	"github.com/toolcrib/toolcrib/binder/internal/plan"
	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
)

const (
	// maxToolGuesses bounds the requests that are spent on finding which tools a provider refuses.
	maxToolGuesses = 12
	// maxToolGroups is into how many groups the tools are split when the error points at none.
	maxToolGroups = 8
)

// An omittedTool stays out until its definition changes, or it gets another chance.
type omittedTool struct {
	ID string `json:"id"`
	// Definition is a digest of the definition.
	Definition string `json:"definition"`
	// Idle says that it was not refused, but made room. It returns whenever it is bound again.
	Idle bool `json:"idle,omitempty"`
	// Among is how many tools were left out together, and Named says that the provider's error pointed at them.
	Among int  `json:"among,omitempty"`
	Named bool `json:"named,omitempty"`
	// Final says that it has had another chance, and was refused again.
	Final bool `json:"final,omitempty"`
}

// is reports whether two records are of the same tool with the same definition.
func (t omittedTool) is(other omittedTool) bool {
	return t.ID == other.ID && t.Definition == other.Definition
}

func omitTool(addition wire.Change) omittedTool {
	return omittedTool{ID: addition.ToolID, Definition: plan.DefinitionsDigest([]catalog.Definition{addition.Definition})}
}

// hasTool reports whether a change adds a tool that is left out. Like
// hasImage, it compares what is cheap before it computes a digest.
func (o *omissions) hasTool(c wire.Change) bool {
	return c.Kind == wire.ChangeAdd && slices.ContainsFunc(o.Tools, func(t omittedTool) bool {
		return t.ID == c.ToolID && t.Definition == omitTool(c).Definition
	})
}

// A toolSearch is the part of an attempt that looks for the tools at fault.
type toolSearch struct {
	// Tried counts the guesses so far, and Guesses are the sets of tools still to try without.
	Tried   int             `json:"tried,omitempty"`
	Guesses [][]omittedTool `json:"guesses,omitempty"`
	// Settled are the tools that stay out whatever the guess.
	Settled []omittedTool `json:"settled,omitempty"`
	// Clue is that of the complaint from which the guesses were made.
	Clue string `json:"clue,omitempty"`
}

// leaveOutTools leaves out the next guess at which of a request's tools the
// provider refuses, in place of the guess before. It reports whether there was one.
func (r *Recoverer) leaveOutTools(d plan.Draft, refusal error) bool {
	l, search := r.Log, &r.Log.Unconfirmed.Tools
	suspects := r.newTools(d)
	c := complaintOf(refusal, d, suspects)
	// If the provider pointed at the last guess, and now points at another tool, that guess was right.
	movedOn := search.Tried > 0 && c.clue != "" && c.clue != search.Clue && lastIsNamed(l.Omitted.Tools)
	if search.Tried == 0 || movedOn && search.Tried < maxToolGuesses {
		search.Settled, search.Clue = l.Omitted.Tools, c.clue
		search.Guesses = l.Omitted.guessRefusedTools(suspects, c)
	}
	if len(search.Guesses) == 0 {
		l.Omitted.Tools = l.Unconfirmed.Before.Tools
		return false
	}
	if search.Tried++; search.Tried == maxToolGuesses {
		search.Guesses = search.Guesses[len(search.Guesses)-1:]
	}
	l.Omitted.Tools = slices.Concat(search.Settled, search.Guesses[0])
	search.Guesses = search.Guesses[1:]
	return true
}

func lastIsNamed(tools []omittedTool) bool { return len(tools) > 0 && tools[len(tools)-1].Named }

// newTools returns the additions that the provider is given for the first time
// in d. The toolset's fixed tools are never among them.
func (r *Recoverer) newTools(d plan.Draft) []wire.Change {
	answered, refused := r.Cache.Answered, r.Cache.Unanswered
	newProvider := answered.Wire != refused.Wire
	var changes []wire.Change
	switch {
	case r.Wire.Mode == wire.ModeAllowed:
		if newProvider || answered.Tools != refused.Tools {
			changes = slices.Collect(plan.WholeCatalog(plan.DeclaredIn(d.History), d.Offer).All())
		}
	case r.Wire.Mode == wire.ModeDispatch:
		// Only the opening is declared to the provider. Later tools are only text to it.
		if newProvider || answered.Tools != refused.Tools {
			changes = d.History[0].Changes
		}
	case newProvider:
		for _, m := range d.History {
			changes = append(changes, m.Changes...)
		}
	default:
		changes = d.Changes
	}
	var tools []wire.Change
	seen := map[omittedTool]bool{}
	for _, c := range changes {
		if c.Kind != wire.ChangeAdd || c.Fixed || r.Log.Omitted.hasTool(c) {
			continue
		}
		if key := omitTool(c); !seen[key] {
			seen[key] = true
			tools = append(tools, c)
		}
	}
	return tools
}

// guessRefusedTools returns the sets of tools to try without, the likeliest and
// smallest first. The last set has all the suspects. A wrong guess costs only another refusal.
func (o *omissions) guessRefusedTools(suspects []wire.Change, c complaint) [][]omittedTool {
	var guesses [][]omittedTool
	guess := func(set []wire.Change, named bool) {
		var omitted []omittedTool
		for _, addition := range set {
			omitted = append(omitted, o.blame(addition, len(set), named))
		}
		repeated := slices.ContainsFunc(guesses, func(g []omittedTool) bool { return slices.EqualFunc(g, omitted, omittedTool.is) })
		if omitted != nil && !repeated {
			guesses = append(guesses, omitted)
		}
	}
	guessInGroups := func(tools []wire.Change) {
		for group := range slices.Chunk(tools, max((len(tools)+maxToolGroups-1)/maxToolGroups, 1)) {
			guess(group, false)
		}
	}

	for _, set := range c.pointsAt {
		guess(set, true)
	}
	retried := slices.DeleteFunc(slices.Clone(suspects), func(c wire.Change) bool { return !slices.ContainsFunc(o.Retried, omitTool(c).is) })
	if len(retried) > 0 {
		// They are refused for the second time, so the fault is among them whatever the error says.
		guessInGroups(retried)
		guess(retried, false)
	} else if c.aboutDefinitions {
		guessInGroups(suspects)
	}
	guess(suspects, false)
	return guesses
}

// blame returns the record of a tool that is left out in a set of this size.
func (o *omissions) blame(addition wire.Change, among int, named bool) omittedTool {
	t := omitTool(addition)
	t.Among, t.Named = among, named
	if i := slices.IndexFunc(o.Retried, t.is); i >= 0 {
		// It gets yet another chance only while the set that it is in keeps shrinking.
		t.Final = among == 1 || among >= o.Retried[i].Among
	}
	return t
}

// Withhold implements [plan.Omitter]. Its notes name only the tools that the model expects.
func (r *Recoverer) Withhold(due *plan.Declarations) (notes []string) {
	l := r.Log
	if len(l.Omitted.Tools) == 0 {
		return nil
	}
	var refused, idle []string
	for c := range due.All() {
		if !l.Omitted.hasTool(c) {
			continue
		}
		due.Apply(plan.Removal(c))
		justLeftOut := l.Unconfirmed != nil && !l.Unconfirmed.Before.hasTool(c)
		madeRoom := slices.ContainsFunc(l.Omitted.Tools, func(t omittedTool) bool { return t.Idle && t.ID == c.ToolID })
		switch {
		case justLeftOut && madeRoom:
			idle = append(idle, c.Definition.Name)
		case justLeftOut || r.Bindings.IsFresh(c.ToolID):
			refused = append(refused, c.Definition.Name)
		}
	}
	if idle != nil {
		notes = append(notes, textToolsSetAside(idle))
	}
	if refused != nil {
		notes = append(notes, textToolsRefused(refused))
	}
	return notes
}

// RetryBound gives another chance to tools that are asked for again. A single
// refusal may have been a passing fault, and a tool in a set may be blameless.
func (l *Log) RetryBound(ids []string) {
	l.retryTools(func(t omittedTool) bool {
		singledOut := len(ids) == 1 && t.Among > 1
		return slices.Contains(ids, t.ID) && (!t.Final || singledOut)
	})
}

// retryPinned does the same for pinned tools, which nobody asks for, when the
// user writes again. One that the provider has named stays out.
func (l *Log) retryPinned(ids []string) {
	l.retryTools(func(t omittedTool) bool { return !t.Final && !t.Named && slices.Contains(ids, t.ID) })
}

// retryTools lets the next request declare the omitted tools that picks reports true for.
func (l *Log) retryTools(picks func(omittedTool) bool) {
	o := &l.Omitted
	if l.Unconfirmed != nil || !slices.ContainsFunc(o.Tools, picks) {
		return
	}
	var staying []omittedTool
	for _, t := range o.Tools {
		if !picks(t) {
			staying = append(staying, t)
		} else if !t.Idle {
			o.Retried = append(slices.DeleteFunc(slices.Clone(o.Retried), t.is), t)
		}
	}
	o.Tools = staying
}

// ForgetRetried follows a reply. It forgets the refusals of what was let back and has now been taken.
func (l *Log) ForgetRetried(bindings *plan.Bindings) {
	l.Omitted.RetriedImages = nil
	l.Omitted.Retried = slices.DeleteFunc(slices.Clone(l.Omitted.Retried), func(t omittedTool) bool {
		return !bindings.IsFresh(t.ID) // One that was bound after the request has yet to be sent.
	})
}
