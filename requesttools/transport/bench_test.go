package transport_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools/transport"
)

// longRequest returns a request in which each of the user's messages leads to a call, and every fourth to a search first.
func longRequest(d dialect, tools, messages int) string {
	all := manyTools(tools)
	for i := range all {
		all[i].description += strings.Repeat(" It has a few more words of advice.", 5)
	}
	var history []string
	for i := 0; len(history) < messages; i++ {
		wanted := all[i*7%len(all)]
		history = append(history, d.says(fmt.Sprintf("Here is question %d. %s", i, wanted.description[:35])))
		if i%4 == 0 {
			history = append(history, d.called(fmt.Sprint("s", i), "request_tools", operation(wanted.name), "unknown tool")...)
		}
		history = append(history, d.called(fmt.Sprint("c", i), wanted.name, `{"id":"7"}`, strings.Repeat(`{"key":"value"}`+"\n", 60))...)
	}
	return d.request(all, history, "")
}

func discard(req *http.Request) (*http.Response, error) {
	_, err := io.Copy(io.Discard, req.Body)
	return &http.Response{Body: http.NoBody}, err
}

func pushThrough(b *testing.B, through *transport.Transport, url, body string) {
	resp, err := through.Middleware(post(b, url, body), discard)
	if err != nil {
		b.Fatal(err)
	}
	_ = resp.Body.Close()
}

// BenchmarkRewrite times the whole of a request's way through the transport, once its tools are indexed.
func BenchmarkRewrite(b *testing.B) {
	for _, name := range []string{"chat/append", "responses/positional", "anthropic/positional", "gemini/append"} {
		for _, size := range [][2]int{{500, 100}, {500, 1000}, {5000, 1000}} {
			b.Run(fmt.Sprintf("%s/tools=%d/messages=%d", name, size[0], size[1]), func(b *testing.B) {
				s := setups[name]
				through, body := transport.New(&transport.Options{Mode: s.mode}), longRequest(s.dialect, size[0], size[1])
				if sent := testkit.Must(outgoing(through, post(b, nowhere+s.path, body))); sent == body {
					b.Fatal("the request passes through")
				}
				b.SetBytes(int64(len(body)))
				b.ReportAllocs()
				for b.Loop() {
					pushThrough(b, through, nowhere+s.path, body)
				}
			})
		}
	}
}

// BenchmarkFirstRequest includes indexing the tools and running every search.
func BenchmarkFirstRequest(b *testing.B) {
	body := longRequest(chat, 500, 100)
	for b.Loop() {
		pushThrough(b, transport.New(nil), nowhere+chat.path, body)
	}
}
