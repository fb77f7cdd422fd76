package protocol_test

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// kindOf returns the fault of err, and its known cause if it has one.
func kindOf(err error) string {
	failed, ok := errors.AsType[*wire.ModelError](err)
	if !ok {
		return "no fault"
	}
	for _, cause := range []error{wire.ErrContextFull, wire.ErrImageRefused} {
		if errors.Is(err, cause) {
			return string(failed.Fault) + ": " + cause.Error()
		}
	}
	return string(failed.Fault)
}

func TestServersWordsForAFullContextAndARefusedImage(t *testing.T) {
	const rejected = string(wire.FaultRejected)
	for want, messages := range map[string][]string{
		rejected + ": " + wire.ErrContextFull.Error(): {
			"This model's maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens.",
			"Your input exceeds the context window of this model.",
			"Input tokens exceed the configured limit of 272000 tokens.",
			"prompt is too long: 213462 tokens > 200000 maximum",
			"input length and `max_tokens` exceed context limit: 199000 + 8192 > 200000",
			"Input is too long for requested model.",
			"the request exceeds the available context size, try increasing it",
			"Context size has been exceeded.",
			"the input length exceeds the context length",
			"prompt too long; exceeded max context length by 100 tokens",
			"The decoder prompt (length 5000) is longer than the maximum model length of 4096.",
			"The input (9000 tokens) is longer than the model's context length (8192 tokens).",
			"The number of tokens to keep from the initial prompt is greater than the context length",
			"Trying to keep the first 9000 tokens when context the overflows. However, the model is loaded with context length of only 4096 tokens",
			"The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)",
			"the input token count is 135538 but model only supports up to 131072",
			"Prompt contains 40000 tokens, too large for model with 32768 maximum context length",
			"Please reduce the length of the messages or completion.",
			"This model's maximum prompt length is 131072 but the request contains 537812 tokens.",
			"Your request exceeded model token limit: 262144",
			"Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096.",
			"prompt token count of 130000 exceeds the limit of 128000",
			"too many total text bytes: 17000000 > 16000000",
			"prompt tokens exceed customer model maximum",
			"Input length 140000 exceeds the maximum allowed input length of 131040 tokens.",
			"Prompt has 140000 tokens, but the configured context size is 131072 tokens",
			"You passed 9000 input tokens and requested 100 output tokens. However, the model's context length is only 8192 tokens",
			"'max_tokens' or 'max_completion_tokens' is too large: 4096. This model's maximum context length is 32768 tokens and your request has 30000 input tokens",
			"Input prompt (2700 tokens) is too long and exceeds limit of 2560",
			"max_tokens must be at least 1, got -530.",
			"Cannot truncate prompt with n_keep (9000) >= n_ctx (4096)",
			"Invalid 'messages': array too long. Expected an array with maximum length 2048",
			`{"error":{"message":"prompt is too long: 9 tokens \u003e 8 maximum"}}`,
		},
		rejected + ": " + wire.ErrImageRefused.Error(): {
			"You uploaded an unsupported image.",
			"The image data you provided does not represent a valid image.",
			"Invalid content type. image_url is only supported by certain models.",
			"messages.0.content.1.image.source.base64: image exceeds 5 MB maximum",
			"Could not process image",
			"Unable to process input image.",
			"Unsupported MIME type: image/gif",
			"image input is not supported - hint: you may need to provide the mmproj",
			"Failed to load image or audio file",
			"cannot identify image file",
			"At most 1 image(s) may be provided in one request.",
			"qwen3 is not a multimodal model",
			"this model is missing data required for image input",
			"No endpoints found that support image input",
			"messages[0]: unknown variant `image_url`, expected `text`",
			"messages[3].content must be a string",
			"Too much media: 0 document pages + 101 images > 100",
			"Model does not support images. Please use a model that does.",
			"This model doesn't support the image content block that you provided.",
			"Image input is not enabled for this model",
		},
		rejected: {
			"Invalid schema for function 'resize_image': 'x' is not valid under any of the given schemas.",
			"Invalid schema for function 'resize': In context=('properties', 'image'), invalid regex.",
			"max_tokens is too large: 99999. This model supports at most 16384 completion tokens.",
			"Invalid 'tools[0].function.description': string too long.",
			"max_tokens=9000 cannot be greater than max_model_len=max_total_tokens=8192. Please request fewer output tokens.",
			"max_tokens must be <= 8192",
			"max_tokens must be at least 1, got -1.",
			"`max_tokens` must be less than or equal to `8192`, the maximum value for `max_tokens` is less than the `context_window` for this model",
			"This model's maximum context length is 8192 tokens. However, you requested 8204 tokens (12 in the messages, 8192 in the completion).",
			"'max_tokens' or 'max_completion_tokens' is too large: 9000. This model's maximum context length is 8192 tokens and your request has 12 input tokens",
			"ThrottlingException: input tokens exceed your allowance",
			"The model gpt-image-2 does not exist",
			"[{'type': 'missing', 'msg': 'Field required', 'input': 'Why is my prompt too long?'}]",
		},
	} {
		for _, message := range messages {
			failure := `{"message":` + plain.JSON(message) + `,"type":"invalid_request_error"}`
			testkit.Equal(t, kindOf(protocol.Rejection(400, `{"error":`+failure+`}`, errors.New(message))), want, message)
			testkit.Equal(t, kindOf(protocol.Reported(gjson.Parse(failure))), want, "in a stream: "+message)
		}
	}
}

