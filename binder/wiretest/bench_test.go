package wiretest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit/canned"
)

// streams has, for each API, the events before a text delta, the delta, and those after.
var streams = map[string][3]string{
	"responses": {"", canned.Stream(`{"type":"response.output_text.delta","delta":"some words "}`), canned.Stream(`{"type":"response.completed","response":{"output":[]}}`)},
	"chat":      {"", canned.Stream(`{"choices":[{"delta":{"content":"some words "}}]}`), canned.Stream(`{"choices":[{"finish_reason":"stop"}]}`)},
	"anthropic": {
		canned.Stream(`{"type":"message_start","message":{"content":[]}}`, `{"type":"content_block_start","index":0,"content_block":{"type":"text"}}`),
		canned.Stream(`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"some words "}}`),
		canned.Stream(`{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`, `{"type":"message_stop"}`),
	},
}

// BenchmarkGenerate shows that time grows with the history and the reply, and no faster.
func BenchmarkGenerate(b *testing.B) {
	for _, w := range apis {
		for _, size := range []struct{ turns, deltas int }{{1, 1}, {100, 1}, {1000, 1}, {1, 4000}, {1, 40_000}} {
			b.Run(fmt.Sprintf("%s/turns=%d/deltas=%d", w.api, size.turns, size.deltas), func(b *testing.B) {
				s := streams[w.api]
				client := canned.New(s[0] + strings.Repeat(s[1], size.deltas) + s[2])
				model := w.connect(canned.URL, client, 0)
				req := &binder.Request{OnText: func(string) {}}
				for i := range size.turns {
					role := []binder.Role{binder.RoleUser, binder.RoleAssistant}[i%2]
					req.Turns = append(req.Turns, binder.Turn{Message: binder.Message{Role: role, Parts: []catalog.Part{catalog.Text(strings.Repeat("word ", 200))}}})
				}
				for b.Loop() {
					client.Requests = nil
					if _, err := model.Generate(b.Context(), req); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
