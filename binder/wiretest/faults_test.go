package wiretest_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/canned"
	"github.com/toolcrib/toolcrib/internal/testkit/testserver"
)

func failing(r bindertest.Reply, fault bindertest.Fault) bindertest.Reply { r.Fault = fault; return r }

// wantFault checks that err is a typed error with this fault, and returns its status.
func wantFault(t *testing.T, err error, want binder.Fault) (status int) {
	t.Helper()
	e, ok := errors.AsType[*binder.ModelError](err)
	if !ok || e.Fault != want {
		t.Fatalf("error = %v, want the fault %q", err, want)
	}
	return e.Status
}

func TestProviderFaultEndsInATypedErrorAndTheConversationGoesOn(t *testing.T) {
	for fault, want := range map[bindertest.Fault]binder.Fault{
		bindertest.FaultRejected:    binder.FaultRejected,
		bindertest.FaultRateLimit:   binder.FaultUnavailable,
		bindertest.FaultServerError: binder.FaultUnavailable,
		bindertest.FaultStreamError: binder.FaultUnavailable,
		bindertest.FaultCut:         binder.FaultMalformed,
		bindertest.FaultMalformed:   binder.FaultMalformed,
		bindertest.FaultEmpty:       binder.FaultEmpty,
		bindertest.FaultRefusal:     binder.FaultRefused,
		bindertest.FaultTokenLimit:  binder.FaultTruncated,
		bindertest.FaultStall:       binder.FaultStalled,
	} {
		t.Run(string(fault), func(t *testing.T) {
			each(t, []target{responses, chat, claude, deferred, gemini}, func(t *testing.T, a *agent) {
				// Stop with a result and a change that the next request must carry.
				a.loop.MaxSteps = 1
				if _, err := a.try(message("+a"), thinking(calling(a.call("a", 1), load("b").Calls[0]))); !errors.Is(err, binder.ErrStepLimit) {
					t.Fatal(err)
				}
				// The first of these calls arrives whole, and still must not run.
				spoiled := failing(thinking(calling(a.call("b", 2), a.call("b", 3333))), fault)
				if a.loop.MaxSteps = 0; fault == bindertest.FaultStall {
					// On a busy machine the request can arrive after its timeout. A server
					// of its own keeps it from taking the next request's reply.
					stalling := testserver.Start(t, bindertest.Replies(spoiled), nil)
					a.loop.Model, a.loop.ModelTimeout = a.connect(stalling.URL, http.DefaultClient, 0), 20*time.Millisecond
				}
				_, err := a.try(binder.Input{}, spoiled)
				wantFault(t, err, want)

				a.loop.ModelTimeout = 0
				a.moveTo(a.target)
				a.reload()
				a.send(binder.Input{}, a.use("b", 4))
				testkit.Equal(t, a.ran, []string{"a v1 1", "b v1 4"}, "calls")
			})
		})
	}
}

func TestRateLimitIsRetriedWithTheSameRequest(t *testing.T) {
	each(t, apis, func(t *testing.T, a *agent) {
		a.loop.Model = a.connect(a.server.URL, http.DefaultClient, 2)
		limited := bindertest.Reply{Fault: bindertest.FaultRateLimit}
		a.send(message("+a"), a.use("a", 1), limited, limited)
		bodies := a.bodies()
		testkit.Equal(t, bodies[2:], []string{bodies[1], bodies[1]}, "retries")
		testkit.Equal(t, a.ran, []string{"a v1 1"}, "calls")
	})
}

// ask runs one message against canned responses.
func ask(ctx context.Context, w target, client *canned.Client, stream bool) (binder.Reply, error) {
	loop := binder.Loop{Model: w.connect(canned.URL, client, 2)}
	if stream {
		loop.OnText = func(context.Context, string) {}
	}
	return loop.Run(ctx, new(binder.Conversation), "Hi.")
}

func TestRetriesWaitAsAskedAndThenGiveUp(t *testing.T) {
	for _, w := range apis {
		for _, stream := range []bool{false, true} {
			testkit.Bubble(t, func(t *testing.T) {
				client := &canned.Client{Responses: []canned.Response{{Status: 429, RetryAfter: "7"}, {Status: 500}, {Status: 503, Body: "<html>\x1b[2J" + strings.Repeat("down ", 9999)}}}
				start := time.Now()
				_, err := ask(t.Context(), w, client, stream)
				testkit.Equal(t, wantFault(t, err, binder.FaultUnavailable), 503, w.api+": status")
				testkit.Equal(t, len(client.Requests), 3, w.api+": requests")
				if waited := time.Since(start); waited < 7*time.Second || waited > 10*time.Second { // on the bubble's clock
					t.Errorf("%s waited %v", w.api, waited)
				}
				if text := err.Error(); len(text) > 2000 || strings.Contains(text, "\x1b") {
					t.Errorf("%s: the error is not fit to print: %.200q", w.api, text)
				}
			})
		}
	}
}

func TestAnHoursRetryAfterIsNotWaitedFor(t *testing.T) {
	for _, w := range apis {
		testkit.Bubble(t, func(t *testing.T) {
			start := time.Now()
			_, err := ask(t.Context(), w, &canned.Client{Responses: []canned.Response{{Status: 429, RetryAfter: "3600"}}}, false)
			testkit.Equal(t, wantFault(t, err, binder.FaultUnavailable), 429, w.api+": status")
			testkit.Equal(t, time.Since(start), 0, w.api+": wait")
		})
	}
}

