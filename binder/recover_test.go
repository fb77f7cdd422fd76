package binder_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testagent"
)

// A picky model refuses the requests that judge has an error for, and leaves the others to the rig's script.
type picky struct {
	r       *rig
	name    string
	judge   func(*binder.Request) error
	refused int
}

func (r *rig) refuse(judge func(*binder.Request) error) *picky {
	p := &picky{r: r, judge: judge}
	r.Model = p
	return p
}

func (p *picky) Wire() (binder.Wire, error) {
	w, err := p.r.Scripted.Wire()
	w.Model += p.name
	return w, err
}

func (p *picky) Generate(ctx context.Context, req *binder.Request) (binder.Response, error) {
	if err := p.judge(req); err != nil {
		p.refused++
		return binder.Response{}, rejection(err)
	}
	return p.r.Scripted.Generate(ctx, req)
}

// rejection returns the error that a wire makes of these words from a provider.
func rejection(cause error) error {
	if _, ok := errors.AsType[*binder.ModelError](cause); ok {
		return cause
	}
	return protocol.Rejection(http.StatusBadRequest, cause.Error(), cause)
}

func noTool(name, complaint string) func(*binder.Request) error {
	return func(req *binder.Request) error {
		if slices.Contains(toolsIn(req), name) {
			return errors.New(complaint)
		}
		return nil
	}
}

func partsIn(req *binder.Request) (parts []catalog.Part) {
	for _, turn := range req.Turns {
		parts = append(parts, turn.Parts...)
		for _, result := range turn.Results {
			parts = append(parts, result.Parts...)
		}
	}
	return parts
}

func textIn(req *binder.Request) string { return binder.Message{Parts: partsIn(req)}.Text() }

func window(bytes int) func(*binder.Request) error {
	return func(req *binder.Request) error {
		if len(textIn(req)) > bytes {
			return binder.ErrContextFull
		}
		return nil
	}
}

func TestARefusedToolIsFoundAndKeptOut(t *testing.T) {
	for _, mode := range []binder.Mode{binder.ModePositional, binder.ModeDeferred, binder.ModeAppend, binder.ModeAllowed} {
		for complaint, mostRefusals := range map[string]int{"Invalid schema for function 'c'": 2, "unsupported schema": 4} {
			r := newRig(t, load("a", "b", "c"), useAll("b"), say("1"), load("c"), load("c"), useAll("c"), say("2"))
			r.Scripted.Mode = mode
			model := r.refuse(noTool("c", complaint))
			r.Tell("go")
			r.Restart()
			r.Tell("again")
			testkit.Equal(t, r.Ran, []string{"b"})
			testkit.Equal(t, model.refused, mostRefusals)
			testkit.Equal(t, r.Recoveries(), []binder.RecoveryEvent{{Tools: ids("c")}, {Tools: ids("c")}})
			testkit.Equal(t, strings.Count(fmt.Sprint(r.LastPrompt().Messages), `not loaded: ["c"]`), 3)
		}
	}
}

func TestAPositionInTheErrorFindsOneOfManyPinnedTools(t *testing.T) {
	r := newRig(t, say("1"))
	var tools []catalog.Tool
	for i := range 50 {
		tools = append(tools, r.Tool(fmt.Sprintf("t%02d", i)))
	}
	r.Stock(tools...)
	r.Tools = binder.Tools{Catalog: r.Live, All: true}
	model := r.refuse(noTool("t30", "tools.31.custom.input_schema: is not valid"))
	r.Tell("go")
	testkit.Equal(t, model.refused, 1)
	testkit.Equal(t, r.Recoveries(), []binder.RecoveryEvent{{Tools: ids("t30")}})
}

func TestToolsLeftOutTogetherEachGetAnotherChance(t *testing.T) {
	r := newRig(t, load("a", "b"), load("a", "b"), load("a", "b"), load("b"), useAll("a", "b"), say("done"))
	model := r.refuse(noTool("b", "bad request"))
	r.Tell("go")
	testkit.Equal(t, r.Declared(), []string{"", "", "a", "a", "a", "a"})
	testkit.Equal(t, r.Ran, []string{"a"})
	testkit.Equal(t, model.refused, 3)
}

