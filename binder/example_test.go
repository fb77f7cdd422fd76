package binder_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"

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