func TestStatusAndCodeDecideTheFault(t *testing.T) {
	const rejected, unavailable = string(wire.FaultRejected), string(wire.FaultUnavailable)
	full := rejected + ": " + wire.ErrContextFull.Error()
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{413, "<html>Request Entity Too Large</html>", full},
		{500, "Context size has been exceeded.", full},
		{500, "Oops.", unavailable},
		{413, `{"error":{"message":"Request too large on tokens per minute (TPM): Limit 6000, Requested 9000","code":"rate_limit_exceeded"}}`, full},
		{413, `{"error":{"message":"Request too large on output tokens per minute (OTPM): Limit 6000, Requested 9000"}}`, rejected},
		{400, `{"error":{"code":"tool_use_failed","failed_generation":"I will read the image, unless the input is too long."}}`, rejected},
		{422, `{"detail":[{"msg":"Extra inputs are not permitted","input":"invalid image"}]}`, rejected},
		{400, `{"error":{"message":"Input is too long.","request":"` + strings.Repeat("x", 9999) + `"}}`, full},
		{409, "", unavailable},
		{429, "Too many tokens this minute. Please reduce the length of the messages.", unavailable},
	} {
		testkit.Equal(t, kindOf(protocol.Rejection(c.status, c.body, io.EOF)), c.want, c.body)
	}
	for code, want := range map[string]string{
		"bio_policy": string(wire.FaultRefused), "misalignment_policy_violation": string(wire.FaultRefused),
		"image_too_large": string(wire.FaultRejected) + ": " + wire.ErrImageRefused.Error(),
		"server_error":    unavailable, "rate_limit_exceeded": unavailable,
	} {
		testkit.Equal(t, kindOf(protocol.Reported(gjson.Parse(`{"code":"`+code+`","message":"No."}`))), want, code)
	}
	limited := `{"code":"rate_limit_exceeded","message":"Input tokens exceed your limit for this minute."}`
	testkit.Equal(t, kindOf(protocol.Reported(gjson.Parse(limited))), unavailable, "a rate limit in a stream")
}

// FuzzRejection checks that any error response is a fault that keeps its status.
func FuzzRejection(f *testing.F) {
	f.Add(`[{"error":{"message":"{\"input\":1,\"a\":\"context length is 8, 9 output tokens\"}"}}]`)
	f.Fuzz(func(t *testing.T, body string) {
		failed, ok := errors.AsType[*wire.ModelError](protocol.Rejection(400, body, io.EOF))
		if !ok || failed.Fault != wire.FaultRejected || failed.Status != 400 {
			t.Errorf("%q became %v", body, failed)
		}
	})
}

