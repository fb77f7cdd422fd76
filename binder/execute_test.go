package binder_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testagent"
)

type next = func(context.Context) (catalog.Result, error)

func TestCallsOverlapOnlyWhenAllowed(t *testing.T) {
	for _, c := range []struct {
		name          string
		readOnly, all bool
		bound, want   int
	}{
		{"in order", false, false, 0, 1}, {"read-only", true, false, 0, 5}, {"all", false, true, 0, 5}, {"bounded", true, false, 2, 2},
	} {
		t.Run(c.name, func(t *testing.T) {
			testkit.Bubble(t, func(t *testing.T) {
				r := newRig(t, useAll("work", "work", "work", "work", "work"), say("done"))
				var running, most atomic.Int32
				work := toolFunc("work", func(context.Context) (string, error) {
					running.Add(1)
					time.Sleep(time.Second)
					most.Store(max(most.Load(), running.Load()))
					time.Sleep(time.Second)
					running.Add(-1)
					return "", nil
				})
				work.ReadOnly, r.ParallelAll, r.MaxParallel = c.readOnly, c.all, c.bound
				r.Stock(work)
				r.Pin("work")
				r.Tell("go")
				testkit.Equal(t, int(most.Load()), c.want)
			})
		})
	}
}

func TestParallelBindsCommitInCallOrder(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		r := newRig(t, useAll("slow", "quick"), say("done"))
		binding := func(name, binds string, takes time.Duration) catalog.Tool {
			return toolFunc(name, func(ctx context.Context) (string, error) {
				time.Sleep(takes)
				return name, binder.Bind(ctx, "app/"+binds)
			})
		}
		r.Stock(r.Tool("a"), r.Tool("b"), binding("slow", "b", time.Second), binding("quick", "a", 0))
		r.Pin("slow", "quick")
		r.ParallelAll = true
		r.Tell("go")
		testkit.Equal(t, r.Results(), []string{"slow", "quick"})
		testkit.Equal(t, r.Declared()[1], "slow quick b a")
	})
}

func TestTheModelReadsOnlyErrorsMeantForIt(t *testing.T) {
	r := newRig(t, useAll("plain", "panics", "meant"), say("done"))
	cause := errors.New("password=hunter2")
	r.Stock(
		toolFunc("plain", func(context.Context) (string, error) { return "", cause }),
		toolFunc("panics", func(context.Context) (string, error) { panic(cause) }),
		toolFunc("meant", func(context.Context) (string, error) {
			return "", fmt.Errorf("%w: %w", cause, catalog.Errorf("No city %q.", "Atlantis"))
		}))
	r.Pin("plain", "panics", "meant")
	r.Tell("go")
	testkit.Lacks(t, string(testagent.Marshal(t, r.Conv)), "hunter2")
	testkit.Equal(t, r.Results()[2], `No city "Atlantis".`)
	events := testagent.EventsOf[binder.CallEvent](r.Agent)
	testkit.Equal(t, events[0].Err, cause)
	testkit.Contains(t, events[1].Err.Error(), "hunter2", "execute_test.go")
}

func TestACallThatTimesOutHasAnUnknownOutcome(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		r := newRig(t, useAll("deaf", "heeds", "patient"), say("done"))
		release := make(chan struct{})
		defer close(release)
		patient := toolFunc("patient", func(context.Context) (string, error) { time.Sleep(time.Minute); return "made it", nil })
		patient.Timeout = time.Hour
		r.Stock(patient,
			toolFunc("deaf", func(context.Context) (string, error) { <-release; return "", nil }),
			toolFunc("heeds", func(ctx context.Context) (string, error) { <-ctx.Done(); return "", ctx.Err() }))
		r.Pin("deaf", "heeds", "patient")
		r.ToolTimeout = time.Second
		r.Tell("go")
		testkit.Equal(t, r.Outcomes(), []binder.Outcome{binder.OutcomeUnknown, binder.OutcomeUnknown, binder.OutcomeSucceeded})
		testkit.Contains(t, r.Results()[0], "Outcome unknown")
		testkit.Equal(t, testagent.EventsOf[binder.CallEvent](r.Agent)[0].Err, context.DeadlineExceeded)
	})
}

