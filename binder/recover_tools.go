package binder

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/toolcrib/toolcrib/internal/names"
)

// maxToolGroups bounds the requests that are spent on finding which tool a provider refuses.
const maxToolGroups = 8

var (
	// toolPosition finds a tool's place in an error, as in "tools[3]" or "tools.3.input_schema".
	toolPosition = regexp.MustCompile(`(?i)(?:tools|declarations)[.\[](\d+)`)
	aboutTools   = regexp.MustCompile(`(?i)tool|function|schema`)
)

// leaveOutTools leaves out the next guess at which of a request's new tools the
// provider refuses, in place of the guess before. It reports whether there was one.
func (r *run) leaveOutTools(d draft, refusal error) bool {
	l := r.ledger
	if !l.Trial.Guessed {
		l.Trial.Guessed, l.Trial.Guesses = true, guessRefusedTools(r.newTools(d), d.request, refusal)
	}
	l.Omitted.Tools = l.Trial.Before.Tools
	if len(l.Trial.Guesses) == 0 {
		return false
	}
	l.Omitted.Tools = slices.Concat(l.Omitted.Tools, l.Trial.Guesses[0])
	l.Trial.Guesses = l.Trial.Guesses[1:]
	return true
}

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
// smallest first. The last set has them all. A wrong guess costs only another refusal.
func guessRefusedTools(tools []Change, req *Request, refusal error) [][]omittedTool {
	var guesses [][]omittedTool
	tooLong := errors.Is(refusal, ErrContextFull)
	guess := func(set []Change) {
		var omitted []omittedTool
		for _, c := range set {
			t := omitTool(c)
			t.Suspect = len(set) > 1 || tooLong
			omitted = append(omitted, t)
		}
		repeated := slices.ContainsFunc(guesses, func(g []omittedTool) bool { return slices.Equal(g, omitted) })
		if omitted != nil && !repeated {
			guesses = append(guesses, omitted)
		}
	}
	named := func(wireNames ...string) []Change {
		return slices.DeleteFunc(slices.Clone(tools), func(c Change) bool { return !slices.Contains(wireNames, c.Definition.Name) })
	}

	if text := refusal.Error(); len(tools) > 1 && !tooLong && aboutTools.MatchString(text) {
		guess(named(strings.FieldsFunc(text, func(r rune) bool { return !names.LegalID(string(r)) })...))
		for _, name := range namesAtPosition(text, req) {
			guess(named(name))
		}
		groupSize := (len(tools) + maxToolGroups - 1) / maxToolGroups
		for group := range slices.Chunk(tools, groupSize) {
			guess(group)
		}
	}
	guess(tools)
	return guesses
}

// namesAtPosition returns the tool at the place that an error's text gives, and
// the one before it, because a wire may put a placeholder in front.
func namesAtPosition(text string, req *Request) []string {
	positions := toolPosition.FindAllStringSubmatch(text, -1)
	if positions == nil {
		return nil
	}
	at, err := strconv.Atoi(positions[len(positions)-1][1])
	if err != nil {
		return nil
	}
	var found []string
	declared := slices.Concat(req.Tools, req.Deferred)
	for _, i := range []int{at, at - 1} {
		if i >= 0 && i < len(declared) {
			found = append(found, declared[i].Name)
		}
	}
	return found
}

// withholdRefusedTools takes the tools that are left out from due. It returns
// the names of those that the model expects, and must be told about.
func (l *ledger) withholdRefusedTools(due *declarations) (expected []string) {
	if len(l.Omitted.Tools) == 0 {
		return nil
	}
	for c := range due.all() {
		if !l.Omitted.hasTool(c) {
			continue
		}
		due.apply(removal(c))
		justRefused := l.Trial != nil && !l.Trial.Before.hasTool(c)
		if b := l.binding(c.ToolID); justRefused || b != nil && b.Fresh {
			expected = append(expected, c.Definition.Name)
		}
	}
	return expected
}

// clearSuspect gives another chance to a tool that was left out together with
// others. If the provider refuses it alone, it stays out.
func (l *ledger) clearSuspect(id string) {
	isIt := func(t omittedTool) bool { return t.Suspect && t.ID == id }
	if l.Trial == nil && slices.ContainsFunc(l.Omitted.Tools, isIt) {
		l.Omitted.Tools = slices.DeleteFunc(slices.Clone(l.Omitted.Tools), isIt)
	}
}
