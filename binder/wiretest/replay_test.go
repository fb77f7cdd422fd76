package wiretest_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// reasoning counts the pieces of the provider's own reasoning in the last request.
func (a *agent) reasoning() int {
	sign := map[string]string{"responses": `"encrypted_content"`, "chat": `"bindertest":{"trace"`, "anthropic": `"signature"`, "gemini": `"thought":true`}
	return strings.Count(string(a.last().Body), sign[a.api])
}

func TestReasoningIsReplayedThroughSaveAndLoad(t *testing.T) {
	each(t, slices.Concat(targets, demanding), func(t *testing.T, a *agent) {
		a.reloads = true
		a.send(message("+a"), thinking(a.use("a", 1)), thinking(bindertest.Say("Done.")))
		a.send(message())
		testkit.Equal(t, a.reasoning(), 2, "reasoning replayed")
	})
}

func TestBoundThinkingIsDroppedOnceItsPrefixChanges(t *testing.T) {
	for name, edit := range map[string]func(*agent){
		"tools":      func(a *agent) { a.update("a") },
		"system":     func(a *agent) { a.loop.System = "Be thorough." },
		"compaction": func(a *agent) { a.conv.Compact(binder.Compaction{Keep: 3, Summary: "So far."}) },
	} {
		t.Run(name, func(t *testing.T) {
			each(t, []target{claude.in(binder.ModeDeferred), deferred}, func(t *testing.T, a *agent) {
				a.send(message(), load("a"), thinking(a.use("a", 1)))
				edit(a)
				a.breaks = nil
				a.send(message(), thinking(a.use("a", 2)))
				want := 1 // only the block that came after the edit
				if a.model == deferred.model {
					want = 2 // before Claude 5.1 no block is bound
				}
				testkit.Equal(t, a.reasoning(), want, "thinking blocks")
				testkit.Equal(t, len(a.breaks), 1, "cache breaks")
			})
		})
	}
}

func TestConversationMovesToAnotherProviderAndBack(t *testing.T) {
	all := slices.Concat(apis, []target{deferred}, demanding)
	for _, home := range all {
		t.Run(home.model+"-"+string(home.mode), func(t *testing.T) {
			t.Parallel()
			for i, away := range all {
				if away == home {
					continue
				}
				a := newAgent(t, home)
				a.reloads = true
				a.stream(i%2 == 0)
				odd := a.call("a", 1)
				odd.ID = "functions.a:0" // legal for some providers only
				a.send(message(), thinking(load("a")), thinking(calling(odd)))
				before, own := a.last(), a.reasoning()

				a.moveTo(away)
				a.send(message(), thinking(a.use("a", 2)))
				if body := string(a.last().Body); away.api != home.api && strings.Count(body, "Working out") != 1 {
					t.Errorf("%v was sent another provider's reasoning: %s", away, body)
				}

				a.moveTo(home)
				a.send(message(), a.use("a", 3))
				testkit.Equal(t, a.ran, []string{"a v1 1", "a v1 2", "a v1 3"}, "calls by way of "+away.model)
				if !repeats(before, a.last()) || a.reasoning() < own {
					t.Errorf("back from %v, the old request is not repeated:\n%s\n%s", away, before.Body, a.last().Body)
				}
			}
		})
	}
}

func TestGuessedCallGainsANamespaceWhenCompactionDeclaresItsToolFirst(t *testing.T) {
	each(t, demanding[:1], func(t *testing.T, a *agent) {
		a.send(message(), a.use("a", 1), load("a"))
		a.conv.Compact(binder.Compaction{Keep: 100, Summary: "So far."})
		a.send(message())
		testkit.Equal(t, gjson.GetBytes(a.last().Body, `input.#(name=="a").namespace`).Str, "a", "namespace")
	})
}

func TestImagesReachTheModelInMessagesAndResults(t *testing.T) {
	png := catalog.Image("image/png", []byte("\x89PNG\r\n\x1a\n"))
	each(t, targets, func(t *testing.T, a *agent) {
		a.publish(catalog.Func("shot", "", func(ctx context.Context, _ struct{}) (catalog.Result, error) {
			return catalog.Result{Parts: []catalog.Part{png, png}}, binder.Bind(ctx, "app/a")
		}))
		a.pin("app/shot", "app/load")
		a.reloads = true
		a.send(binder.Input{Parts: []catalog.Part{png, catalog.Text("What is this?")}}, calling(bindertest.Call{Name: "shot", Arguments: "{}"}, load("b").Calls[0]))
		a.send(binder.Input{Parts: []catalog.Part{png}})

		images := 0
		for _, m := range a.last().Prompt.Messages {
			images += m.Images
			for _, r := range m.Results {
				images += r.Images
			}
		}
		testkit.Equal(t, images, 4, "images")
		testkit.Equal(t, a.last().Prompt.Messages[0].Text, "What is this?", "text")
	})
}

func TestTextSurvivesEveryWire(t *testing.T) {
	const text = "<b> & \"quotes\" \\ \u2028 日本語 😀\n\tdata: [DONE]"
	each(t, apis, func(t *testing.T, a *agent) {
		a.loop.System = text
		reply := a.send(binder.Input{Parts: []catalog.Part{catalog.Text(text)}}, bindertest.Say(text))
		if testkit.Equal(t, reply.Text, text, "reply"); a.loop.OnText != nil {
			testkit.Equal(t, a.streamed, text, "streamed text")
		}
		a.send(message())
		p := a.last().Prompt
		testkit.Equal(t, []string{p.System, p.Messages[0].Text, p.Messages[1].Text}, []string{text, text, text}, "texts")
	})
}

func TestUsageIsCountedAlikeOnEveryWire(t *testing.T) {
	each(t, targets, func(t *testing.T, a *agent) {
		got := a.send(message("+a"), thinking(a.use("a", 1)), a.use("a", 2)).Usage
		var want binder.Usage
		for _, x := range a.server.Exchanges() {
			want = want.Plus(x.Usage)
		}
		if testkit.Equal(t, got, want, "usage"); got.CacheRead == 0 || got.Input <= got.CacheRead {
			t.Errorf("usage = %+v, want cache reads that are part of the input", got)
		}
	})
}