func TestACancelledRunCanBeResumedOrMovedOnFrom(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r := newRig(t, useAll("stop", "a"), say("resumed"), say("moved on"))
	r.Stock(r.Tool("a"), toolFunc("stop", func(context.Context) (string, error) { cancel(); return "stopped", nil }))
	r.Pin("stop", "a")
	var saved []byte
	r.Checkpoint = func(ctx context.Context, s binder.Snapshot) error { saved = s.JSON; return ctx.Err() }
	_, err := r.Run(ctx, &r.Conv, "go")
	testkit.Equal(t, err, context.Canceled)
	testkit.Equal(t, r.Ran, nil)
	testkit.Contains(t, string(saved), "stopped")

	fork := r.Conv
	testkit.Equal(t, r.Resume(), nil)
	testkit.Equal(t, r.Results(), []string{"stopped", "a done"})
	r.Conv = fork
	r.Tell("never mind")
	testkit.Contains(t, r.Results()[1], "Not run")
	testkit.Equal(t, r.Ran, []string{"a"})
}

func TestTheStepLimitEndsARunThatCanGoOn(t *testing.T) {
	r := newRig(t, useAll("a"), useAll("a"), say("done"))
	r.Pin("a")
	r.MaxSteps = 2
	testkit.Equal(t, r.Try("go"), binder.ErrStepLimit)
	testkit.Equal(t, r.Resume(), nil)
	testkit.Equal(t, r.Ran, []string{"a", "a"})
}

func TestResultsAreMadeFitForAnyProvider(t *testing.T) {
	for _, c := range []struct{ give, want []catalog.Part }{
		{nil, []catalog.Part{{Text: "(no output)"}}},
		{[]catalog.Part{{Text: " \n"}, {Text: "a\xffb"}}, []catalog.Part{{Text: "a\uFFFDb"}}},
		{[]catalog.Part{{Text: "x" + strings.Repeat("é", 60)}, {Text: "tail"}}, []catalog.Part{{Text: "x" + strings.Repeat("é", 49)}, {Text: "[cut here: 26 more bytes; ask for less]"}}},
		{[]catalog.Part{catalog.Image("image/jpeg", png.Data)}, []catalog.Part{png}},
		{[]catalog.Part{catalog.Image("image/svg+xml", []byte("<svg/>"))}, []catalog.Part{{Text: "[an image was left out: it is not a PNG, JPEG, GIF or WebP]"}}},
	} {
		r := newRig(t, useAll("give"), say("done"))
		r.Stock(catalog.Func("give", "", func(context.Context, struct{}) ([]catalog.Part, error) { return c.give, nil }))
		r.Pin("give")
		r.MaxResultBytes = 100
		r.Tell("go")
		testkit.Equal(t, r.Conv.Messages()[3].Results[0].Parts, c.want)
	}
}

func TestBadInputIsRefusedAndAMessageWithoutAReplyIsNotKept(t *testing.T) {
	r := newRig(t, bindertest.Reply{Fault: bindertest.FaultRejected, Text: "too long"}, say("a cat"))
	r.NoRecovery = true
	testkit.Contains(t, fmt.Sprint(r.Try(" ")), "empty")
	_, err := r.Send(t.Context(), &r.Conv, binder.Input{Parts: []catalog.Part{catalog.Image("image/png", []byte("no"))}})
	testkit.Contains(t, fmt.Sprint(err), "not a PNG")
	reply, err := r.Send(t.Context(), &r.Conv, binder.Input{Parts: []catalog.Part{catalog.Text("huge")}, Bind: ids("a")})
	testkit.Contains(t, fmt.Sprint(err, reply.Steps), "too long", " 0")
	testkit.Equal(t, r.Conv.Messages(), nil)

	_, err = r.Send(t.Context(), &r.Conv, binder.Input{Parts: []catalog.Part{catalog.Text("what is it?"), png}})
	testkit.Equal(t, err, nil)
	testkit.Equal(t, r.LastPrompt().Messages, []bindertest.Message{{Role: bindertest.RoleUser, Text: "what is it?", Images: 1}})
	testkit.Equal(t, r.LastPrompt().ToolNames(), []string{"load"})
}

