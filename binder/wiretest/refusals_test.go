package wiretest_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/canned"
	"github.com/toolcrib/toolcrib/internal/testkit/testserver"
)

// awkward has something that each provider refuses.
const awkward = `{"type":"object","properties":{"$top":{"type":"integer","enum":[1,2]},"email":{"type":"string","pattern":"^(?!\\.)\\p{L}+$"}},"required":["$top"]}`

// publishAwkward adds the tool app/odd, which records its arguments.
func (a *agent) publishAwkward() {
	a.publish(catalog.Tool{Name: "odd", Schema: json.RawMessage(awkward), Handler: func(_ context.Context, arguments json.RawMessage) (catalog.Result, error) {
		a.ran = append(a.ran, string(arguments))
		return catalog.TextResult("done"), nil
	}})
}

// useAwkward calls app/odd as a model would, with the key that it was shown for $top.
func (w target) useAwkward(rest string) bindertest.Reply {
	key := "$top"
	if strings.Contains(w.model, "claude") {
		key = "top"
	}
	return thinking(bindertest.Use("odd", `{"`+key+`":`+rest+`}`))
}

var claudeOnChat = target{"chat", "anthropic/claude-sonnet-4.5", binder.ModeAppend}

func TestSchemaIsFittedToTheProviderAndStillEnforced(t *testing.T) {
	fitted := []target{responses, chat, claude, deferred, claude.in(binder.ModeAppend), claudeOnChat, gemini, {"chat", "gemini-3-pro", binder.ModeAppend}}
	each(t, fitted, func(t *testing.T, a *agent) {
		a.publishAwkward()
		a.reloads = true
		a.send(message(), load("odd"), a.useAwkward("1"), a.useAwkward("3"), a.useAwkward(`2,"email":".x"`))
		a.send(message())
		testkit.Equal(t, a.ran, []string{`{"$top":1}`}, "calls")
		testkit.Equal(t, a.misses(2), 0, "misses once the tool is bound")
		replayed := a.last().Prompt.Messages
		first := slices.IndexFunc(replayed, func(m bindertest.Message) bool { return len(m.Calls) > 0 && m.Calls[0].Name == "odd" })
		testkit.Equal(t, replayed[first].Calls[0].Arguments, a.useAwkward("1").Calls[0].Arguments, "the replayed call")
	})
}

// generate sends one user's message straight to a wire, so that no loop recovers from its fault.
func generate(ctx context.Context, model binder.Model, stream bool, parts ...catalog.Part) error {
	req := &binder.Request{Turns: []binder.Turn{{Message: binder.Message{Role: binder.RoleUser, Parts: parts}}}}
	if stream {
		req.OnText = func(string) {}
	}
	_, err := model.Generate(ctx, req)
	return err
}

func TestFullContextAndRefusedImageAreKnownOnEveryServer(t *testing.T) {
	server := testserver.Start(t, nil, &bindertest.ServerOptions{ContextWindow: 500, RefuseImage: func([]byte) bool { return true }})
	for host, targets := range map[string][]target{"": slices.Concat(apis, demanding), "/llama.cpp": {chat}, "/vLLM": {chat}, "/Ollama": {chat}} {
		for _, w := range targets {
			for want, part := range map[error]catalog.Part{binder.ErrContextFull: catalog.Text(strings.Repeat("word ", 999)), binder.ErrImageRefused: canned.Picture(1)} {
				for _, stream := range []bool{false, true} {
					err := generate(t.Context(), w.connect(server.URL+host, http.DefaultClient, 0), stream, part)
					if wantFault(t, err, binder.FaultRejected); !errors.Is(err, want) {
						t.Errorf("%s %s: %v, want %v", host, w.model, err, want)
					}
				}
			}
		}
	}
}

func TestStopThatIsNoSuccessRunsNoCall(t *testing.T) {
	for _, c := range []struct {
		w     target
		fault bindertest.Fault
		want  binder.Fault
	}{
		{claude, bindertest.FaultSchemaFailed, binder.FaultMalformed},
		{claude, bindertest.FaultServerTimeout, binder.FaultUnavailable},
		{claude, bindertest.FaultUnknownStop, binder.FaultMalformed},
		{responses, bindertest.FaultPolicy, binder.FaultRefused},
	} {
		each(t, []target{c.w}, func(t *testing.T, a *agent) {
			_, err := a.try(message("+a"), failing(a.use("a", 1), c.fault))
			wantFault(t, err, c.want)
			testkit.Equal(t, a.ran, nil, "calls")
		})
	}
}

func TestImagesOfAFailedCallFollowItsResultOnAnthropic(t *testing.T) {
	each(t, []target{claude}, func(t *testing.T, a *agent) {
		a.publish(catalog.Tool{Name: "shot", Handler: func(context.Context, json.RawMessage) (catalog.Result, error) {
			return catalog.Result{Parts: []catalog.Part{canned.Picture(1)}, IsError: true}, nil
		}})
		a.send(message("+shot", "+a"), calling(bindertest.Call{Name: "shot"}, a.call("a", 1)))
		testkit.Equal(t, gjson.GetBytes(a.last().Body, "messages.2.content.#.type").Raw, `["tool_result","tool_result","text","image"]`,
			"blocks")
	})
}

