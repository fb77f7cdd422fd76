package binder_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// pinMany pins the tools t00 to t49.
func (r *rig) pinMany() {
	var tools []catalog.Tool
	for i := range 50 {
		tools = append(tools, r.Tool(fmt.Sprintf("t%02d", i)))
	}
	r.Stock(tools...)
	r.Tools = binder.Tools{Catalog: r.Live, All: true}
}

// once applies judge until it has refused a request.
func once(judge func(*binder.Request) error) func(*binder.Request) error {
	refused := false
	return func(req *binder.Request) error {
		if refused {
			return nil
		}
		err := judge(req)
		refused = err != nil
		return err
	}
}

func TestAnErrorAboutSomethingElseCostsFewRequestsAndHidesNoTool(t *testing.T) {
	for complaint, requests := range map[string]int{
		"API key not valid. Please pass a valid API key.":                    1,
		"Your credit balance is too low":                                     1,
		"gpt-9 is not a valid model ID":                                      1,
		"Unsupported parameter: 'temperature'":                               1,
		"gemma:2b does not support tools":                                    1,
		`"auto" tool choice requires --enable-auto-tool-choice`:              1,
		"tool call validation failed: parameters for t07 did not fit schema": 1,
		"messages.3: `tool_use` ids were found without `tool_result` blocks": 2,
		"Unrecognized request argument supplied: colour":                     2,
		"No function of this account is for sale":                            10,
	} {
		r := newRig(t, say("1"))
		r.pinMany()
		refusal := errors.New(complaint)
		model := r.refuse(func(*binder.Request) error { return refusal })
		testkit.Equal(t, r.Try("go"), refusal)
		testkit.Equal(t, fmt.Sprint(complaint, model.refused), fmt.Sprint(complaint, requests))
		r.Model = r.Scripted
		r.Tell("again")
		testkit.Equal(t, len(r.LastPrompt().Tools), 51)
	}
}

func TestAWordOfASettingInASchemaStillCounts(t *testing.T) {
	r := newRig(t, load("a"), say("done"))
	r.refuse(noTool("a", "function 'a' has a bad pattern for temperature"))
	r.Tell("go")
	testkit.Equal(t, r.Recoveries(), []binder.RecoveryEvent{{Tools: ids("a")}})
}

func TestToolsBlamedForAPassingFaultComeBackWhenAskedFor(t *testing.T) {
	for _, complaint := range []string{"bad request", "Invalid schema for function 'a'"} {
		r := newRig(t, load("a", "b"), say("1"), load("a", "b"), useAll("a", "b"), say("2"))
		r.refuse(once(noTool("a", complaint)))
		r.Tell("go")
		r.Restart()
		r.Tell("again")
		testkit.Equal(t, r.Ran, []string{"a", "b"})
	}
}

func TestPinnedToolsBlamedForAPassingFaultComeBackWithTheNextMessage(t *testing.T) {
	r := newRig(t, say("1"), say("2"))
	r.Pin("a", "b")
	r.refuse(once(noTool("a", "bad request")))
	r.Tell("go")
	r.Restart()
	r.Tell("again")
	testkit.Equal(t, r.Declared(), []string{"", "a b"})
}

func TestAVagueErrorIsNarrowedDownToOnePinnedTool(t *testing.T) {
	r := newRig(t, slices.Repeat([]bindertest.Reply{say("ok")}, 5)...)
	r.pinMany()
	model := r.refuse(noTool("t30", "bad request"))
	for range 4 {
		r.Tell("go")
		r.Restart()
	}
	model.refused = 0
	r.Tell("go")
	testkit.Equal(t, model.refused, 0)
	testkit.Equal(t, len(r.LastPrompt().Tools), 50)
}

func TestSeveralRefusedToolsDoNotTakeTheOthersWithThem(t *testing.T) {
	bad := []string{"t07", "t20", "t41"}
	for _, mode := range []binder.Mode{binder.ModeAppend, binder.ModePositional} {
		for _, format := range []string{"Invalid schema for function '%[1]s'", "tools.%[2]d.input_schema is not valid"} {
			r := newRig(t, say("1"))
			r.Scripted.Mode = mode
			r.pinMany()
			model := r.refuse(func(req *binder.Request) error {
				for i, name := range toolsIn(req) {
					if slices.Contains(bad, name) {
						return fmt.Errorf(format, name, i)
					}
				}
				return nil
			})
			r.Tell("go")
			testkit.Equal(t, model.refused, 3)
			testkit.Equal(t, r.Recoveries(), []binder.RecoveryEvent{{Tools: ids(bad...)}})
		}
	}
}

func TestTheSearchForRefusedToolsIsBounded(t *testing.T) {
	r := newRig(t, say("1"))
	r.pinMany()
	model := r.refuse(func(req *binder.Request) error {
		if names := toolsIn(req); len(names) > 0 {
			return fmt.Errorf("Invalid schema for function '%s'", names[0])
		}
		return nil
	})
	r.Tell("go")
	testkit.Equal(t, model.refused, 12)
}

func TestAToolThatAProviderOnceTookCanBeLeftOutLater(t *testing.T) {
	for _, mode := range []binder.Mode{binder.ModePositional, binder.ModeDeferred, binder.ModeAppend, binder.ModeAllowed} {
		r := newRig(t, load("a", "b"), say("1"), useAll("a", "b"), say("2"))
		r.Scripted.Mode = mode
		r.Tell("go")
		r.refuse(noTool("a", "Invalid schema for function 'a'"))
		r.Tell("again")
		r.Restart()
		testkit.Equal(t, r.Ran, []string{"b"})
	}
}

func TestDefinitionsThatFillTheContextMakeRoomForNewOnes(t *testing.T) {
	for _, mode := range modes {
		r := newRig(t, load("a"), load("b"), load("c"), useAll("c"), say("1"), load("a"), useAll("a"), say("2"))
		r.Scripted.Mode = mode
		var tools []catalog.Tool
		for _, name := range []string{"a", "b", "c"} {
			tool := r.Tool(name)
			tool.Description = "Long" + strings.Repeat(" word", 1000)
			tools = append(tools, tool)
		}
		r.Stock(tools...)
		r.refuse(func(req *binder.Request) error {
			if strings.Count(fmt.Sprint(*req), "Long") > 2 {
				return binder.ErrContextFull
			}
			return nil
		})
		r.Tell("remember this")
		r.Restart()
		r.Tell("again")
		testkit.Equal(t, r.Ran, []string{"c", "a"})
		testkit.Contains(t, fmt.Sprint(r.LastPrompt().Messages), "remember this", `no longer loaded: ["a"]`)
	}
}