func TestMiddlewareWrapsDeniesAndRewrites(t *testing.T) {
	r := newRig(t, useAll("a", "b"), say("done"))
	r.Pin("a", "b")
	r.Middleware = []binder.Middleware{
		func(ctx context.Context, _ binder.Invocation, next next) (catalog.Result, error) {
			result, err := next(ctx)
			result.Parts = append(result.Parts, catalog.Text("(audited)"))
			return result, err
		},
		func(ctx context.Context, call binder.Invocation, next next) (catalog.Result, error) {
			if call.Tool.Name() == "b" {
				return catalog.Result{}, catalog.Errorf("Not on Fridays.")
			}
			return next(ctx)
		},
	}
	r.Tell("go")
	testkit.Equal(t, r.Results(), []string{"a done\n(audited)", "Not on Fridays."})
	testkit.Equal(t, r.Outcomes(), []binder.Outcome{binder.OutcomeSucceeded, binder.OutcomeRefused})
}

func TestTheRunsContextReachesEveryHook(t *testing.T) {
	type key struct{}
	reached := map[string]bool{}
	note := func(ctx context.Context, hook string) { reached[hook] = ctx.Value(key{}) == "caller" }
	r := newRig(t, useAll("work"), say("done"))
	r.Stock(toolFunc("work", func(ctx context.Context) (string, error) { note(ctx, "handler"); return "", nil }).WithApproval())
	r.SetPolicy(binder.Policy{
		Visible: func(ctx context.Context) (catalog.Filter, error) { note(ctx, "visible"); return showAll, nil },
		When:    map[string]binder.Condition{"app/work": func(ctx context.Context, _ binder.Step) (bool, error) { note(ctx, "when"); return true, nil }},
	})
	r.Approve = func(ctx context.Context, _ binder.Invocation) (bool, error) { note(ctx, "approve"); return true, nil }
	r.Checkpoint = func(ctx context.Context, _ binder.Snapshot) error { note(ctx, "checkpoint"); return nil }
	r.OnEvent = func(ctx context.Context, _ binder.Event) { note(ctx, "event") }
	r.OnText = func(ctx context.Context, _ string) { note(ctx, "text") }
	_, err := r.Run(context.WithValue(t.Context(), key{}, "caller"), &r.Conv, "go")
	testkit.Equal(t, err, nil)
	testkit.Equal(t, reached, map[string]bool{"handler": true, "visible": true, "when": true, "approve": true, "checkpoint": true, "event": true, "text": true})
}

func TestUsageIsSummedOverTheRun(t *testing.T) {
	r := newRig(t, load("a"), say("done"))
	reply, err := r.Run(t.Context(), &r.Conv, "go")
	steps := testagent.EventsOf[binder.UsageEvent](r.Agent)
	testkit.Equal(t, err, nil)
	testkit.Equal(t, reply.Usage, steps[0].Plus(steps[1].Usage))
	if steps[1].CacheRead == 0 || steps[1].Input <= steps[1].CacheRead {
		t.Errorf("input should include the cached tokens: %+v", steps[1])
	}
}

func TestLogsLeaveOutUsersTextByDefault(t *testing.T) {
	for _, opts := range []*binder.LogOptions{nil, {Text: true}} {
		var log bytes.Buffer
		r := newRig(t, load("a"), use("a", `{"diary":"private"}`), use("private", "{}"), say("done"))
		r.Scripted.Mode = binder.ModeAppend
		r.OnEvent = binder.LogEvents(slog.New(slog.NewTextHandler(&log, nil)), opts)
		r.Tell("private")
		testkit.Contains(t, log.String(), "tool=app/a", "outcome=succeeded", "usage", "cache break", "tool change")
		testkit.Equal(t, strings.Contains(log.String(), "private"), opts != nil)
	}
}

func TestAFailureIsLoggedWhenNobodyListens(t *testing.T) {
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	r := newRig(t, useAll("risky"), say("done"))
	r.Pin("risky")
	r.OnEvent = nil
	r.Tell("go")
	testkit.Contains(t, log.String(), "Loop.Approve is not set", "app/risky")
}