func TestEventsAreReadAsServersWriteThem(t *testing.T) {
	const first = "data: {\"n\":1}\n\n"
	for body, want := range map[string]string{
		"\uFEFF" + first + "data: {\"n\":\ndata: 2}\n\n":                    "1 2 no fault",
		"data: {\"n\":1}\ndata: {\"n\":2}":                                  "1 2 no fault",
		"id: 7\nretry: 9\nevent: ping\ndata: hello\n\n" + first:             "1 no fault",
		first + "data: [DONE]\n\ndata: {\"n\":2}\n\n":                       "1 no fault",
		first + "data: {\"n\":\n\n":                                         "1 " + string(wire.FaultMalformed),
		first + "error: {\"code\":400,\"message\":\"No.\"}\n\n":             "1 " + string(wire.FaultRejected),
		first + "event: error\ndata: out of memory\n\n":                     "1 " + string(wire.FaultUnavailable),
		first + "data: {\"object\":\"error\",\"type\":\"BadRequestError\"}": "1 " + string(wire.FaultRejected),
		first + "{\n  \"error\": {\n    \"code\": 503\n  }\n}\n":            "1 " + string(wire.FaultUnavailable),
		first + "data: {\"error\":\"input length exceeds context length\"}": "1 " + string(wire.FaultRejected) + ": " + wire.ErrContextFull.Error(),
	} {
		var got []string
		_, err := protocol.ReadBody(io.NopCloser(strings.NewReader(body)), func(event gjson.Result) error {
			got = append(got, event.Get("n").Raw)
			return nil
		})
		testkit.Equal(t, strings.Join(append(got, kindOf(err)), " "), want, body)
	}
}

func TestAnEditThatFailsIsReported(t *testing.T) {
	for object, path := range map[string]string{`"text"`: "a", `{"list":[1]}`: "list.key"} {
		var e protocol.Editor
		if got := e.Set(object, path, "1"); got != object || e.Err() == nil {
			t.Errorf("setting %s in %s gave %s and the error %v", path, object, got, e.Err())
		}
	}
}

func TestCauseAndBlameAreReadFromTheWords(t *testing.T) {
	for message, want := range map[string]wire.Cause{
		"Invalid schema for function 'heat': 'temperature' has no type.": wire.CauseSchema,
		"tools.3.name: String should match a pattern":                    wire.CauseTools,
		"Too many tools.": wire.CauseTools,
		"Too much media: 0 document pages + 101 images > 100": wire.CauseImageCount,
		"Could not process image":                             wire.CauseImage,
		"temperature must be at most 1":                       wire.CauseOutside,
		"This model does not support tools.":                  wire.CauseOutside,
		"Each tool_use needs a tool_result.":                  "",
		"Bad request.":                                        "",
	} {
		testkit.Equal(t, rejection(400, `{"message":`+plain.JSON(message)+`}`).Cause, want, message)
	}
	blame := rejection(400, `{"message":"Invalid schema for 'get-rate'.","param":"tools[0].function_declarations[12]"}`).Blame
	testkit.Equal(t, slices.Contains(blame.Names, "get-rate"), true, "the name is blamed")
	testkit.Equal(t, blame.HasPosition && blame.Position == 12, true, "the inner position is blamed")
}

func TestAnthropicsCodeDecidesBeforeItsWording(t *testing.T) {
	for _, c := range []struct {
		status        int
		code, message string
		want          wire.Cause
	}{
		{400, "media_processing_failed", "Request failed.", wire.CauseImage},
		{400, "image_dimensions_too_large", "The prompt is too long.", wire.CauseImage},
		{400, "request_json_values_limit_exceeded", "Request failed.", wire.CauseContextFull},
		{400, "available_tools_limit_exceeded", "They exceed the context limit.", wire.CauseTools},
		{400, "organization_media_urls_disabled", "An image by URL is not allowed.", wire.CauseOutside},
		{429, "enforced_spend_limit_reached", "Request failed.", wire.CauseOutside},
		{400, "a_code_of_the_future", "The prompt is too long.", wire.CauseContextFull},
	} {
		failure := `{"message":"` + c.message + `","type":"invalid_request_error","details":{"error_code":"` + c.code + `"}}`
		inStream, _ := errors.AsType[*wire.ModelError](protocol.Reported(gjson.Parse(failure)))
		for _, failed := range []*wire.ModelError{rejection(c.status, failure), inStream} {
			testkit.Equal(t, failed.Fault, wire.FaultRejected, c.code)
			testkit.Equal(t, failed.Cause, c.want, c.code)
		}
	}
}

func rejection(status int, failure string) *wire.ModelError {
	failed, _ := errors.AsType[*wire.ModelError](protocol.Rejection(status, `{"error":`+failure+`}`, io.EOF))
	return failed
}
