package openaiwire_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/openaiwire"
	"github.com/toolcrib/toolcrib/internal/protocol/chat"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/canned"
)

// A witness is a toolset that keeps the history that it was last shown.
type witness struct{ history []binder.Message }

func (w *witness) Offer(_ context.Context, step binder.Step) (binder.Offer, error) {
	w.history = step.History
	return binder.Offer{}, nil
}

// randomMessages returns a message and a reply, with a result for each of its calls. Any field may be set.
func randomMessages(random *rand.Rand) []openai.ChatCompletionMessage {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	text := func() string {
		return pick("", "", " ", "null", "Hello.", `{"a":"<\\>"}`, "\x00\n\u2028", "naïve 😀", "\uFFFD", "cut \xf0\x9f")
	}
	message := func(role, callID string) openai.ChatCompletionMessage {
		m := openai.ChatCompletionMessage{Role: role, ToolCallID: callID, Name: text(), Refusal: text(), ReasoningContent: text()}
		switch random.IntN(8) {
		case 0:
			m.MultiContent = []openai.ChatMessagePart{
				{Type: openai.ChatMessagePartTypeText, Text: text()},
				{Type: openai.ChatMessagePartTypeImageURL, ImageURL: &openai.ChatMessageImageURL{URL: "data:image/png;base64,AAAA"}},
			}[:random.IntN(3)]
		case 1:
			m.FunctionCall = &openai.FunctionCall{Name: text(), Arguments: text()}
		default:
			m.Content = text()
		}
		return m
	}
	messages := []openai.ChatCompletionMessage{message(pick("user", "system", "developer", "function", ""), text()), message("assistant", "")}
	for i := range random.IntN(3) {
		call := openai.ToolCall{ID: fmt.Sprint(i, text()), Function: openai.FunctionCall{Name: text(), Arguments: text()}}
		messages[1].ToolCalls = append(messages[1].ToolCalls, call)
		messages = append(messages, message("tool", call.ID))
	}
	return messages
}

func TestAnOwnLoopsMessagesAreReadAsTheCodecReadsTheirJSON(t *testing.T) {
	random, seen := rand.New(rand.NewPCG(1, 2)), new(witness)
	loop := binder.Loop{Model: openaiwire.Chat(cannedConfig(canned.New()), "local", nil), Tools: seen}
	for i := 0; i < 1000 && !t.Failed(); i++ {
		messages := randomMessages(random)
		var want []binder.Message
		for _, m := range messages {
			want = append(want, chat.ReadMessage(gjson.ParseBytes(testkit.Must(m.MarshalJSON()))))
		}
		testkit.Must(openaiwire.PrepareChat(t.Context(), loop, new(binder.State), openai.ChatCompletionRequest{Messages: messages}))
		testkit.Equal(t, seen.history, want, fmt.Sprint("history ", i))
	}
}
