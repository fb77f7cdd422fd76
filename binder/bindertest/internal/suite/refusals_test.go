package suite_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testserver"
)

// A provider pairs a wire or host with what it says when it refuses a request.
type provider struct {
	// request declares the tool b, and has an image whose base64 is IMAGE.
	request                        request
	contextFull, badImage, badTool string
}

func providers() map[string]provider {
	const url = `"data:image/png;base64,IMAGE"`
	onChat := chat(chatTool("b"), from("user", `{"type":"image_url","image_url":{"url":`+url+`}}`))
	onResponses := responses("", from("user", `{"type":"input_image","detail":"auto","image_url":`+url+`}`), additional(function("b")))
	onAnthropic := claude(list(tool("a"), deferred("b")), from("user", anthropicImage("IMAGE")))
	onGemini := gemini(declaration("b"), parts("user", `{"inlineData":{"mimeType":"image/png","data":"IMAGE"}}`))
	return map[string]provider{
		"Responses":     {onResponses, "exceeds the context window", "valid image", "function 'b'"},
		"Anthropic":     {onAnthropic, "tokens > 50 maximum", "process image", "tools.1.custom.input_schema"},
		"Gemini":        {onGemini, "tokens allowed (50)", "input image", "function_declarations[0]"},
		"OpenAI's Chat": {onChat, "context length is 50 tokens", "unsupported image", "function 'b'"},
		"Gemini's Chat": {onChat.model("gemini-3-pro"), "tokens allowed (50)", "input image", "invalid schema"},
		"Mistral":       {onChat.model("codestral-latest"), "with 50 maximum context", "valid image", "function b"},
		"Groq":          {onChat.model("openai/gpt-oss-120b"), "reduce the length", "image data", "tool b"},
		"llama.cpp":     {onChat.at("/llama.cpp" + chatPath), "context size (50 tokens)", "load image", "schema conversion"},
		"vLLM":          {onChat.at("/vLLM" + chatPath), "context length is 50 tokens", "identify image", "xgrammar"},
		"Ollama":        {onChat.at("/Ollama" + chatPath).model("mistral"), "exceeds the context length", "image input", "unmarshal"},
	}
}

func anthropicImage(data string) string {
	return `{"type":"image","source":{"type":"base64","media_type":"image/png","data":"` + data + `"}}`
}

func TestRefusalsAreInEachProvidersWords(t *testing.T) {
	for name, p := range providers() {
		t.Run(name, func(t *testing.T) {
			withImage := func(data string) request {
				return p.request.set("IMAGE", base64.StdEncoding.EncodeToString([]byte(data)))
			}
			r := withImage("good")
			s := testserver.Start(t, sayOK, &bindertest.ServerOptions{
				ContextWindow: 200,
				RefuseTool:    func(tool bindertest.Tool) bool { return tool.Description == "Bad." },
				RefuseImage:   func(image []byte) bool { return bytes.Equal(image, []byte("bad")) },
			})
			accept(t, s, r)
			refuse(t, s, withImage("bad"), p.badImage)
			refuse(t, s, r.set(`"b","description":"Does it."`, `"b","description":"Bad."`), p.badTool)
			refuse(t, testserver.Start(t, sayOK, &bindertest.ServerOptions{ContextWindow: 50}), r, p.contextFull)

			scripted := testserver.Start(t, always(bindertest.Reply{Fault: bindertest.FaultContextFull}), nil)
			x, _ := post(t, scripted, r)
			testkit.Equal(t, x.Status, http.StatusBadRequest, "status of the scripted fault")
			testkit.Equal(t, strings.Contains(x.Rejection, "%!"), false, "a broken format")
		})
	}
}

func TestResponsesReportsSomeFailuresWithStatus200(t *testing.T) {
	for fault, code := range map[bindertest.Fault]string{bindertest.FaultPolicy: "bio_policy", bindertest.FaultImageRefused: "image_too_large"} {
		_, body := accept(t, testserver.Start(t, always(bindertest.Reply{Fault: fault}), nil), responses("", user))
		testkit.Equal(t, body.Get("[status,error.code]").Raw, `["failed","`+code+`"]`, string(fault))
	}
	s := testserver.Start(t, sayOK, &bindertest.ServerOptions{ContextWindow: 1})
	_, err := askResponses(t.Context(), s.URL, true)
	testkit.Equal(t, err != nil, true, "the stream failed")
	testkit.Equal(t, s.Exchanges()[0].Status, http.StatusOK, "status")
}

func TestStopsThatAreNoSuccess(t *testing.T) {
	for fault, want := range map[bindertest.Fault][2]string{
		bindertest.FaultSchemaFailed:  {"schema_enforcement_failed", "MALFORMED_FUNCTION_CALL"},
		bindertest.FaultServerTimeout: {"server_timeout", "STOP"},
		bindertest.FaultUnknownStop:   {"a_future_reason", "A_FUTURE_REASON"},
		bindertest.FaultPolicy:        {"refusal", ""},
	} {
		s := testserver.Start(t, always(fullReply(fault)), nil)
		_, onAnthropic := accept(t, s, claude("", user))
		_, onGemini := accept(t, s, gemini("", geminiUser))
		testkit.Equal(t, [2]string{onAnthropic.Get("stop_reason").Str, onGemini.Get("candidates.0.finishReason").Str}, want, string(fault))
	}
}

func TestPassingFaultsAreNoRejections(t *testing.T) {
	for fault, status := range map[bindertest.Fault]int{bindertest.FaultRequestTimeout: 408, bindertest.FaultConflict: 409, bindertest.FaultQuota: 429} {
		x, _ := post(t, testserver.Start(t, always(bindertest.Reply{Fault: fault}), nil), chat("", user))
		testkit.Equal(t, x.Status, status, "status")
		testkit.Equal(t, x.Rejection, "", "rejection")
	}
}

func TestModelReportsWhatTheLoopRecoversFrom(t *testing.T) {
	for fault, want := range map[bindertest.Fault]error{bindertest.FaultContextFull: binder.ErrContextFull, bindertest.FaultImageRefused: binder.ErrImageRefused} {
		_, err := bindertest.NewModel(always(bindertest.Reply{Fault: fault})).Generate(t.Context(), &binder.Request{})
		if !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}
