package transport_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"strings"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/requesttools/transport"
	"github.com/toolcrib/toolcrib/selector/localrank"
)

func Example() {
	provider := bindertest.NewServer(func(p bindertest.Prompt) bindertest.Reply {
		fmt.Println("the model sees", p.ToolNames())
		return bindertest.Say("OK.")
	}, nil)
	defer provider.Close()

	// Give this client to any SDK. Here the request, which has 200 tools, is written by hand.
	client := transport.New(nil).Client()

	body := chat.request(manyTools(200), []string{chat.says("Refund an order: number 7.")}, "")
	req, err := http.NewRequestWithContext(context.Background(), http.MethodPost, provider.URL+"/chat/completions", strings.NewReader(body))
	if err != nil {
		log.Print(err)
		return
	}
	if resp, err := client.Do(req); err == nil {
		defer resp.Body.Close()
	}
	// Output: the model sees [request_tools mcp__shop__refund_order]
}

func ExampleOptions() {
	discovery := transport.New(&transport.Options{
		Pinned:  []string{"ask_user", "files/*"},
		Ranker:  localrank.New(nil),
		OnEvent: binder.LogEvents(slog.Default(), nil),
	})
	_ = discovery.Client()
}
