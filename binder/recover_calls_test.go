package binder_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// mailRig has a model that mails the first of n customers whom its request does not mention, in a
// context of this many bytes. arguments has a verb for the address. sent counts the mails to each.
func mailRig(t *testing.T, n, contextBytes int, arguments string) (_ *rig, sent map[string]int) {
	r, sent := newRig(t), map[string]int{}
	r.MaxSteps = 2 * n
	r.Stock(catalog.Tool{Name: "mail", Handler: func(_ context.Context, arguments json.RawMessage) (catalog.Result, error) {
		sent[regexp.MustCompile(`c\d+@`).FindString(string(arguments))]++
		return catalog.TextResult("sent"), nil
	}})
	r.Pin("mail")
	r.play(func(p bindertest.Prompt) bindertest.Reply {
		seen := fmt.Sprint(p.Messages)
		for i := range n {
			if to := fmt.Sprintf("c%03d@", i); !strings.Contains(seen, to) {
				return use("mail", fmt.Sprintf(arguments, to))
			}
		}
		return say("Done.")
	})
	r.refuse(func(req *binder.Request) error {
		size := len(textIn(req))
		for _, turn := range req.Turns {
			for _, call := range turn.Calls {
				size += len(call.Arguments)
			}
		}
		if size > contextBytes {
			return binder.ErrContextFull
		}
		return nil
	})
	return r, sent
}

func TestAFullContextMakesNoCallRunTwice(t *testing.T) {
	long := strings.Repeat("word ", 400)
	for name, arguments := range map[string]string{
		"first":            `{"to":"%s","text":"` + long + `"}`,
		"last":             `{"text":"` + long + `","to":"%s"}`,
		"nested":           `{"mail":{"text":"` + long + `","to":["boss@","%s"]}}`,
		"inside a text":    `{"text":"` + long + `Dear %s, ` + long + `"}`,
		"in a JSON string": `{"mail":"{\"text\":\"` + long + `\",\"to\":\"%s\",\"more\":\"` + long + `\"}"}`,
	} {
		for _, summarize := range []bool{false, true} {
			r, sent := mailRig(t, 12, 14_000, arguments)
			if summarize {
				r.Summarize = func(context.Context, []binder.Message) (string, error) { return "Some mails went out.", nil }
			}
			r.Tell("Mail each customer once.")
			testkit.Equal(t, slices.Collect(maps.Values(sent)), slices.Repeat([]int{1}, 12), name)
			testkit.Contains(t, r.LastPrompt().Messages[0].Text, "already made these calls", "c000@", `gave "sent"`)
		}
	}
}

func TestARunStopsIfItsCallsCannotEvenBeListed(t *testing.T) {
	r, sent := mailRig(t, 100, 1000, `{"to":"%s"}`)
	for _, text := range []string{"Mail each customer once.", "Go on.", "Go on."} {
		testkit.Equal(t, r.Try(text), binder.ErrContextFull)
		r.Restart()
	}
	testkit.Equal(t, slices.Max(slices.Collect(maps.Values(sent))), 1)

	r.Conv.Compact(binder.Compaction{Summary: "The mailing was stopped."})
	r.Script(say("ok"))
	r.Tell("Never mind.")
}

func TestTheCallsOfFinishedTasksGiveWayInALongChat(t *testing.T) {
	r := newRig(t)
	r.Pin("a")
	var replies []bindertest.Reply
	for i := range 80 {
		replies = append(replies, use("a", fmt.Sprintf(`{"order":%d}`, i)), say("ok"))
	}
	r.Script(replies...)
	r.refuse(window(800))
	for range 80 {
		r.Tell("Take the next order, please.")
		r.Restart()
	}
	testkit.Contains(t, r.LastPrompt().Messages, "calls of earlier tasks are no longer listed", `{"order":70}`)
}
