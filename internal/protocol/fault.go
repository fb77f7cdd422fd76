package protocol

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// The errors of this file hold a server's words as they came. A wire passes each
// through its wire.Watch, which hides keys and makes the text fit to print.

// The HTTP statuses that say more than their class does.
const (
	statusUnauthorized    = 401
	statusRequestTimeout  = 408
	statusConflict        = 409
	statusTooLarge        = 413
	statusTooManyRequests = 429
)

// maxClassifiedBytes is how much of an error is searched. Some servers go on to
// quote the request, whose words mean nothing here.
const maxClassifiedBytes = 4 << 10

// Few servers have a code for these faults, so their wording has to tell.
var (
	contextFull = regexp.MustCompile(`(?i)` +
		// Codes of OpenAI, llama.cpp, Anthropic and GitHub Copilot.
		`context_length_exceeded|exceed_context_size|context_window_exceeded|max_prompt_tokens_exceeded` +
		// OpenAI, vLLM, SGLang, llama.cpp, Ollama, LM Studio, Mistral, DeepSeek and OpenRouter.
		`|(exceed|longer than|greater than|larger than|too (long|large) for|overflow).{0,80}context[ _](length|size|window|limit)` +
		`|context[ _]?(length|size|window|limit).{0,40}(exceed|overflow|too small|is full)|maximum context length` +
		// vLLM, xAI, Gemini, Kimi and Hugging Face's server.
		`|maximum (model|prompt|input) length|max_model_len|(input|prompt) token count.{0,40}(exceeds|only supports)|payload size exceeds|exceeded model token limit|tokens.{0,40}must be <=|must have less than \d+ tokens` +
		// Anthropic, Bedrock, Groq, Cerebras and others.
		`|(prompt|input)( is)? too long|reduce the length of the messages|input tokens exceed|prompt exceeds max|range of input length`)
	imageRefused = regexp.MustCompile(`(?i)` +
		`image_too_|invalid_(base64_)?image|image_parse_error|image_file_|image_content_policy|empty_image|unsupported_image|\.image\.source|mmproj|image input` +
		`|(invalid|unsupported|corrupt\w*|not( \w+){0,2} valid|too many|at most \d+|(process|decode|load|identify|read|parse|support|accept)s?)( \w+){0,2} (images?|vision)\b` +
		`|\bimages?(_url)?\b.{0,60}(exceed|too (large|big|small)|not (supported|valid|allowed)|only supported|unknown format|does not match|invalid)` +
		`|unknown variant .image_url|not a multi-?modal model|does not support multi-?modal|unsupported mime type: image/`)
	// A rate limit speaks of too many tokens as well, and a tool's schema may be about images.
	rateLimit = regexp.MustCompile(`(?i)rate[ _]limit`)
	badSchema = regexp.MustCompile(`(?i)schema|function_declarations`)

	policyRefusal  = regexp.MustCompile(`_policy|content_filter`)
	blamesARequest = regexp.MustCompile(`(?i)invalid|context_|bad_?request|authentication|permission|not_found`)
)

// ErrCut reports a stream that ended before its last event.
var ErrCut = fmt.Errorf("the stream ended early: %w", io.ErrUnexpectedEOF)

// Fail returns a fault with its explanation, if there is one.
func Fail(fault binder.Fault, why string) error {
	if why == "" {
		return &binder.ModelError{Fault: fault}
	}
	return &binder.ModelError{Fault: fault, Err: errors.New(why)}
}

// Broken returns the fault for an exchange that err ended without an error
// response: the connection failed, or what arrived is not the protocol.
func Broken(err error) error {
	_, unreached := errors.AsType[*url.Error](err)
	_, dropped := errors.AsType[*net.OpError](err)
	if unreached || dropped {
		return &binder.ModelError{Fault: binder.FaultUnavailable, Err: err}
	}
	return &binder.ModelError{Fault: binder.FaultMalformed, Err: err}
}

// Rejection returns the fault for an error response. err is the SDK's account of it.
func Rejection(status int, body string, err error) error {
	failed := &binder.ModelError{Fault: binder.FaultUnavailable, Status: status, Err: err}
	if cause := knownCause(status, body); cause != nil {
		failed.Fault, failed.Err = binder.FaultRejected, fmt.Errorf("%w: %w", cause, err)
	} else if rejects(status) {
		failed.Fault = binder.FaultRejected
	}
	return failed
}

// Reported returns the fault for an error that a body or event holds in spite
// of its status, or nil if failure is empty.
func Reported(failure gjson.Result) error {
	if !IsSet(failure) {
		return nil
	}
	return ReportedAs(failure, errors.New(cmp.Or(failure.Get("message").Str, failure.String())))
}

// ReportedAs is [Reported] for a failure of which an SDK has made the error err.
func ReportedAs(failure gjson.Result, err error) error {
	status := int(failure.Get("code").Int())
	kind := failure.Get("code").Str + " " + failure.Get("type").Str
	switch cause := knownCause(status, failure.Raw); {
	case cause != nil:
		return &binder.ModelError{Fault: binder.FaultRejected, Err: fmt.Errorf("%w: %w", cause, err)}
	case policyRefusal.MatchString(kind):
		return &binder.ModelError{Fault: binder.FaultRefused, Err: err}
	case blamesARequest.MatchString(kind) || rejects(status):
		return &binder.ModelError{Fault: binder.FaultRejected, Err: err}
	}
	return &binder.ModelError{Fault: binder.FaultUnavailable, Err: err}
}

// knownCause returns [binder.ErrContextFull] or [binder.ErrImageRefused] if the
// JSON or text of an error tells of one. Local servers report both as a 500.
func knownCause(status int, failure string) error {
	switch words := wordsOf(failure); {
	case status == statusUnauthorized, status == statusTooManyRequests, status != statusTooLarge && rateLimit.MatchString(words):
		return nil
	case contextFull.MatchString(words):
		return binder.ErrContextFull
	case imageRefused.MatchString(words) && !badSchema.MatchString(words):
		return binder.ErrImageRefused
	case status == statusTooLarge:
		return binder.ErrContextFull
	}
	return nil
}

// wordsOf returns the start of an error, with the signs that JSON encoders like to escape restored.
func wordsOf(failure string) string {
	return unescapeSigns.Replace(plain.Cut(failure, maxClassifiedBytes))
}

var unescapeSigns = strings.NewReplacer(`\u003c`, "<", `\u003e`, ">", `\u0027`, "'")

// rejects reports whether an HTTP status blames the request, so that sending it again is no use.
func rejects(status int) bool {
	return status/100 == 4 && status != statusRequestTimeout && status != statusConflict && status != statusTooManyRequests
}
