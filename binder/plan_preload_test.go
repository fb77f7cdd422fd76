package binder_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// preloading is a toolset that preloads the tools which the user's new message names.
type preloading struct{ binder.Toolset }

func (p preloading) Offer(ctx context.Context, step binder.Step) (binder.Offer, error) {
	offer, err := p.Toolset.Offer(ctx, step)
	if last := len(step.History) - 1; step.Preparing && last >= 0 && step.History[last].Role == binder.RoleUser {
		offer.Bind = ids(strings.Fields(strings.TrimPrefix(step.History[last].Text(), "-"))...)
	}
	return offer, err
}

func preloadRig(t *testing.T, mode binder.Mode) *rig {
	r := newRig(t)
	r.Tools = preloading{r.Tools}
	r.play(func(p bindertest.Prompt) bindertest.Reply {
		if strings.HasSuffix(p.Messages[len(p.Messages)-1].Text, "a b") {
			return useAll("b")
		}
		return say("ok")
	})
	r.Scripted.Mode = mode
	return r
}

// everyWay returns the tools of the first request for each message, through Send, Prepare and Replay.
func everyWay(t *testing.T, mode binder.Mode, messages ...string) map[string][]string {
	r, declared := preloadRig(t, mode), map[string][]string{}
	record := func(way string, names []string) { declared[way] = append(declared[way], strings.Join(names[1:], " ")) }
	var state binder.State
	var history []binder.Message
	for _, text := range messages {
		before := len(r.Scripted.Prompts())
		r.Tell(text)
		r.Restart()
		record("Send", r.Scripted.Prompts()[before].ToolNames())

		history = append(history, user(text))
		record("Prepare", toolsIn(r.prepare(&state, history...)))
		record("Replay", toolsIn(testkit.Must(r.Replay(t.Context(), history))))
		if text == "a b" {
			history = r.execute(&state, append(history, called(fmt.Sprint(len(history)), "b", "{}"))...)
			r.prepare(&state, history...)
		}
		history = append(history, said("ok"))
	}
	return declared
}

func TestUnusedPreloadsGoOnlyWithAChangeThatCostsTheCacheAnyway(t *testing.T) {
	for _, c := range []struct {
		name           string
		mode           binder.Mode
		messages, want []string
	}{
		{"dropped", binder.ModeAppend, []string{"a b", "-", "c", "-", "-", "d"}, []string{"a b", "a b", "a b c", "a b c", "a b c", "b d"}},
		{"renewed", binder.ModeAppend, []string{"a", "-", "a", "c", "-", "d"}, []string{"a", "a", "a", "a c", "a c", "c d"}},
		{"back again", binder.ModeAppend, []string{"a", "-", "-", "c", "a"}, []string{"a", "a", "a", "c", "c a"}},
		{"the cache holds", binder.ModePositional, []string{"a", "-", "-", "-", "c"}, []string{"a", "a", "a", "a", "a c"}},
	} {
		for way, declared := range everyWay(t, c.mode, c.messages...) {
			testkit.Equal(t, declared, c.want, c.name, way)
		}
	}
}

func TestAToolThatWasAskedForIsNotDroppedAsAPreload(t *testing.T) {
	r := preloadRig(t, binder.ModeAppend)
	r.Tell("a")
	_, err := r.Send(t.Context(), &r.Conv, binder.Input{Bind: ids("a", "c")})
	testkit.Check(t, err)
	for _, text := range []string{"c", "-", "-", "-", "d"} {
		r.Tell(text)
	}
	testkit.Equal(t, r.Conv.Bound(), ids("a", "c", "d"))
}

func TestUnusedPreloadsGoWhenTheHistoryIsRewritten(t *testing.T) {
	r := preloadRig(t, binder.ModePositional)
	var state binder.State
	var history []binder.Message
	for _, text := range []string{"a", "-", "c", "-"} {
		r.Tell(text)
		r.prepare(&state, append(history, user(text))...)
		history = append(history, user(text), said("ok"))
	}
	r.Conv.Compact(binder.Compaction{Keep: 2})
	r.Tell("-")
	testkit.Equal(t, r.LastPrompt().ToolNames(), []string{"load", "c"})
	testkit.Equal(t, toolsIn(r.prepare(&state, append(history[2:], user("-"))...)), []string{"load", "c"})
}
