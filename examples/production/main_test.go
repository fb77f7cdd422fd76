package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
)

func TestEachUserHasTheirOwnToolsAndToken(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`shipping__trackParcel: {"status":"lost","asked_by":"clerk"}` + "\n  orders_refund: No such tool",
		"A manager asks the same:\n  approving orders/orders_refund",
		`"refunded":true}` + "\n  mail__send_email: sent by manager",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the output lacks %q:\n%s", want, &out)
		}
	}
	if strings.Contains(out.String(), "\n0 spans") {
		t.Error("nothing was traced")
	}
}

// starter returns a function that starts one more replica of the same app.
func starter(t *testing.T, orders *Orders) func() *Agent {
	services := standInServices()
	t.Cleanup(services.Close)
	config := Config{
		Model: bindertest.NewModel(standInModel), Orders: orders, Dir: t.TempDir(),
		ShippingURL: services.URL, MailURL: services.URL + "/mcp", Service: User{Token: "token-of-service"},
	}
	return func() *Agent {
		agent, err := NewAgent(t.Context(), config)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = agent.Close() })
		return agent
	}
}

var question = binder.Input{Parts: []catalog.Part{catalog.Text("Where is order 1042?")}}

func TestAnotherReplicaTakesTheApproval(t *testing.T) {
	orders := &Orders{byNumber: map[int]Order{1042: {Shop: "north"}}}
	start, manager := starter(t, orders), User{Shop: "north", Token: "token-of-manager", Manager: true}

	_, pending, err := start().Send(t.Context(), manager, question)
	if err != nil || len(pending) != 1 || orders.byNumber[1042].Refunded {
		t.Fatalf("want one call that waits, got %v, %v and %+v", pending, err, orders.byNumber)
	}
	_, _, err = start().Send(t.Context(), manager, binder.Input{Decisions: []binder.Decision{{CallID: pending[0].CallID, Approve: true}}})
	if err != nil || !orders.byNumber[1042].Refunded {
		t.Errorf("want a refund, got %v and %+v", err, orders.byNumber)
	}
}

func TestAnotherShopsOrderIsOutOfReach(t *testing.T) {
	agent := starter(t, &Orders{byNumber: map[int]Order{1042: {Shop: "north"}}})()
	answer, _, err := agent.Send(t.Context(), User{Shop: "south", Token: "token-of-manager", Manager: true}, question)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff("  orders_find: there is no such order", answer); diff != "" {
		t.Error(diff)
	}
}
