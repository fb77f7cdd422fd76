package transport

import (
	"context"
	"fmt"
	"slices"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/portable"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/requesttools/internal/discovery"
)

// A toolset offers an index's tools while one request's history is replayed. Unlike a requesttools.Toolset, it
// remembers what it has found, and leaves it to the app to end a run in which the model searches without end.
type toolset struct {
	finder   *discovery.Finder
	searcher *searcher
}

// Offer implements [binder.Toolset].
func (t toolset) Offer(ctx context.Context, step binder.Step) (binder.Offer, error) {
	return t.finder.Offer(ctx, step, discovery.Door{AppRuns: true, Select: t.searcher.find})
}

// plan goes through app's history again, and returns it with the searches answered and the tools declared.
func (ix *index) plan(ctx context.Context, loop binder.Loop, app *protocol.AppRequest, searcher *searcher) (*binder.Request, error) {
	if loop.Wire.MaxTools > 0 {
		loop.Wire.MaxTools = max(loop.Wire.MaxTools-len(ix.unlisted)-len(ix.tools.Others), 1)
	}
	loop.Tools, loop.System = toolset{ix.finder, searcher}, app.System
	plan, err := loop.Replay(ctx, app.History, ix.idsOf(app.Chosen)...)
	if err != nil {
		return nil, pass{PassUnplannable, err}
	}
	plan.System = "" // The app's own stays where it is. The loop only weighed it.
	plan.Tools = slices.Concat(ix.unlisted, plan.Tools, ix.takePinned(plan))
	if plan.Allowed != nil {
		for _, d := range ix.unlisted {
			plan.Allowed = append(plan.Allowed, d.Name)
		}
	}
	return plan, nil
}

// takePinned takes the pinned tools out of the plan's first turn, where the positional mode on Responses adds them.
// They belong in the request's own list: a call to an added tool may get a namespace, which the app does not expect.
func (ix *index) takePinned(plan *binder.Request) (pinned []catalog.Definition) {
	if len(plan.Turns) == 0 {
		return nil
	}
	first := &plan.Turns[0]
	first.Added = slices.DeleteFunc(first.Added, func(d catalog.Definition) bool {
		if ix.holdsBack(d.Name) {
			return false
		}
		pinned = append(pinned, d)
		return true
	})
	return pinned
}

// needsAppend reports whether the app's namespaces rule out a mode. The allowed mode cannot name a tool in one. And an
// app that has any looks each call up by its namespace, so a tool that has none must not gain one by being added.
func (ix *index) needsAppend(mode binder.Mode) bool {
	return ix.tools.HasNamespaces() && (mode == binder.ModeAllowed || slices.ContainsFunc(ix.tools.Functions, func(d catalog.Definition) bool {
		space, _ := ix.tools.NamespaceOf(d.Name)
		return space == nil && ix.holdsBack(d.Name)
	}))
}

// checkWorthwhile returns a [pass] if app's tools are better sent as they are. It looks at the history only as far
// as the first reply, so that the answer holds for a whole conversation, unless the model has already searched
// or the app has lost a search.
func (ix *index) checkWorthwhile(ctx context.Context, app *protocol.AppRequest) error {
	if ix.hasDiscovery {
		return pass{reason: PassHasDiscovery}
	}
	if ix.catalog.Len() == 0 {
		return ix.whyFew() // An app that has taken its tools away wants an answer, and not a search.
	}
	if ix.losesSearches(app.History) {
		return pass{reason: PassSearchLost}
	}
	opening := app.History
	if i := slices.IndexFunc(opening, func(m binder.Message) bool { return m.Role == binder.RoleAssistant }); i >= 0 {
		opening = opening[:i]
	}
	search, err := ix.finder.Open(ctx, binder.Step{History: opening, System: app.System, First: true})
	if err != nil {
		return err
	}
	if _, few := search.Direct(); few && !slices.ContainsFunc(app.History, hasSearch) {
		return ix.whyFew()
	}
	return nil
}

// whyFew says why there is too little to hold back.
func (ix *index) whyFew() pass {
	p := pass{reason: PassFewTools}
	switch {
	case hasOwnSearch(ix.tools):
		p.reason = PassOwnSearch
	case len(ix.pinned)+len(ix.unlisted)+len(ix.tools.Others) > 0:
		p.reason = PassToolsStay
	}
	if len(ix.unmatched) > 0 { // A misspelled key of Hide leaves every tool declared.
		p.cause = fmt.Errorf("no tool to pin or hide matches %q", ix.unmatched)
	}
	return p
}

func hasSearch(m binder.Message) bool {
	return slices.ContainsFunc(m.Calls, func(call binder.Call) bool { return call.Name == portable.RequestTools })
}