func TestARefusedToolReturnsWithANewDefinitionOrModel(t *testing.T) {
	r := newRig(t, say("1"), say("2"), say("3"), say("4"))
	r.Pin("a")
	model := r.refuse(noTool("a", "bad request"))
	r.Tell("go")
	mended := r.Tool("a")
	mended.Description = "mended"
	r.Stock(mended)
	model.judge = noTool("none", "")
	r.Tell("with a new definition")

	// This model refuses a tool that is already in the history.
	model.name, model.judge = "other", noTool("a", "bad request")
	r.Tell("on another model")
	model.name, model.judge = "", noTool("none", "")
	r.Tell("and back")
	testkit.Equal(t, r.Declared(), []string{"", "a", "", "a"})
}

func TestNothingStaysOutIfThatDidNotHelp(t *testing.T) {
	r := newRig(t, load("a", "b"), say("done"))
	broken := errors.New("something is out of range")
	model := r.refuse(func(req *binder.Request) error {
		if len(req.Turns) > 1 {
			return broken
		}
		return nil
	})
	testkit.Equal(t, r.Try("go"), broken)
	testkit.Equal(t, model.refused, 2)
	r.Restart()
	broken = nil
	testkit.Equal(t, r.Resume(), nil)
	testkit.Equal(t, r.Declared(), []string{"", "a b"})
	testkit.Equal(t, r.Recoveries(), nil)
}

// logsRig has a tool that returns 10,000 bytes, each time of another digit.
func logsRig(t *testing.T, replies ...bindertest.Reply) *rig {
	r := newRig(t, replies...)
	calls := 0
	r.Stock(toolFunc("logs", func(context.Context) (string, error) { calls++; return strings.Repeat(fmt.Sprint(calls), 10_000), nil }))
	r.Pin("logs")
	return r
}

func TestAFullContextSetsTheOldestLargeResultsAside(t *testing.T) {
	for _, mode := range modes {
		r := logsRig(t, useAll("logs"), useAll("logs"), useAll("logs"), say("1"), say("2"))
		r.Scripted.Mode = mode
		model := r.refuse(window(25_000))
		r.Tell("go")
		r.Restart()
		r.Tell("again")
		testkit.Equal(t, model.refused, 1)
		testkit.Equal(t, r.Recoveries(), []binder.RecoveryEvent{{Results: []string{"call_1", "call_2"}}})
		testkit.Equal(t, testagent.EventsOf[binder.RecoveryEvent](r.Agent)[0].Err, binder.ErrContextFull)
		testkit.Equal(t, testagent.EventsOf[binder.CacheBreakEvent](r.Agent), []binder.CacheBreakEvent{{Reason: binder.BreakHistory}})
		sent := fmt.Sprint(r.LastPrompt().Messages)
		testkit.Contains(t, sent, "10000 bytes is set aside", "333")
		testkit.Lacks(t, sent, "111")
		testkit.Equal(t, r.Results()[0], strings.Repeat("1", 10_000))
	}
}

func TestResultsThatAreTooLargeToReadAtAllAreSetAside(t *testing.T) {
	r := logsRig(t, say("earlier"), useAll("logs", "logs", "logs"), say("done"))
	r.refuse(window(15_000))
	r.Tell("remember this")
	r.Tell("go")
	testkit.Equal(t, r.Recoveries(), []binder.RecoveryEvent{{Results: []string{"call_1", "call_2"}}})
	testkit.Equal(t, r.LastPrompt().Messages[0].Text, "remember this")
}

func TestALongChatGoesOnWithoutItsOldestMessages(t *testing.T) {
	for _, mode := range modes {
		r := newRig(t, slices.Concat([]bindertest.Reply{load("a")}, slices.Repeat([]bindertest.Reply{useAll("a"), say("ok")}, 40))...)
		r.Scripted.Mode = mode
		r.refuse(window(3000))
		for i := range 40 {
			r.Tell(fmt.Sprintf("message %d. %s", i, strings.Repeat("word ", 60)))
			r.Restart()
		}
		testkit.Equal(t, len(r.Ran), 40)
		testkit.Contains(t, r.LastPrompt().Messages[0].Text, "Earlier messages")
		testkit.Contains(t, r.Conv.Messages()[1].Text(), "message 0.")
	}
}

func TestALongTaskKeepsTheMessageThatSetIt(t *testing.T) {
	r := newRig(t, append(slices.Repeat([]bindertest.Reply{useAll("a")}, 60), say("done"))...)
	r.MaxSteps = 100
	r.Pin("a")
	r.refuse(window(250))
	r.Tell("the task")
	testkit.Contains(t, fmt.Sprint(r.LastPrompt().Messages), "Earlier messages", `a {} gave "a done" (`, "the task")
}

