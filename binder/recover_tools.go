package binder

// A provider may refuse one tool's definition. This file finds that tool by
// leaving out one guess after another, and lets back a tool that may be blameless.

import (
	"errors"
	"slices"
)

const (
	// maxToolGuesses bounds the requests that are spent on finding which tools a provider refuses.
	maxToolGuesses = 12
	// maxToolGroups is into how many groups the tools are split when the error points at none.
	maxToolGroups = 8
)

// A toolSearch is the part of a trial that looks for the tools at fault.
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
func (r *run) leaveOutTools(d draft, refusal error) bool {
	l, search := r.ledger, &r.ledger.Trial.Tools
	suspects := r.newTools(d)
	var c complaint
	if !errors.Is(refusal, ErrContextFull) {
		c = readComplaint(refusal.Error(), d.request, declaredIn(d.history), suspects)
	}
	// If the provider pointed at the last guess, and now points at another tool, that guess was right.
	movedOn := search.Tried > 0 && c.clue != "" && c.clue != search.Clue && lastIsNamed(l.Omitted.Tools)
	if search.Tried == 0 || movedOn && search.Tried < maxToolGuesses {
		search.Settled, search.Clue = l.Omitted.Tools, c.clue
		search.Guesses = l.Omitted.guessRefusedTools(suspects, c)
	}
	if len(search.Guesses) == 0 {
		l.Omitted.Tools = l.Trial.Before.Tools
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
func (r *run) newTools(d draft) []Change {
	sent, tried := r.ledger.Sent, r.ledger.Tried
	newProvider := sent.Wire != tried.Wire
	var changes []Change
	switch {
	case r.Wire.Mode == ModeAllowed:
		if newProvider || sent.Tools != tried.Tools {
			changes = slices.Collect(wholeCatalog(declaredIn(d.history), d.offer).all())
		}
	case r.Wire.Mode == ModeDispatch:
		// Only the opening is declared to the provider. Later tools are only text to it.
		if newProvider || sent.Tools != tried.Tools {
			changes = d.history[0].Changes
		}
	case newProvider:
		for _, m := range d.history {
			changes = append(changes, m.Changes...)
		}
	default:
		changes = d.changes
	}
	var tools []Change
	seen := map[omittedTool]bool{}
	for _, c := range changes {
		if c.Kind != ChangeAdd || c.Fixed || r.ledger.Omitted.hasTool(c) {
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
func (o *omissions) guessRefusedTools(suspects []Change, c complaint) [][]omittedTool {
	var guesses [][]omittedTool
	guess := func(set []Change, named bool) {
		var omitted []omittedTool
		for _, addition := range set {
			omitted = append(omitted, o.blame(addition, len(set), named))
		}
		repeated := slices.ContainsFunc(guesses, func(g []omittedTool) bool { return slices.EqualFunc(g, omitted, omittedTool.is) })
		if omitted != nil && !repeated {
			guesses = append(guesses, omitted)
		}
	}
	guessInGroups := func(tools []Change) {
		for group := range slices.Chunk(tools, max((len(tools)+maxToolGroups-1)/maxToolGroups, 1)) {
			guess(group, false)
		}
	}

	for _, set := range c.pointsAt {
		guess(set, true)
	}
	retried := slices.DeleteFunc(slices.Clone(suspects), func(c Change) bool { return !slices.ContainsFunc(o.Retried, omitTool(c).is) })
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
func (o *omissions) blame(addition Change, among int, named bool) omittedTool {
	t := omitTool(addition)
	t.Among, t.Named = among, named
	if i := slices.IndexFunc(o.Retried, t.is); i >= 0 {
		// It gets yet another chance only while the set that it is in keeps shrinking.
		t.Final = among == 1 || among >= o.Retried[i].Among
	}
	return t
}

// withholdRefusedTools takes the tools that are left out from due. It returns
// the notes that tell the model about those that it expects.
func (l *ledger) withholdRefusedTools(due *declarations) (notes []string) {
	if len(l.Omitted.Tools) == 0 {
		return nil
	}
	var refused, idle []string
	for c := range due.all() {
		if !l.Omitted.hasTool(c) {
			continue
		}
		due.apply(removal(c))
		justLeftOut := l.Trial != nil && !l.Trial.Before.hasTool(c)
		madeRoom := slices.ContainsFunc(l.Omitted.Tools, func(t omittedTool) bool { return t.Idle && t.ID == c.ToolID })
		switch b := l.binding(c.ToolID); {
		case justLeftOut && madeRoom:
			idle = append(idle, c.Definition.Name)
		case justLeftOut || b != nil && b.Fresh:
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

// retryBound gives another chance to tools that are asked for again. A single
// refusal may have been a passing fault, and a tool in a set may be blameless.
func (l *ledger) retryBound(ids []string) {
	l.retryTools(func(t omittedTool) bool {
		singledOut := len(ids) == 1 && t.Among > 1
		return slices.Contains(ids, t.ID) && (!t.Final || singledOut)
	})
}

// retryPinned does the same for pinned tools, which nobody asks for, when the
// user writes again. One that the provider has named stays out.
func (l *ledger) retryPinned(ids []string) {
	l.retryTools(func(t omittedTool) bool { return !t.Final && !t.Named && slices.Contains(ids, t.ID) })
}

// retryTools lets the next request declare the omitted tools that picks reports true for.
func (l *ledger) retryTools(picks func(omittedTool) bool) {
	o := &l.Omitted
	if l.Trial != nil || !slices.ContainsFunc(o.Tools, picks) {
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
