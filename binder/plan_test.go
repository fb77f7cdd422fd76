package binder_test

import (
	"slices"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

func TestOnlyAReplyThatJustLoadedToolsIsSkippable(t *testing.T) {
	search := func(operation string) bindertest.Reply { return use("request_tools", `{"operation":"`+operation+`"}`) }
	found, missed := search("run a SQL query"), search("xylophone")
	spoken := found
	spoken.Text = "Let me look."
	for name, c := range map[string]struct {
		mode  binder.Mode
		reply bindertest.Reply
		want  []int
	}{
		"a search":         {binder.ModeAppend, found, []int{1, 2}},
		"in another mode":  {binder.ModePositional, found, nil},
		"with text":        {binder.ModeAppend, spoken, nil},
		"with no match":    {binder.ModeAppend, missed, nil},
		"beside a failure": {binder.ModeAppend, bindertest.Reply{Calls: slices.Concat(found.Calls, missed.Calls)}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := searchRig(t)
			r.Script(c.reply, useAll("run_query"), say("done"))
			r.Scripted.Mode = c.mode
			var sent []binder.Request
			r.Model = recording{r.Scripted, &sent}
			r.Tell("go")
			for _, req := range sent[1:] {
				var marked []int
				for i, turn := range req.Turns {
					if turn.Skippable {
						marked = append(marked, i)
					}
				}
				testkit.Equal(t, marked, c.want)
			}
		})
	}
}