func TestImagesThatAnthropicWouldRefuseBecomeNotes(t *testing.T) {
	small, large, huge := []catalog.Part{canned.Picture(2000)}, []catalog.Part{canned.Picture(2001)}, []catalog.Part{canned.Picture(8001)}
	for _, c := range []struct {
		images []catalog.Part
		want   string // i for an image, and t for a note
	}{
		{slices.Concat(huge, large), "ti"},
		{slices.Repeat(large, 20), strings.Repeat("i", 20)},
		{slices.Repeat(small, 25), strings.Repeat("i", 25)},
		{slices.Concat(large, slices.Repeat(small, 20)), "t" + strings.Repeat("i", 20)},
		{slices.Repeat(large, 21), strings.Repeat("t", 10) + strings.Repeat("i", 11)},
	} {
		server := testserver.Start(t, bindertest.Replies(bindertest.Say("OK.")), nil)
		if err := generate(t.Context(), claude.connect(server.URL, http.DefaultClient, 0), false, c.images...); err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		for _, kind := range gjson.GetBytes(server.Exchanges()[0].Body, "messages.0.content.#.type").Array() {
			got.WriteByte(kind.Str[0])
		}
		testkit.Equal(t, got.String(), c.want, "blocks")
	}
}

func TestLeavingOutOldImagesIsReportedOnce(t *testing.T) {
	a := newAgent(t, claude)
	large := []catalog.Part{canned.Picture(2001)}
	for _, c := range []struct{ images, breaks int }{{20, 0}, {1, 1}, {9, 1}, {1, 2}, {0, 2}} {
		a.send(binder.Input{Parts: append(slices.Repeat(large, c.images), catalog.Text("Look."))})
		testkit.Equal(t, a.breaks, slices.Repeat([]binder.BreakReason{binder.BreakHistory}, c.breaks), "events")
		testkit.Equal(t, a.misses(1), c.breaks, "requests that lost the cache")
	}
}

// keyed is a user's transport, which puts its own key on each request.
type keyed string

func (key keyed) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("X-Gateway-Token", string(key))
	return http.DefaultTransport.RoundTrip(req)
}

func TestEchoedKeyIsNowhereInAnError(t *testing.T) {
	const gatewayKey = "gateway/0123456789"
	failure := func(said string) string {
		return `{"type":"error","error":{"type":"authentication_error","code":401,"message":` + strings.ReplaceAll(plain.JSON(said), "/", `\/`) + `}}`
	}
	for name, answer := range map[string]func(said string) (int, string){
		"an error response": func(said string) (int, string) { return 401, failure(said) },
		"plain text":        func(said string) (int, string) { return 403, said },
		"a 200":             func(said string) (int, string) { return 200, failure(said) },
		"a stream":          func(said string) (int, string) { return 200, canned.Stream(failure(said)) },
		"across the cut":    func(said string) (int, string) { return 200, failure(strings.Repeat("x", 970) + said) },
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			h := r.Header
			status, body := answer("Wrong key " + h.Get("Authorization") + h.Get("X-Api-Key") + h.Get("X-Goog-Api-Key") + " " + h.Get("X-Gateway-Token"))
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_, _ = w.Write([]byte(body))
		}))
		defer server.Close()
		for _, w := range apis {
			for _, stream := range []bool{false, true} {
				err := generate(t.Context(), w.connect(server.URL, &http.Client{Transport: keyed(gatewayKey)}, 0), stream, catalog.Text("Hi."))
				if err == nil {
					t.Fatalf("%s on %s: no error", name, w.api)
				}
				for link := err; link != nil; link = errors.Unwrap(link) {
					if text := fmt.Sprintf("%v %+v", link, link); strings.Contains(text, apiKey[:8]) || strings.Contains(text, "0123456789") {
						t.Errorf("%s on %s: %s", name, w.api, text)
					}
				}
			}
		}
	}
}

func TestAnErrorStillShowsTheResourceThatItNames(t *testing.T) {
	client := &canned.Client{Responses: []canned.Response{{Status: http.StatusNotFound, Body: `{"error":{"message":"No my-gpt-4o in us-east5."}}`}}}
	err := generate(t.Context(), chat.connect(canned.URL+"/locations/us-east5/deployments/my-gpt-4o", client, 0), false)
	if err == nil || !strings.Contains(err.Error(), "No my-gpt-4o in us-east5.") {
		t.Errorf("got %v", err)
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	testkit.Equal(t, fmt.Sprintf("%T", err), "*openai.APIError", "the end of the chain")
}

func TestNoKeyFollowsARedirectToAnotherOrigin(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the other origin got %v", r.Header) }))
	defer other.Close()
	for _, status := range []int{http.StatusFound, http.StatusTemporaryRedirect} {
		var requests atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			http.Redirect(w, r, other.URL+r.URL.Path, status)
		}))
		t.Cleanup(server.Close)
		for _, w := range apis {
			for _, stream := range []bool{false, true} {
				err := generate(t.Context(), w.connect(server.URL, http.DefaultClient, 2), stream, catalog.Text("Hi."))
				testkit.Equal(t, wantFault(t, err, binder.FaultRejected), status, w.api)
				testkit.Contains(t, err, "redirects to "+other.URL)
				testkit.Equal(t, requests.Swap(0), 1, w.api+": requests")
			}
		}
	}
}

func TestASpendLimitIsNotRetried(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		http.Error(w, `{"error":{"message":"No.","details":{"error_code":"contract_spend_limit_reached"}}}`, http.StatusTooManyRequests)
	}))
	defer server.Close()
	wantFault(t, generate(t.Context(), claude.connect(server.URL, http.DefaultClient, 2), false, catalog.Text("Hi.")), binder.FaultRejected)
	testkit.Equal(t, requests.Load(), 1, "requests")
}
