package record_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools"
	"github.com/toolcrib/toolcrib/requesttools/record"
)

func TestEachConversationIsOneLineThatGrowsWithIt(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		const mine = `{"query": "mine", "tools": []}` + "\n"
		path := filepath.Join(t.TempDir(), "tasks.jsonl")
		testkit.Check(t, os.WriteFile(path, []byte(mine), 0o600))
		recorder := testkit.Must(record.OpenTasks(path))
		talk := func(conv *binder.Conversation, text string, replies ...bindertest.Reply) {
			loop := binder.Loop{Model: bindertest.NewModel(bindertest.Replies(replies...)), Tools: requesttools.New(shop(t), nil), OnEvent: recorder.OnEvent}
			testkit.Must(loop.Run(t.Context(), conv, text))
		}
		saved := func() string { return string(testkit.Must(os.ReadFile(path))) }

		var first, second binder.Conversation
		talk(&first, "Refund it.", search("refund"), bindertest.Use("refund_order", "{}"), bindertest.Say("Shall I tell her?"))
		time.Sleep(time.Minute)
		testkit.Equal(t, saved(), mine+`{"turns":[{"user":"Refund it.","calls":[{"tool":"shop/refund_order"}]}]}`+"\n")

		talk(&second, "Hello.", bindertest.Say("Hello."))
		talk(&first, "Yes.", search("send a mail"), bindertest.Use("send_mail", "{}"), bindertest.Use("send_mail", "{}"), bindertest.Say("Sent."))
		talk(&second, "Mail her.", search("send a mail"), bindertest.Use("send_mail", "{}"), bindertest.Say("Sent."))
		testkit.Check(t, recorder.Close())
		testkit.Equal(t, saved(), mine+
			`{"turns":[{"user":"Refund it.","calls":[{"tool":"shop/refund_order"}],"reply":"Shall I tell her?"},`+
			`{"user":"Yes.","calls":[{"tool":"post/send_mail"},{"tool":"post/send_mail"}]}]}`+"\n"+
			`{"turns":[{"user":"Hello.","calls":[],"reply":"Hello."},{"user":"Mail her.","calls":[{"tool":"post/send_mail"}]}]}`+"\n")
	})
}
