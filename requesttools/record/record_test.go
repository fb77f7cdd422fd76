package record_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools"
	"github.com/toolcrib/toolcrib/requesttools/record"
	"github.com/toolcrib/toolcrib/requesttools/transport"
	"github.com/toolcrib/toolcrib/selector/tune"
)

// recorded returns the lines that use writes to a new file, each as its query and tools.
func recorded(t *testing.T, use func(*record.Recorder)) (lines []string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "cases.jsonl")
	recorder, err := record.Open(path)
	testkit.Check(t, err)
	use(recorder)
	testkit.Check(t, recorder.Close())
	if info, err := os.Stat(path); err == nil && info.Size() == 0 {
		return nil
	}
	cases, err := tune.ReadCases(path)
	testkit.Check(t, err)
	for _, c := range cases {
		lines = append(lines, c.Query+": "+strings.Join(c.Tools, " "))
	}
	return lines
}

func shop(t *testing.T) *catalog.Catalog {
	t.Helper()
	works := func(context.Context, struct{}) (string, error) { return "done", nil }
	fails := func(context.Context, struct{}) (string, error) { return "", catalog.Errorf("no") }
	cat, err := catalog.NewBuilder().AddAll("shop",
		catalog.Func("refund_order", "Refund an order.", works),
		catalog.Func("book_room", "Book a room.", fails),
	).Add("post", catalog.Func("send_mail", "Send a mail.", works)).Build()
	testkit.Check(t, err)
	return cat
}

func search(operation string) bindertest.Reply {
	return bindertest.Use("request_tools", plain.JSON(map[string]string{"operation": operation}))
}

func TestTheLoopRecordsEachSearchWithTheToolsThatItLedTo(t *testing.T) {
	const both = "refund an order; send a mail"
	for _, mode := range []binder.Mode{binder.ModePositional, binder.ModeAppend, binder.ModeDispatch} {
		call := func(names ...string) (reply bindertest.Reply) {
			for _, name := range names {
				use := bindertest.Use(name, "{}")
				if mode == binder.ModeDispatch {
					use = bindertest.Use("call_tool", fmt.Sprintf(`{"name": %q, "arguments": {}}`, name))
				}
				reply.Calls = append(reply.Calls, use.Calls...)
			}
			return reply
		}
		type replies = []bindertest.Reply
		for name, c := range map[string]struct {
			replies replies
			want    []string
		}{
			"two searches": {
				replies{search("refund it"), search("mail her"), call("refund_order"), call("send_mail")},
				[]string{"refund it: shop/refund_order", "mail her: post/send_mail"},
			},
			"two tools at once":    {replies{search(both), call("refund_order", "send_mail")}, []string{both + ": shop/refund_order post/send_mail"}},
			"only the first reply": {replies{search(both), call("refund_order"), call("send_mail")}, []string{both + ": shop/refund_order"}},
			"a failed call":        {replies{search("book a room"), call("book_room")}, nil},
			"a search by name":     {replies{search("send_mail"), call("send_mail")}, nil},
			"a later turn":         {replies{search("mail her"), bindertest.Say("No."), call("send_mail")}, nil},
		} {
			got := recorded(t, func(recorder *record.Recorder) {
				model := bindertest.NewModel(bindertest.Replies(append(c.replies, bindertest.Say("Done."), bindertest.Say("Done."))...))
				model.Mode = mode
				loop, conv := binder.Loop{Model: model, Tools: requesttools.New(shop(t), nil), OnEvent: recorder.OnEvent}, new(binder.Conversation)
				for range 2 {
					_, err := loop.Run(t.Context(), conv, "Go on.")
					testkit.Check(t, err)
				}
			})
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("%s in %s mode (-want +got):\n%s", name, mode, diff)
			}
		}
	}
}

type accepting struct{}

func (accepting) RoundTrip(req *http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader("{}"))}, req.Body.Close()
}

