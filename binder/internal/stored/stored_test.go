package stored_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/toolcrib/toolcrib/binder/internal/execute"
	"github.com/toolcrib/toolcrib/binder/internal/stored"
	"github.com/toolcrib/toolcrib/binder/internal/transcript"
	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

var errTaken = errors.New("that revision is taken")

// A memory keeps records, and refuses one that does not follow the last.
type memory struct{ records []stored.Record }

func (m *memory) Append(_ context.Context, record stored.Record) error {
	if record.Revision != int64(len(m.records))+1 {
		return errTaken
	}
	m.records = append(m.records, record)
	return nil
}

func (m *memory) Records(context.Context) (all [][]byte, _ error) {
	for _, record := range m.records {
		all = append(all, record.JSON)
	}
	return all, nil
}

func (m *memory) load(t *testing.T) *stored.Conversation {
	conv := new(stored.Conversation)
	testkit.Check(t, conv.Load(t.Context(), m))
	return conv
}

func (m *memory) savers() map[string]stored.Saver {
	return map[string]stored.Saver{
		"store": stored.ToStore(m),
		"snapshots": stored.ToSnapshots(func(ctx context.Context, revision int64, data []byte) error {
			return m.Append(ctx, stored.Record{Revision: revision, Whole: true, JSON: data})
		}),
	}
}

func say(t *testing.T, j *stored.Journal, text string) error {
	conv := j.Document.(*stored.Conversation)
	conv.Messages = append(conv.Messages, transcript.UserText(text))
	j.Changed()
	return j.SaveChanges(t.Context())
}

func TestEitherSaverKeepsEachChangeOnce(t *testing.T) {
	for name, secondIsWhole := range map[string]bool{"store": false, "snapshots": true} {
		var db memory
		conv := new(stored.Conversation)
		j := &stored.Journal{Document: conv, Saver: db.savers()[name]}
		testkit.Check(t, errors.Join(say(t, j, "one"), say(t, j, "two"), j.Finish(t.Context(), nil)))
		testkit.Equal(t, len(db.records), 2, name)
		testkit.Equal(t, db.records[1].Whole, secondIsWhole, name)
		testkit.Equal(t, testkit.Must(db.load(t).Encode()), testkit.Must(conv.Encode()), name)
	}
}

func TestAFailedSaveTakesNoRevisionAndIsNoPause(t *testing.T) {
	db := memory{records: make([]stored.Record, 1)}
	conv := new(stored.Conversation)
	j := &stored.Journal{Document: conv, Saver: stored.ToStore(&db)}
	j.Changed()
	err := j.Finish(t.Context(), execute.ErrPaused)
	testkit.Equal(t, []bool{errors.Is(err, errTaken), errors.Is(err, execute.ErrPaused)}, []bool{true, false})
	testkit.Equal(t, conv.Revision, 0)
}

func TestAResultIsSavedAfterAnotherReplicaHasTakenOver(t *testing.T) {
	for name, want := range map[string]string{"store": "whose outcome was unknown, has succeeded", "snapshots": "mine"} {
		var db memory
		saver := db.savers()[name]
		mine := &stored.Journal{Document: new(stored.Conversation), Saver: saver}
		testkit.Check(t, say(t, mine, "go"))

		theirConv := db.load(t)
		theirConv.GivenUp = []string{"key"}
		theirs := &stored.Journal{Document: theirConv, Saver: saver}
		theirs.GaveUp()
		testkit.Equal(t, theirs.InTakeover(), name == "snapshots", name)
		testkit.Check(t, say(t, theirs, "theirs"))

		mine.Executed(execute.Ending{Call: execute.Call{Key: "key"}, Outcome: execute.Succeeded})
		testkit.Equal(t, say(t, mine, "mine"), errTaken, name)
		testkit.Equal(t, db.load(t).Revision, 3, name)
		testkit.Contains(t, string(testkit.Must(db.load(t).Encode())), want)
	}
}

func TestAStateKeepsTheKindOfARefusalAndNotItsWords(t *testing.T) {
	state := stored.State{Refusal: &wire.ModelError{Fault: wire.FaultRejected, Cause: wire.CauseImageCount, Err: errors.New("sk-123")}}
	data := testkit.Must(state.Encode())
	testkit.Lacks(t, string(data), "sk-123")
	testkit.Check(t, state.Decode(data))
	failed, _ := errors.AsType[*wire.ModelError](state.Refusal)
	testkit.Equal(t, failed.Cause, wire.CauseImageCount)
}

func TestVersion2LosesItsCacheOnlyIfItSkippedMessages(t *testing.T) {
	for skipped, edited := range []bool{false, true} {
		var conv stored.Conversation
		message := `{"role":"user","parts":[{"text":"hi"}]}`
		data := fmt.Appendf(nil, `{"format":"toolcrib.conversation","version":2,"omitted":{"messages":%d},"messages":[%s,%[2]s]}`, skipped, message)
		testkit.Check(t, conv.Decode(data))
		testkit.Equal(t, conv.Answered.Edited, edited)
	}
}
