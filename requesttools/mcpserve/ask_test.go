package mcpserve_test

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools/mcpserve"
)

const (
	refundOne = `{"name":"refund","arguments":{"order":"1"}}`
	stale     = "error: Not run: the approval has expired, has been used"
)

func TestTheUserIsAskedEachTime(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		s, questions := newShop(), make(chan string, 2)
		server := serve(s, binder.Policy{}, nil)
		client := w.connect(t, server, answering("accept", func(question string) { questions <- question }))
		testkit.Equal(t, call(t, client, "call_tool", refundOne), "refunded", "through call_tool")
		testkit.Equal(t, <-questions, "Run shop/refund with these arguments?\n{\"order\":\"1\"}", "question")
		testkit.Equal(t, call(t, client, "refund", `{"order": "\u0061ll\n\u202e"}`), "refunded", "by name")
		testkit.Equal(t, <-questions, "Run shop/refund with these arguments?\n{\"order\":\"all\\n\\u202e\"}", "question")

		for _, action := range []string{"decline", "cancel"} {
			testkit.Equal(t, call(t, w.connect(t, server, answering(action, nil)), "call_tool", refundOne),
				"error: Not run: approval was refused.", action)
		}
		call(t, w.connect(t, server, answering("", nil)), "call_tool", refundOne)
		testkit.Contains(t, call(t, w.connect(t, server, nil), "call_tool", refundOne), `error: Not run: "shop/refund" needs approval`, "Options.Approve")
		testkit.Equal(t, s.refunds.Load(), 2, "refunds")
	})
}

func TestAClientWithoutCredentialsCannotApproveItsOwnCall(t *testing.T) {
	s := newShop()
	server := serve(s, binder.Policy{}, nil)
	for _, revision := range []string{newRevision, oldRevision} {
		client := func(opts *mcpserve.HTTPOptions) *mcp.ClientSession {
			return way{revision: revision}.dial(t, bearer("hunter2").at(listen(t, server.Handler(opts))), answering("accept", nil))
		}
		testkit.Equal(t, call(t, client(nil), "echo", "{}"), "{}")
		testkit.Contains(t, call(t, client(nil), "call_tool", refundOne), "Not run", "HTTPOptions.Token")
		testkit.Equal(t, call(t, client(&mcpserve.HTTPOptions{Token: "hunter2"}), "call_tool", refundOne), "refunded")
	}
	testkit.Equal(t, s.refunds.Load(), 2, "refunds")
}

func TestTheQuestionHidesNoCharacter(t *testing.T) {
	const arguments = `{"order":"é 東京 😀\u200b\udb40\udc41\ufe01\u3164\u0085"}`
	questions := make(chan string, 1)
	client := way{revision: newRevision}.connect(t, serve(newShop(), binder.Policy{}, nil), answering("decline", func(question string) { questions <- question }))
	call(t, client, "refund", arguments)
	testkit.Equal(t, <-questions, "Run shop/refund with these arguments?\n"+arguments, "question")
}

func TestACallThatIsCancelledBeforeItsApprovalSaysSo(t *testing.T) {
	cancelled := func(context.Context, binder.Invocation) (bool, error) { return false, context.Canceled }
	client := way{revision: oldRevision}.connect(t, serve(newShop(), binder.Policy{}, &mcpserve.Options{Approve: cancelled}), nil)
	testkit.Contains(t, call(t, client, "call_tool", refundOne), "Not run: the request was cancelled")
}

func TestMiddlewareCanAskForApproval(t *testing.T) {
	guard := func(ctx context.Context, call binder.Invocation, next func(context.Context) (catalog.Result, error)) (catalog.Result, error) {
		if !call.Approved {
			return catalog.Result{}, binder.ErrNeedsApproval
		}
		return next(ctx)
	}
	eachWay(t, func(t *testing.T, w way) {
		server := serve(newShop(), binder.Policy{}, &mcpserve.Options{Middleware: []binder.Middleware{guard}})
		testkit.Equal(t, call(t, w.connect(t, server, answering("accept", nil)), "echo", "{}"), "{}", "accepted")
		testkit.Contains(t, call(t, w.connect(t, server, answering("decline", nil)), "echo", "{}"), "refused")
	})
}

func TestAToolThatChangesWhileTheUserThinksDoesNotRun(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		for action, change := range map[string]func(*catalog.Tool){
			"accept":  func(tool *catalog.Tool) { tool.Schema = json.RawMessage(`{"type":"object"}`) },
			"decline": func(tool *catalog.Tool) { tool.NeedsApproval = false },
		} {
			s := newShop()
			client := w.connect(t, serve(s, binder.Policy{}, nil), answering(action, func(string) {
				refund := s.refund()
				change(&refund)
				s.stock(refund)
			}))
			testkit.Contains(t, call(t, client, "call_tool", refundOne), "error: Not run")
			testkit.Equal(t, s.refunds.Load(), 0, "refunds")
		}
	})
}

// byHand are the options of a client that can be asked, and leaves the second round to the test.
func byHand() *mcp.ClientOptions {
	opts := answering("decline", nil)
	opts.MultiRoundTrip = &mcp.MultiRoundTripOptions{Disabled: true}
	return opts
}

func ticketFor(tb testing.TB, client *mcp.ClientSession) string {
	result := testkit.Must(client.CallTool(tb.Context(), params("call_tool", refundOne)))
	testkit.Equal(tb, result.NeedsInput(), true, "needs input")
	return result.RequestState
}

func answer(tb testing.TB, client *mcp.ClientSession, arguments, ticket, action string) string {
	again := params("call_tool", arguments)
	again.RequestState, again.InputResponses = ticket, mcp.InputResponseMap{"approval": &mcp.ElicitResult{Action: action}}
	return textOf(client.CallTool(tb.Context(), again))
}