func TestTheTransportKeepsConcurrentConversationsApart(t *testing.T) {
	const function = `{"type": "function", "function": {"name": %q, "description": %q, "parameters": {"type": "object"}}}`
	const step = `{"role": "assistant", "tool_calls": [{"id": %[1]q, "type": "function", "function": {"name": %[2]q, "arguments": %[3]q}}]},
		{"role": "tool", "tool_call_id": %[1]q, "content": "ok"}`
	tools := []string{fmt.Sprintf(function, "refund_order", "Refund an order."), fmt.Sprintf(function, "cancel_order", "Cancel an order.")}
	for i := range 100 {
		tools = append(tools, fmt.Sprintf(function, fmt.Sprint("filler", i), strings.Repeat("Tune a piano. ", 20)))
	}
	var want []string
	got := recorded(t, func(recorder *record.Recorder) {
		client := transport.New(&transport.Options{Base: accepting{}, OnEvent: recorder.OnEvent}).Client()
		var callers sync.WaitGroup
		for i := range 20 {
			// Each search binds both tools, and every conversation has the same call IDs.
			operation, called := fmt.Sprint("refund or cancel order ", i), []string{"refund_order", "cancel_order"}[i%2]
			want = append(want, operation+": "+called)
			body := fmt.Sprintf(`{"model": "gpt-5.6", "tools": [%s], "messages": [{"role": "user", "content": "Hello."}, %s, %s]}`, strings.Join(tools, ","),
				fmt.Sprintf(step, "a", "request_tools", `{"operation": "`+operation+`"}`), fmt.Sprintf(step, "b", called, "{}"))
			callers.Go(func() {
				for range 2 { // A retry adds nothing.
					req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://127.0.0.1/v1/chat/completions", strings.NewReader(body))
					if err != nil {
						t.Error(err)
					} else if resp, err := client.Do(req); err != nil || resp.Body.Close() != nil {
						t.Errorf("the request failed: %v", err)
					}
				}
			})
		}
		callers.Wait()
	})
	if diff := cmp.Diff(want, got, cmpopts.SortSlices(strings.Compare)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAnExistingFileIsAddedToAndMadePrivate(t *testing.T) {
	const old, last = `{"query":"old","tools":["a"]}` + "\n", `{"query":"last","tools":[]}`
	path := filepath.Join(t.TempDir(), "cases.jsonl")
	testkit.Check(t, os.WriteFile(path, []byte(old+last), 0o600))
	testkit.Check(t, os.Chmod(path, 0o644))
	recorder, err := record.Open(path)
	testkit.Check(t, err)
	for _, operation := range []string{"old", "two\nlines"} {
		recorder.OnEvent(t.Context(), requesttools.UseEvent{Operation: operation, ToolIDs: []string{"a"}})
	}
	testkit.Check(t, recorder.Close())
	recorder.OnEvent(t.Context(), requesttools.UseEvent{Operation: "late", ToolIDs: []string{"a"}})

	got, err := os.ReadFile(path)
	testkit.Check(t, err)
	if diff := cmp.Diff(old+last+"\n"+`{"query":"two\nlines","tools":["a"]}`+"\n", string(got)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, error %v", info, err)
	}
}

func TestAFileThatIsNotLinesOfCasesIsLeftAlone(t *testing.T) {
	for name, text := range map[string]string{
		"tools.json": `{"tools": [{"name": "a"}]}`, "array.json": `[{"query": "x", "tools": []}]`, "table.txt": "query,tools\nx,a\n", "empty.csv": "",
	} {
		path := filepath.Join(t.TempDir(), name)
		testkit.Check(t, os.WriteFile(path, []byte(text), 0o600))
		_, err := record.Open(path)
		if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), name) || string(after) != text {
			t.Errorf("%s gave error %v, and now holds %q", name, err, after)
		}
	}
}

func TestALineThatWasCutShortIsDropped(t *testing.T) {
	const whole, next = `{"query":"old","tools":["a"]}` + "\n", `{"query":"größer","tools":["a"]}` + "\n"
	for cut := range len(next) - 1 {
		for _, zeros := range []string{"", "\x00\x00"} {
			path := filepath.Join(t.TempDir(), "cases.jsonl")
			testkit.Check(t, os.WriteFile(path, []byte(whole+next[:cut]+zeros), 0o600))
			testkit.Must(record.Open(path)).OnEvent(t.Context(), requesttools.UseEvent{Operation: "größer", ToolIDs: []string{"a"}})
			testkit.Equal(t, string(testkit.Must(os.ReadFile(path))), whole+next, next[:cut])
		}
	}
}

func TestALineThatWasCutShortBeforeOthersIsDropped(t *testing.T) {
	const first, spread = `{"query":"old","tools":["a"]}` + "\n", `{"query":"mine",` + "\n" + ` "tools":["a"]}` + "\n"
	path := filepath.Join(t.TempDir(), "cases.jsonl")
	testkit.Check(t, os.WriteFile(path, []byte(first+`{"query":"to`+"\n"+spread), 0o600))
	testkit.Must(record.Open(path))
	testkit.Equal(t, string(testkit.Must(os.ReadFile(path))), first+spread)
}

func TestALastLineWithATypingMistakeIsReportedAndKept(t *testing.T) {
	const mistyped = `{"query":"mine","tools":["a"],}`
	path := filepath.Join(t.TempDir(), "cases.jsonl")
	testkit.Check(t, os.WriteFile(path, []byte(mistyped), 0o600))
	_, err := record.Open(path)
	testkit.Contains(t, err, "not all cases")
	testkit.Equal(t, string(testkit.Must(os.ReadFile(path))), mistyped)
}

func TestRecordingGoesOnAfterAnEditorHasReplacedTheFile(t *testing.T) {
	const edited = `{"query": "mine", "tools": []}`
	path := filepath.Join(t.TempDir(), "cases.jsonl")
	recorder := testkit.Must(record.Open(path))
	testkit.Check(t, os.WriteFile(path+"~", []byte(edited), 0o600))
	testkit.Check(t, os.Rename(path+"~", path))
	recorder.OnEvent(t.Context(), requesttools.UseEvent{Operation: "new", ToolIDs: []string{"a"}})
	testkit.Equal(t, string(testkit.Must(os.ReadFile(path))), edited+"\n"+`{"query":"new","tools":["a"]}`+"\n")
}
