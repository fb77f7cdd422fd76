package loop_test

import (
	"encoding/json"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testagent"
)

func TestAVersion1ConversationLoadsWholeAndResumes(t *testing.T) {
	r := newRig(t)
	server := r.serve(say("done"))
	saved := testagent.Fixture(t, "conversation")
	testkit.Equal(t, json.Unmarshal(saved, &r.Conv), nil)
	testagent.SameJSON(t, testagent.Marshal(t, r.Conv), testagent.Migrated(t, saved))
	testkit.Equal(t, r.Resume(binder.Decision{CallID: "r", Approve: true}), nil)
	testkit.Equal(t, r.Ran, []string{`risky{"n":1}`})
	testkit.Equal(t, server.Exchanges()[0].Prompt.Messages[0].Images, 1)
	testkit.Equal(t, len(testagent.EventsOf[binder.CacheBreakEvent](r.Agent)), 0)
}

func TestAVersion1StateLoadsWholeAndResumes(t *testing.T) {
	a := newApp(t, false, say("done"))
	state := testagent.Fixture(t, "state")
	testkit.Equal(t, json.Unmarshal(state, &a.State), nil)
	testkit.Equal(t, json.Unmarshal(testagent.Fixture(t, "state-input"), &a.Input), nil)
	testagent.SameJSON(t, testagent.Marshal(t, a.State), testagent.Migrated(t, state, "marks.length", "marks.digest", "marks.replied"))
	testkit.Equal(t, a.execute(binder.Decision{CallID: "r", Approve: true}), nil)
	testkit.Equal(t, a.loop(), nil)
	testkit.Equal(t, a.Ran, []string{`risky{"n":1}`})
	testkit.Equal(t, len(testagent.EventsOf[binder.ChangeEvent](a.Agent))+len(testagent.EventsOf[binder.CacheBreakEvent](a.Agent)), 0)
}

func TestAStoreKeepsAState(t *testing.T) {
	onBothAPIs(t, func(t *testing.T, a *app) {
		var db testagent.Store
		a.Store = &db
		a.write("go")
		for step := range 4 {
			if step == 3 {
				a.dropFirst(3)
			}
			testkit.Equal(t, a.request(t.Context()), nil)
			testkit.Equal(t, a.execute(), nil)
			want := testagent.Marshal(t, a.State)
			testkit.Equal(t, a.State.Load(t.Context(), &db), nil)
			testkit.Equal(t, testagent.Marshal(t, a.State), want)
		}
		testkit.Lacks(t, string(db.Kept[len(db.Kept)-1]), "schema\":\"{")
	}, load("a"), load("b"), useAll("a"), useAll("b"))
}
