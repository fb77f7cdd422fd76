package plan_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/binder/internal/plan"
	"github.com/toolcrib/toolcrib/binder/internal/transcript"
	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// offerOf returns an offer of the tools app/a to app/d.
func offerOf(pinned ...string) plan.Offer {
	b := catalog.NewBuilder()
	for _, name := range []string{"a", "b", "c", "d"} {
		b.Add("app", catalog.Func(name, "", func(context.Context, struct{}) (string, error) { return "", nil }))
	}
	return plan.Offer{Catalog: testkit.Must(b.Build()), Pinned: pinned}
}

func plannerFor(mode wire.Mode) plan.Planner {
	return plan.Planner{Wire: wire.Wire{Mode: mode}, Memory: new(plan.Memory)}
}

// turn plans the request for a new message, and returns it, why it costs the cache, and the history with its answer.
func turn(p plan.Planner, history []wire.Message, offer plan.Offer) (*wire.Request, wire.BreakReason, []wire.Message) {
	d := testkit.Must(p.Draft(append(history, transcript.UserText("go")), offer, false))
	reason := p.RecordRequest(d)
	p.Memory.RecordAnswer(plan.DeclaredIn(d.History))
	return d.Request, reason, append(d.History, wire.Message{Role: wire.RoleAssistant})
}

func names(definitions []catalog.Definition) string {
	var all []string
	for _, d := range definitions {
		all = append(all, d.Name)
	}
	return strings.Join(all, " ")
}

func TestEachModeCarriesAnAdditionInItsOwnWay(t *testing.T) {
	type layout struct {
		UpFront, Added string
		Allowed        []string
		Break          wire.BreakReason
	}
	for mode, want := range map[wire.Mode]layout{
		wire.ModePositional: {Added: "b"},
		wire.ModeAppend:     {UpFront: "a b", Break: wire.BreakTools},
		wire.ModeDispatch:   {UpFront: "a call_tool"},
		wire.ModeAllowed:    {UpFront: "a b c d", Allowed: []string{"a", "b"}},
	} {
		p, offer := plannerFor(mode), offerOf("app/a")
		_, _, history := turn(p, nil, offer)
		p.Memory.Bind("", "app/b")
		req, reason, _ := turn(p, history, offer)
		testkit.Equal(t, layout{names(req.Tools), names(req.Turns[len(req.Turns)-1].Added), req.Allowed, reason}, want, string(mode))
	}
}

func TestTheLeastRecentlyUsedToolMakesRoom(t *testing.T) {
	p, offer := plannerFor(wire.ModeAppend), offerOf()
	p.Wire.MaxTools = 2
	p.Memory.Bind("", "app/a", "app/b")
	_, _, history := turn(p, nil, offer)
	p.Memory.RecordUse("app/a", true)
	p.Memory.Bind("", "app/c")
	req, _, _ := turn(p, history, offer)
	testkit.Equal(t, names(req.Tools), "a c")
	testkit.Equal(t, p.Memory.BoundIDs(), []string{"app/a", "app/c"})

	_, err := p.Draft(history, offerOf("app/a", "app/b", "app/c"), false)
	testkit.Contains(t, err, "3 tools are pinned")
}

func TestABreakIsReportedOnceHoweverOftenItsRequestIsSent(t *testing.T) {
	p, offer := plannerFor(wire.ModeAppend), offerOf()
	_, _, history := turn(p, nil, offer)
	p.System = "new"
	d := testkit.Must(p.Draft(append(history, transcript.UserText("go")), offer, false))
	testkit.Equal(t, []wire.BreakReason{p.RecordRequest(d), p.RecordRequest(d)}, []wire.BreakReason{wire.BreakSystem, ""})
}

func TestAWalkFindsTheRequestsThatAPlannerMade(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, mode := range []wire.Mode{wire.ModePositional, wire.ModeDeferred, wire.ModeAppend, wire.ModeDispatch} {
		for maxBound := range 4 {
			p, walker, offer := plannerFor(mode), plannerFor(mode), offerOf()
			p.MaxBound, walker.MaxBound = maxBound, maxBound
			walk := plan.NewWalk(walker, 0)
			var history []wire.Message
			for range 40 {
				offer.Bind = [][]string{nil, nil, {"app/a"}, {"app/b"}, {"app/c", "app/d"}}[rng.IntN(5)]
				var want *wire.Request
				want, _, history = turn(p, history, offer)

				walk.History = append(walk.History, transcript.UserText("go"))
				testkit.Must(walk.Reconcile(offer))
				testkit.Equal(t, fmt.Sprint(*testkit.Must(walk.Request(nil))), fmt.Sprint(*want), string(mode))
				walk.RecordAnswer()
				walk.History = append(walk.History, wire.Message{Role: wire.RoleAssistant})
			}
		}
	}
}
