package transport_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/zstd"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools/transport"
)

func zipped(text string) string {
	var b bytes.Buffer
	w := testkit.Must(gzip.NewWriterLevel(&b, gzip.BestSpeed))
	testkit.Must(io.WriteString(w, text))
	testkit.Must(0, w.Close())
	return b.String()
}

func inZstd(text string) string {
	return string(testkit.Must(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest))).EncodeAll([]byte(text), nil))
}

func TestCompressedRequestsAndRepliesAreRead(t *testing.T) {
	const reply = `{"choices":[{"message":{"content":"Hi."},"finish_reason":"stop"}],"usage":{"prompt_tokens":9,"prompt_tokens_details":{"cached_tokens":7}}}`
	body := chat.request(manyTools(200), []string{chat.says("Hello.")}, "")
	want := testkit.Must(outgoing(transport.New(nil), post(t, nowhere+chat.path, body)))
	for encoding, compress := range map[string]func(string) string{"zstd": inZstd, "gzip": zipped} {
		events, req := new(eventLog), post(t, nowhere+chat.path, compress(body))
		req.Header.Set("Content-Encoding", encoding)
		resp, err := transport.New(&transport.Options{OnEvent: events.add}).Middleware(req, func(out *http.Request) (*http.Response, error) {
			testkit.Equal(t, string(testkit.Must(io.ReadAll(out.Body))), want, encoding)
			return &http.Response{StatusCode: http.StatusOK, Header: req.Header, Body: io.NopCloser(strings.NewReader(compress(reply)))}, nil
		})
		testkit.Check(t, err)
		testkit.Equal(t, string(testkit.Must(io.ReadAll(resp.Body))), compress(reply), "the reply")
		testkit.Check(t, resp.Body.Close())
		testkit.Equal(t, eventsOf[binder.UsageEvent](events)[0].Usage, binder.Usage{Input: 9, CacheRead: 7}, "usage")
	}
}

func TestWhatCannotBeHelpedPassesThroughWithItsReason(t *testing.T) {
	tools, hello := manyTools(200), []string{chat.says("Hello.")}
	whole := chat.request(tools, hello, "")
	rewritten := testkit.Must(outgoing(transport.New(nil), post(t, nowhere+chat.path, whole)))
	huge := strings.Repeat(" ", 64<<20) + whole
	for name, c := range map[string]struct {
		path, body, header, value string
		mode                      binder.Mode
		want                      transport.PassReason
	}{
		"another endpoint":  {path: "/v1/embeddings", body: whole},
		"another API":       {path: "/v1/threads/t/messages", body: `{"role":"user"}`, want: transport.PassFewTools},
		"no tools":          {path: chat.path, body: `{"messages":[]}`, want: transport.PassFewTools},
		"few tools":         {path: chat.path, body: chat.request(tools[:8], hello, ""), want: transport.PassFewTools},
		"rewritten before":  {path: chat.path, body: rewritten, want: transport.PassHasDiscovery},
		"previous response": {path: responses.path, body: responses.request(tools, hello, `,"previous_response_id":"r"`), want: transport.PassServerHistory},
		"thread":            {path: anthropic.path, body: anthropic.request(tools, hello, `,"thread":{"type":"create"}`), want: transport.PassServerHistory},
		"cached content":    {path: gemini.path, body: gemini.request(tools, nil, `,"cachedContent":"c"`), want: transport.PassServerHistory},
		"cut off":           {path: chat.path, body: whole[:len(whole)-1], want: transport.PassUnreadable},
		"two of one name":   {path: chat.path, body: chat.request(append(tools, weather), hello, ""), want: transport.PassUnreadable},
		"unknown encoding":  {path: chat.path, body: whole, header: "Content-Encoding", value: "br", want: transport.PassEncoded},
		"not gzip":          {path: chat.path, body: whole, header: "Content-Encoding", value: "gzip", want: transport.PassUnreadable},
		"not zstd":          {path: chat.path, body: whole, header: "Content-Encoding", value: "zstd", want: transport.PassUnreadable},
		"too large in zstd": {path: chat.path, body: inZstd(huge), header: "Content-Encoding", value: "zstd", want: transport.PassTooLarge},
		"signed":            {path: chat.path, body: whole, header: "Authorization", value: "AWS4-HMAC-SHA256 Credential=x", want: transport.PassSigned},
		"digest":            {path: chat.path, body: whole, header: "Content-Digest", value: "sha-256=:x:", want: transport.PassSigned},
		"bedrock":           {path: "/model/anthropic.claude-opus-5-5/invoke", body: whole, want: transport.PassSigned},
		"too large":         {path: chat.path, body: huge, want: transport.PassTooLarge},
		"too large inside":  {path: chat.path, body: zipped(huge), header: "Content-Encoding", value: "gzip", want: transport.PassTooLarge},
		"too many to allow": {path: chat.path, body: whole, mode: binder.ModeAllowed, want: transport.PassUnplannable},
	} {
		events := new(eventLog)
		req := post(t, nowhere+c.path, c.body)
		req.ContentLength = -1
		if c.header != "" {
			req.Header.Set(c.header, c.value)
		}
		if testkit.Must(outgoing(transport.New(&transport.Options{Mode: c.mode, OnEvent: events.add}), req)) != c.body {
			t.Errorf("%s: the body has changed", name)
		}
		var got transport.PassReason
		for _, e := range eventsOf[transport.PassEvent](events) {
			got += e.Reason
		}
		testkit.Equal(t, got, c.want, name)
	}
}

