package binder_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"

	"github.com/natefinch/atomic"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
)

func bank() *catalog.Catalog {
	signIn := func(ctx context.Context, _ struct{}) (string, error) {
		return "Signed in.", binder.Bind(ctx, "bank/transfer")
	}
	transfer := func(_ context.Context, in struct{ Amount int }) (string, error) {
		fmt.Println("sent", in.Amount)
		return "Sent.", nil
	}
	cat, err := catalog.NewBuilder().
		Add("bank", catalog.Func("sign_in", "Sign in.", signIn)).
		Add("bank", catalog.Func("transfer", "Send money.", transfer)).
		Build()
	if err != nil {
		log.Fatal(err)
	}
	return cat
}

// A handler gives the model a tool, which it calls in the same run.
func ExampleLoop_Run() {
	model := bindertest.NewModel(bindertest.Replies(
		bindertest.Use("sign_in", `{}`),
		bindertest.Use("transfer", `{"Amount": 20}`),
		bindertest.Say("It is on its way."),
	))
	loop := binder.Loop{Model: model, Tools: binder.Tools{Catalog: bank(), Policy: binder.Policy{Pinned: []string{"bank/sign_in"}}}}

	var conv binder.Conversation
	reply, err := loop.Run(context.Background(), &conv, "Send 20.")
	fmt.Println(reply.Text, err)
	// Output:
	// sent 20
	// It is on its way. <nil>
}

// Middleware asks for approval, and the run pauses until another process decides.
func ExampleLoop_Send() {
	ctx := context.Background()
	loop := binder.Loop{
		Model:   bindertest.NewModel(bindertest.Replies(bindertest.Use("transfer", `{"Amount": 900}`), bindertest.Say("Done."))),
		Tools:   binder.Tools{Catalog: bank(), All: true},
		Approve: binder.Pause,
	}
	guard := func(ctx context.Context, call binder.Invocation, next func(context.Context) (catalog.Result, error)) (catalog.Result, error) {
		if call.Tool.Source() == "bank" && !call.Approved {
			return catalog.Result{}, binder.ErrNeedsApproval
		}
		return next(ctx)
	}
	loop.Middleware = []binder.Middleware{guard}

	var conv binder.Conversation
	if _, err := loop.Run(ctx, &conv, "Send 900."); !errors.Is(err, binder.ErrPaused) {
		log.Fatal(err)
	}
	saved, err := json.Marshal(conv)
	if err != nil {
		log.Fatal(err)
	}

	var resumed binder.Conversation
	if err := json.Unmarshal(saved, &resumed); err != nil {
		log.Fatal(err)
	}
	call := resumed.Pending()[0]
	fmt.Println("approving", call.ToolID, call.Arguments)
	reply, err := loop.Send(ctx, &resumed, binder.Input{Decisions: []binder.Decision{{CallID: call.CallID, Approve: true}}})
	fmt.Println(reply.Text, err)
	// Output:
	// approving bank/transfer {"Amount": 900}
	// sent 900
	// Done. <nil>
}

func ExampleConversation_Compact() {
	loop := binder.Loop{Model: bindertest.NewModel(bindertest.Replies(bindertest.Say("Hello, Ada."), bindertest.Say("Noted.")))}
	var conv binder.Conversation
	for _, text := range []string{"I am Ada.", "I like tea."} {
		if _, err := loop.Run(context.Background(), &conv, text); err != nil {
			log.Fatal(err)
		}
	}
	conv.Compact(binder.Compaction{Keep: 2, Summary: "The user is Ada.", MaxTools: 10})
	for _, m := range conv.Messages() {
		fmt.Printf("%s: %q\n", m.Role, m.Text())
	}
	// Output:
	// user: "Summary of the conversation so far:\nThe user is Ada."
	// user: "I like tea."
	// assistant: "Noted."
}

// A checkpoint hook that saves the whole conversation each time.
func ExampleSnapshot() {
	path := "chat.json"
	var loop binder.Loop
	loop.Checkpoint = func(_ context.Context, s binder.Snapshot) error {
		return atomic.WriteFile(path, bytes.NewReader(s.JSON))
	}
}

// A second loop, with no tools, writes the summaries.
func ExampleLoop_summarize() {
	model := bindertest.NewModel(bindertest.Replies(
		bindertest.Say("Hello, Ada."),
		bindertest.Reply{Fault: bindertest.FaultContextFull},
		bindertest.Say("The user is Ada."),
		bindertest.Say("You are Ada."),
	))
	loop := binder.Loop{Model: model}
	loop.Summarize = func(ctx context.Context, messages []binder.Message) (string, error) {
		transcript := ""
		for _, m := range messages {
			transcript += fmt.Sprintf("%s: %q\n", m.Role, m.Text())
			for _, result := range m.Results {
				transcript += fmt.Sprintf("result: %q\n", result.Text())
			}
		}
		writer := binder.Loop{Model: model, System: "Summarise this transcript in a few sentences."}
		reply, err := writer.Run(ctx, new(binder.Conversation), transcript)
		return reply.Text, err
	}
	loop.OnEvent = func(_ context.Context, event binder.Event) {
		if e, ok := event.(binder.RecoveryEvent); ok {
			fmt.Println("messages set aside:", e.Messages)
		}
	}

	var conv binder.Conversation
	for _, text := range []string{"I am Ada.", "Who am I?"} {
		reply, err := loop.Run(context.Background(), &conv, text)
		fmt.Println(reply.Text, err)
	}
	// Output:
	// Hello, Ada. <nil>
	// messages set aside: 2
	// You are Ada. <nil>
}

// A condition can be tested without a loop.
func ExampleStep_WithRan() {
	ctx := context.Background()
	signedIn := func(_ context.Context, step binder.Step) (bool, error) { return step.Ran("bank/sign_in"), nil }

	before, _ := signedIn(ctx, binder.Step{})
	after, _ := signedIn(ctx, binder.Step{}.WithRan("bank/sign_in"))
	fmt.Println(before, after)
	// Output: false true
}

// A server runs a client's call with no model and no conversation.
func ExampleLoop_Call() {
	loop := binder.Loop{Tools: binder.Tools{Catalog: bank()}}
	result, err := loop.Call(context.Background(), binder.Call{Name: "transfer", Arguments: `{"Amount": 5}`}, nil)
	fmt.Println(result.Outcome, result.Result.Parts[0].Text, err)
	// Output:
	// sent 5
	// succeeded Sent. <nil>
}