func TestAnApprovalIsForOneCallOfOneCaller(t *testing.T) {
	s, w := newShop(), way{revision: newRevision}
	twin := s.refund()
	twin.Name = "twin"
	s.stock(s.refund(), twin)
	server := serve(s, binder.Policy{}, nil)
	url := listen(t, withUsers(server.Handler(nil)))
	for _, clients := range [][2]*mcp.ClientSession{
		{w.dial(t, bearer("ann").at(url), byHand()), w.dial(t, bearer("bob").at(url), byHand())},
		{w.connect(t, server, byHand()), w.connect(t, server, byHand())},
	} {
		s.refunds.Store(0)
		ann, bob := clients[0], clients[1]
		ticket := ticketFor(t, ann)
		testkit.Equal(t, answer(t, ann, refundOne, "", "accept"), "", "an answer to no question")
		testkit.Contains(t, answer(t, bob, refundOne, ticket, "accept"), stale)
		testkit.Contains(t, answer(t, ann, strings.Replace(refundOne, "1", "2", 1), ticket, "accept"), stale)
		testkit.Contains(t, answer(t, ann, strings.Replace(refundOne, "refund", "twin", 1), ticket, "accept"), stale)
		for _, altered := range []string{"yes", "A" + ticket, strings.Replace(ticket, ".", ".9", 1), strings.Replace(ticket, ".", ".0", 1), ticket + "="} {
			testkit.Contains(t, answer(t, ann, refundOne, altered, "accept"), stale)
		}
		declined := ticketFor(t, ann)
		testkit.Contains(t, answer(t, ann, refundOne, declined, "decline"), "refused")
		testkit.Contains(t, answer(t, ann, refundOne, declined, "accept"), stale)
		testkit.Equal(t, s.refunds.Load(), 0, "refunds")

		var replays sync.WaitGroup
		for range 10 {
			replays.Go(func() { answer(t, ann, refundOne, ticket, "accept") })
		}
		replays.Wait()
		testkit.Equal(t, s.refunds.Load(), 1, "refunds")
	}
}

func TestAQuestionExpires(t *testing.T) {
	for _, revision := range []string{newRevision, oldRevision} {
		testkit.Bubble(t, func(t *testing.T) {
			s := newShop()
			client := way{revision: revision}.connect(t, serve(s, binder.Policy{}, nil), answering("accept", func(string) { time.Sleep(11 * time.Minute) }))
			testkit.Contains(t, call(t, client, "call_tool", refundOne), "error: Not run")
			time.Sleep(time.Hour)
			testkit.Equal(t, s.refunds.Load(), 0, "refunds")
		})
	}
}

func TestReplicas(t *testing.T) {
	s, w := newShop(), way{http: true, revision: newRevision}
	var spent sync.Map
	shared := &mcpserve.Options{Replicas: &mcpserve.Replicas{Key: []byte(strings.Repeat("k", 32)), Spend: func(_ context.Context, id string, _ time.Time) (bool, error) {
		_, before := spent.LoadOrStore(id, nil)
		return !before, nil
	}}}
	replica := func(opts *mcpserve.Options) *mcp.ClientSession {
		return w.connect(t, serve(s, binder.Policy{}, opts), byHand())
	}

	testkit.Contains(t, answer(t, replica(nil), refundOne, ticketFor(t, replica(nil)), "accept"), stale)
	first := replica(shared)
	ticket := ticketFor(t, first)
	testkit.Equal(t, answer(t, replica(shared), refundOne, ticket, "accept"), "refunded", "at another replica")
	testkit.Contains(t, answer(t, first, refundOne, ticket, "accept"), stale)

	// Each request of a client goes to the next replica.
	var turn atomic.Int64
	handlers := []http.Handler{serve(s, binder.Policy{}, shared).Handler(trusting), serve(s, binder.Policy{}, shared).Handler(trusting)}
	url := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handlers[turn.Add(1)%2].ServeHTTP(w, r) }))
	testkit.Equal(t, call(t, w.dial(t, bearer("ann").at(url), answering("accept", nil)), "call_tool", refundOne), "refunded", "approval")
	old := way{revision: oldRevision}.dial(t, bearer("ann").at(url), nil)
	for range handlers {
		testkit.Equal(t, call(t, old, "echo", "{}"), "{}", "old revision")
	}
}

func FuzzTicket(f *testing.F) {
	s := newShop()
	client := way{revision: newRevision}.connect(f, serve(s, binder.Policy{}, nil), byHand())
	f.Add("AAAAAAAAAAAAAAAAAAAAAAAAAA.99999999999999.AAAA")
	f.Add("..")
	f.Fuzz(func(t *testing.T, ticket string) {
		answer(t, client, refundOne, ticket, "accept")
		testkit.Equal(t, s.refunds.Load(), 0, "refunds")
	})
}

func TestUnansweredQuestionsKeepNoSearchOut(t *testing.T) {
	s, w := newShop(), way{http: true, revision: oldRevision}
	url := listen(t, serve(s, binder.Policy{}, &mcpserve.Options{MaxCalls: 1}).Handler(trusting))
	asked, answered, result := make(chan string), make(chan struct{}), make(chan string)
	client := w.dial(t, bearer("ann").at(url), answering("accept", func(question string) { asked <- question; <-answered }))
	go func() { result <- call(t, client, "call_tool", refundOne) }()
	<-asked
	testkit.Contains(t, call(t, client, "request_tools", `{"operation":"refund"}`), `"name":"refund"`)
	testkit.Contains(t, call(t, client, "call_tool", refundOne), "too many questions are unanswered")
	close(answered)
	testkit.Equal(t, <-result, "refunded")
	testkit.Equal(t, call(t, client, "echo", "{}"), "{}")
}