func TestWithoutAListenerEachReasonIsLoggedOnceWithoutText(t *testing.T) {
	var log strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	through := transport.New(nil)
	for range 3 {
		testkit.Must(outgoing(through, post(t, nowhere+chat.path, `{"tools":[],"private":1,"private":2}`)))
		testkit.Must(outgoing(through, post(t, nowhere+chat.path, `{"messages":[]}`)))
	}
	if got := log.String(); strings.Count(got, "\n") != 1 || !strings.Contains(got, "is not valid") || strings.Contains(got, "private") {
		t.Errorf("the log is %q", got)
	}
}

func TestTheRewrittenRequestIsSoundHTTP(t *testing.T) {
	body := anthropic.request(manyTools(200), []string{anthropic.says("Hello.")}, "")
	want := testkit.Must(outgoing(transport.New(nil), post(t, nowhere+anthropic.path, body)))

	req := post(t, nowhere+anthropic.path, zipped(body))
	req.ContentLength, req.TransferEncoding = -1, []string{"chunked"}
	req.Header = http.Header{"Content-Encoding": {"gzip"}, "Content-Length": {"7"}, "X-Api-Key": {"key"}, "Anthropic-Beta": {"a, b", "c"}}
	header := req.Header.Clone()
	resp, err := transport.New(nil).Middleware(req, func(out *http.Request) (*http.Response, error) {
		testkit.Equal(t, string(testkit.Must(io.ReadAll(out.Body))), want, "body")
		testkit.Equal(t, string(testkit.Must(io.ReadAll(testkit.Must(out.GetBody())))), want, "body for a retry")
		testkit.Equal(t, out.ContentLength, int64(len(want)), "length")
		testkit.Equal(t, out.Header, http.Header{
			"Content-Length": {strconv.Itoa(len(want))}, "X-Api-Key": {"key"}, "Anthropic-Beta": {"a,b,c,inline-tools-2026-09-15,thinking-binding-controls-2026-08-01"},
		}, "header")
		return &http.Response{Body: http.NoBody}, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	testkit.Equal(t, req.Header, header, "the app's header")
	testkit.Equal(t, string(testkit.Must(io.ReadAll(testkit.Must(req.GetBody())))), zipped(body), "the app's body for a retry")
}

func TestABodyThatCannotBeReadFailsTheRequest(t *testing.T) {
	req := post(t, nowhere+chat.path, "{")
	req.Body = io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, err := outgoing(transport.New(nil), req); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("error = %v", err)
	}
}

func TestARedirectIsFollowedOnlyWithinItsOrigin(t *testing.T) {
	a := newApp(t, chat, transport.Options{}, alwaysOK)
	var arrived string
	mux := http.NewServeMux()
	mux.Handle("/old/", http.RedirectHandler("/new"+chat.path, http.StatusTemporaryRedirect))
	mux.HandleFunc("/new/", func(w http.ResponseWriter, r *http.Request) {
		arrived = string(testkit.Must(io.ReadAll(r.Body)))
		http.Redirect(w, r, a.server.URL+chat.path, http.StatusTemporaryRedirect)
	})
	moved := httptest.NewServer(mux)
	resp, err := a.transport.Client().Do(post(t, moved.URL+"/old"+chat.path, a.pending()))
	testkit.Check(t, err)
	testkit.Check(t, resp.Body.Close())
	moved.Close()
	testkit.Contains(t, arrived, "request_tools")
	testkit.Equal(t, resp.StatusCode, http.StatusTemporaryRedirect, "status")
	testkit.Equal(t, len(a.server.Exchanges()), 0, "requests to the other origin")
}
