package anchor_test

import (
	"testing"

	"github.com/toolcrib/toolcrib/binder/internal/anchor"
	"github.com/toolcrib/toolcrib/binder/internal/transcript"
	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

func reply(callID string) wire.Message {
	return wire.Message{Role: wire.RoleAssistant, Calls: []wire.Call{{ID: callID}}}
}

func result(callID string) wire.Message {
	return wire.Message{Role: wire.RoleTool, Results: []wire.Result{{CallID: callID, Parts: []catalog.Part{catalog.Text("ok")}}}}
}

func added(name string) wire.Message {
	return wire.Message{Role: wire.RoleChange, Changes: []wire.Change{{Kind: wire.ChangeAdd, ToolID: name, Definition: catalog.Definition{Name: name, Schema: "{}"}}}}
}

var user = transcript.UserText

// request records a request with this history, changes included.
func request(o *anchor.Overlay, history ...wire.Message) {
	o.RecordRequest(history, o.Digests(transcript.WithoutChanges(history)))
}

func TestAChangeKeepsItsPlaceWhileThatIsThere(t *testing.T) {
	var o anchor.Overlay
	request(&o, added("a"), user("go"), reply("1"), result("1"), reply("2"), result("2"), added("b"))
	testkit.Equal(t, o.InsertChanges([]wire.Message{user("summary"), reply("2"), result("2"), reply("3")}),
		[]wire.Message{added("a"), user("summary"), reply("2"), result("2"), added("b"), reply("3")})
	testkit.Equal(t, o.InsertChanges([]wire.Message{user("summary"), reply("3")}), []wire.Message{added("a"), user("summary"), reply("3")})
}

func TestEveryCallGetsOneResultRightAfterItsReply(t *testing.T) {
	var o anchor.Overlay
	history := []wire.Message{result("trimmed"), reply("1"), user("wait"), result("1"), reply("known"), reply("lost")}
	paired := o.PairResults(history, result("known").Results)
	testkit.Equal(t, paired[:6], []wire.Message{reply("1"), result("1"), user("wait"), reply("known"), result("known"), reply("lost")})
	testkit.Contains(t, paired[6].Results[0].Text(), "Outcome unknown")
	testkit.Equal(t, o.PairResults(history, nil), paired, "the next time")
}

func TestAHistoryIsToldFromThatOfTheLastRequest(t *testing.T) {
	var o anchor.Overlay
	request(&o, added("a"), user("go"), reply("1"), result("1"))
	type verdict struct{ Same, Answered, Edited bool }
	for want, history := range map[verdict][]wire.Message{
		{Same: true}:                   {user("go"), reply("1"), result("1")},
		{}:                             {user("go"), reply("1"), result("1"), user("more")},
		{Answered: true}:               {user("go"), reply("1"), result("1"), reply("2")},
		{Answered: true, Edited: true}: {user("other"), reply("1"), result("1"), reply("2")},
	} {
		d := o.Digests(history)
		testkit.Equal(t, verdict{o.IsLastRequest(d), o.HasNewReply(d), o.WasEdited(d)}, want)
	}
}

func TestAReplyToEitherOfTwoRequestsMayRunOnlyWhatBothDeclared(t *testing.T) {
	var o anchor.Overlay
	request(&o, added("a"), user("go"))
	o.RememberLastRequest()
	request(&o, added("a"), user("go"), added("b"))
	told := o.DeclaredForReply(o.Digests([]wire.Message{user("go"), reply("1")}))
	testkit.Equal(t, told.Definitions(), []catalog.Definition{{Name: "a", Schema: "{}"}, {Name: "b"}})
}
