package wiretest_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// The file has conversations that the first release saved, each with the request
// that it made next. Never regenerate it.
func TestVersion1ConversationsReplayAsTheyDid(t *testing.T) {
	data, err := os.ReadFile("testdata/saved.v1.json")
	if err != nil {
		t.Fatal(err)
	}
	var saved map[string]struct {
		Conversation binder.Conversation
		Next         string
	}
	if err := json.Unmarshal(data, &saved); err != nil {
		t.Fatal(err)
	}
	for _, w := range []target{responses, claude, claude.in(binder.ModeDeferred), {"chat", "gemini-2.5-pro", binder.ModeAppend}} {
		a := newAgent(t, w)
		a.conv = saved[w.String()].Conversation
		a.send(message())
		got, want := split(a.last().Body), split([]byte(saved[w.String()].Next))
		testkit.Equal(t, got.tools, want.tools, w.String()+": tools")
		testkit.Equal(t, got.messages, want.messages, w.String()+": messages")
		testkit.Equal(t, a.breaks, nil, w.String()+": cache breaks")
	}
}