func TestAMessageThatCanNeverFitIsReturnedAndCostsNothing(t *testing.T) {
	r := logsRig(t, useAll("logs"), say("1"), say("2"))
	r.refuse(window(15_000))
	r.Tell("go")
	testkit.Equal(t, r.Try(strings.Repeat("too long ", 2000)), binder.ErrContextFull)
	r.Tell("shorter")
	testkit.Contains(t, fmt.Sprint(r.LastPrompt().Messages), "111")
	testkit.Equal(t, r.Recoveries(), nil)

	r.NoRecovery = true
	testkit.Equal(t, r.Try(strings.Repeat("word ", 1200)), binder.ErrContextFull)
}

func TestTheAppCanSummariseInstead(t *testing.T) {
	r := logsRig(t, useAll("logs"), say("1"), useAll("logs"), say("2"), useAll("logs"), say("3"), useAll("logs", "logs"), say("4"))
	r.refuse(window(15_000))
	var given []string
	var failure error
	r.Summarize = func(_ context.Context, messages []binder.Message) (string, error) {
		given = append(given, fmt.Sprint(messages))
		return fmt.Sprint("summary ", len(given)), failure
	}
	for range 4 {
		r.Tell("go")
	}
	testkit.Contains(t, given[0], "111")
	testkit.Contains(t, given[1], "summary 1", "222")
	sent := fmt.Sprint(r.LastPrompt().Messages)
	testkit.Contains(t, sent, fmt.Sprint("summary ", len(given)))
	testkit.Lacks(t, sent, "set aside")

	failure = errors.New("no summary today")
	err := r.Try(strings.Repeat("word ", 2900))
	testkit.Equal(t, errors.Is(err, failure) && errors.Is(err, binder.ErrContextFull), true)
}

func TestAModelThatTakesNoImagesGetsNone(t *testing.T) {
	r := newRig(t, say("a cat"), say("2"))
	_, err := r.Send(t.Context(), &r.Conv, binder.Input{Parts: []catalog.Part{png}})
	testkit.Equal(t, err, nil)
	r.refuse(func(req *binder.Request) error {
		if slices.ContainsFunc(partsIn(req), catalog.Part.IsImage) {
			return binder.ErrImageRefused
		}
		return nil
	})
	r.Tell("go on")
	testkit.Equal(t, r.Recoveries(), []binder.RecoveryEvent{{Images: 1}})
}

func TestAModelThatTakesOnlySoManyImagesGetsTheNewest(t *testing.T) {
	r := newRig(t, say("1"), say("2"), say("3"))
	r.refuse(func(req *binder.Request) error {
		if len(slices.DeleteFunc(partsIn(req), func(p catalog.Part) bool { return !p.IsImage() })) > 1 {
			return fmt.Errorf("%w: At most 1 image(s) may be provided in one request", binder.ErrImageRefused)
		}
		return nil
	})
	for i := range byte(3) {
		image := catalog.Image("image/png", append(slices.Clone(png.Data), i))
		_, err := r.Send(t.Context(), &r.Conv, binder.Input{Parts: []catalog.Part{image}})
		testkit.Equal(t, err, nil)
		testkit.Equal(t, r.LastPrompt().Messages[2*i].Images, 1)
	}
}

// request prepares requests until judge takes one, as an app's own loop does.
func (r *rig) request(state *binder.State, history []binder.Message, judge func(*binder.Request) error) (*binder.Request, error) {
	for {
		req, err := r.Prepare(r.T.Context(), state, history)
		if err != nil {
			return nil, err
		}
		*state = testagent.RoundTrip(r.T, *state)
		if err = judge(req); err == nil || !state.Recover(rejection(err)) {
			return req, err
		}
	}
}