func TestBadRequestIsNotRetried(t *testing.T) {
	for _, w := range apis {
		client := &canned.Client{Responses: []canned.Response{{Status: 401, Body: `{"error":{"message":"Wrong key."}}`}}}
		_, err := ask(t.Context(), w, client, false)
		if status := wantFault(t, err, binder.FaultRejected); status != 401 || len(client.Requests) != 1 || !strings.Contains(err.Error(), "Wrong key.") {
			t.Errorf("%s: %v, with status %d after %d requests", w.api, err, status, len(client.Requests))
		}
	}
}

func TestErrorInASuccessfulResponseKeepsItsMessage(t *testing.T) {
	const failure = `{"type":"error","error":{"type":"invalid_request_error","message":"Too long."}}`
	for _, w := range apis {
		for _, c := range []struct {
			body   string
			stream bool
		}{{failure, false}, {": keep-alive\n\n" + canned.Stream(failure), true}} {
			_, err := ask(t.Context(), w, canned.New(c.body), c.stream)
			if wantFault(t, err, binder.FaultRejected); !strings.Contains(err.Error(), "Too long.") {
				t.Errorf("%s: %v", w.api, err)
			}
		}
	}
}

func TestResponseThatIsNotTheProtocolIsMalformed(t *testing.T) {
	deep := strings.Repeat(`{"a":`, 100_000)
	for _, w := range apis {
		for _, body := range []string{"", "null", "{}", "[]", "<html>Sign in</html>", deep, canned.Stream("{}"), "event: message_start\ndata: " + deep + "\n\n"} {
			for _, stream := range []bool{false, true} {
				_, err := ask(t.Context(), w, canned.New(body), stream)
				wantFault(t, err, binder.FaultMalformed)
			}
		}
	}
}

func TestServerThatHasGoneIsUnavailable(t *testing.T) {
	each(t, apis, func(t *testing.T, a *agent) {
		a.loop.Model = a.connect(a.server.URL, &http.Client{Transport: refusing{}}, 0)
		_, err := a.try(message())
		if wantFault(t, err, binder.FaultUnavailable); !errors.Is(err, errNoRoute) {
			t.Errorf("error = %v, want it to wrap the transport's", err)
		}
	})
}

var errNoRoute = errors.New("no route")

type refusing struct{}

func (refusing) RoundTrip(*http.Request) (*http.Response, error) { return nil, errNoRoute }

func TestCancellationInMidStreamIsTheContextsError(t *testing.T) {
	each(t, apis, func(t *testing.T, a *agent) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		a.script = func(bindertest.Prompt) bindertest.Reply {
			cancel()
			return failing(a.use("a", 1), bindertest.FaultStall)
		}
		if _, err := a.loop.Send(ctx, &a.conv, message("+a")); !errors.Is(err, context.Canceled) {
			t.Fatalf("error = %v", err)
		}
		a.send(message("+a"), a.use("a", 2))
		testkit.Equal(t, a.ran, []string{"a v1 2"}, "calls")
	})
}

func TestMissingAndRepeatedCallIDsAreReplacedOnce(t *testing.T) {
	each(t, targets, func(t *testing.T, a *agent) {
		same := func(n int) bindertest.Call { c := a.call("a", n); c.ID = "same"; return c }
		if a.api == "gemini" {
			a.stream(false) // its streams have no indexes, so there one ID is one call
		}
		long := a.call("a", 6)
		long.ID = strings.Repeat("x", 64)
		a.reloads = true
		a.send(message("+a"), failing(calling(a.call("a", 1), a.call("a", 2)), bindertest.FaultNoCallIDs), calling(same(3), same(4)), calling(same(5), long))
		a.send(message())
		testkit.Equal(t, a.ran, []string{"a v1 1", "a v1 2", "a v1 3", "a v1 4", "a v1 5", "a v1 6"}, "calls")
		testkit.Equal(t, a.misses(0), 0, "misses")
	})
}

func TestBrokenArgumentsRunNothingAndAreNotReplayed(t *testing.T) {
	each(t, apis, func(t *testing.T, a *agent) {
		if a.api == "anthropic" {
			a.stream(true) // only a stream can hold them
		}
		if a.api == "gemini" {
			t.Skip("Gemini's arguments are always an object")
		}
		a.send(message("+a"), bindertest.Use("a", `{"n":1`), bindertest.Use("a", `[2]`), bindertest.Use("no such.tool", `{}`), bindertest.Use("a", ``))
		testkit.Equal(t, a.ran, []string{"a v1 0"}, "calls") // empty arguments mean {}
	})
}

func TestTextCutByTheTokenLimitStands(t *testing.T) {
	each(t, apis, func(t *testing.T, a *agent) {
		reply, err := a.try(message(), failing(thinking(bindertest.Say("One.Two.")), bindertest.FaultTokenLimit))
		wantFault(t, err, binder.FaultTruncated)
		a.send(message())
		testkit.Equal(t, []string{reply.Text, a.last().Prompt.Messages[1].Text}, []string{"One.", "One."}, "texts")
	})
}

func TestPausedTurnIsContinuedAsOneReply(t *testing.T) {
	each(t, []target{claude, deferred}, func(t *testing.T, a *agent) {
		pause := failing(thinking(bindertest.Say("Searching.")), bindertest.FaultPause)
		reply := a.send(message(), load("a"), pause, pause, failing(thinking(a.use("a", 1)), bindertest.FaultPause))
		testkit.Equal(t, reply.Steps, 3, "steps")
		testkit.Equal(t, a.ran, []string{"a v1 1"}, "calls")
		testkit.Equal(t, a.reasoning(), 3, "thinking blocks")

		_, err := a.play(func(bindertest.Prompt) bindertest.Reply { return pause }, message())
		wantFault(t, err, binder.FaultStalled)
	})
}