func TestAnOwnLoopRecoversToo(t *testing.T) {
	r := logsRig(t)
	r.Stock(r.Tool("a"), r.Tool("b"))
	r.Pin("a", "b")
	var state binder.State
	history := []binder.Message{user("go")}
	req, err := r.request(&state, history, noTool("a", "unsupported schema"))
	testkit.Equal(t, err, nil)
	testkit.Equal(t, toolsIn(req), []string{"load", "b"})
	testkit.Equal(t, r.prepare(&state, history...), req)
	history = r.execute(&state, append(history, called("1", "b", "{}"))...)
	testkit.Equal(t, r.Ran, []string{"b"})

	long := answered("2", strings.Repeat("x", 5000))
	long.Native = binder.Native{Origin: "app", JSON: "{}"}
	history = append(history, called("2", "b", "{}"), long)
	req, err = r.request(&state, history, window(1000))
	testkit.Equal(t, err, nil)
	testkit.Equal(t, req.Turns[len(req.Turns)-1].Native, binder.Native{})

	history = append(history, said("done"), user(strings.Repeat("too long ", 200)))
	_, err = r.request(&state, history, window(1000))
	testkit.Equal(t, err, binder.ErrContextFull)
	testkit.Equal(t, r.Recoveries(), []binder.RecoveryEvent{{Tools: ids("a")}, {Results: []string{"2"}}})
	testkit.Equal(t, state.Recover(&binder.ModelError{Fault: binder.FaultRejected, Status: http.StatusUnauthorized}), false)
}

func TestAStateRemembersARefusalWhenItIsSaved(t *testing.T) {
	r := newRig(t)
	var state binder.State
	history := []binder.Message{user("go"), called("1", "a", "{}"), answered("1", strings.Repeat("x", 5000))}
	r.prepare(&state, history...)
	testkit.Equal(t, state.Recover(rejection(fmt.Errorf("%w for the key sk-123", binder.ErrContextFull))), true)
	testkit.Lacks(t, string(testagent.Marshal(t, state)), "sk-123")
	state = testagent.RoundTrip(t, state)
	testkit.Contains(t, textIn(r.prepare(&state, history...)), "is set aside")
}

func TestAContextThatFillsUpDuringACallIsRecoveredFrom(t *testing.T) {
	r := logsRig(t, useAll("logs"), say("1"), say("2"))
	r.Tell("go")
	r.refuse(func(req *binder.Request) error {
		if err := window(5000)(req); err != nil {
			return &binder.ModelError{Fault: binder.FaultTruncated, Err: err}
		}
		return nil
	})
	r.Tell("again")
	testkit.Equal(t, r.Recoveries(), []binder.RecoveryEvent{{Results: []string{"call_1"}}})
}

func TestANewMessageGetsPastATaskThatFillsTheContext(t *testing.T) {
	r := newRig(t, useAll("a"), say("hello"))
	r.Pin("a")
	r.refuse(window(5003))
	testkit.Equal(t, r.Try(strings.Repeat("word ", 1000)), binder.ErrContextFull)
	r.Restart()
	r.Tell("never mind")
	r.Restart()
	testkit.Equal(t, r.Recoveries(), []binder.RecoveryEvent{{Messages: 3}})
}

func TestWhatIsTooLongToSummariseIsSetAside(t *testing.T) {
	r := logsRig(t, useAll("logs"), say("done"))
	r.refuse(window(5000))
	r.Summarize = func(context.Context, []binder.Message) (string, error) { return "", rejection(binder.ErrContextFull) }
	r.Tell("go")
	testkit.Contains(t, fmt.Sprint(r.LastPrompt().Messages), "is set aside")
}

func TestAnImageThatMadeRoomIsSeenWhenItIsSentAgain(t *testing.T) {
	r := newRig(t, say(strings.Repeat("a cat ", 50)), say("2"), say("3"))
	show := func(text string) {
		_, err := r.Send(t.Context(), &r.Conv, binder.Input{Parts: []catalog.Part{catalog.Text(text), png}})
		testkit.Equal(t, err, nil)
	}
	show("what is this?")
	r.refuse(once(window(0)))
	r.Tell("go on")
	show("look again")
	sent := r.LastPrompt().Messages
	testkit.Equal(t, []int{sent[0].Images, sent[len(sent)-1].Images}, []int{0, 1})
}

func TestAfterCompactionANewResultIsNotTakenForOneThatWasSetAside(t *testing.T) {
	r := logsRig(t, useAll("logs"), say("1"))
	r.refuse(window(5000))
	r.Tell("go")
	r.Conv.Compact(binder.Compaction{Summary: "nothing"})
	r.Script(useAll("logs"), say("2")) // Its call gets the same ID.
	r.Tell("again")
	testkit.Contains(t, fmt.Sprint(r.LastPrompt().Messages), "222")
}
