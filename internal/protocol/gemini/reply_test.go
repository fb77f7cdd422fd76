package gemini_test

import (
	"io"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/portable"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/protocol/gemini"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/canned"
)

var codec = gemini.New(protocol.Target{Host: "generativelanguage.googleapis.com", Model: "gemini-3.6-flash"})

const call = `{"functionCall":{"id":"c1","name":"f","args":{"n":1}},"thoughtSignature":"c2ln"}`

// event returns a response with these parts. The finish reason may be empty.
func event(finish string, parts ...string) string {
	return `{"candidates":[{"content":{"role":"model","parts":[` + strings.Join(parts, ",") + `]},"finishReason":"` + finish + `"}]}`
}

// generate answers each request with the next body, and then with the last again. It also returns the requests.
func generate(req *wire.Request, bodies ...string) (resp wire.Response, sent []string, err error) {
	resp, err = codec.Generate("{}", req, func(body string, _ bool) (io.ReadCloser, error) {
		sent = append(sent, body)
		return io.NopCloser(strings.NewReader(bodies[min(len(sent), len(bodies))-1])), nil
	})
	return resp, sent, err
}

func failingBodies() map[string]wire.Fault {
	faults := map[string]wire.Fault{
		event("MAX_TOKENS", call):   wire.FaultTruncated,
		event("CONTINUATION", call): wire.FaultTruncated, // it has no token
		event("", call):             wire.FaultMalformed,
		event("STOP", `"text"`):     wire.FaultMalformed,

		event("STOP", `{"functionCall":{"name":"f","willContinue":true}}`):                  wire.FaultMalformed,
		`{"promptFeedback":{"blockReason":"OTHER"}}`:                                        wire.FaultRefused,
		canned.Stream(event("", call)):                                                      wire.FaultMalformed,
		canned.Stream(event("SAFETY", call), event("STOP")):                                 wire.FaultRefused,
		canned.Stream(event("", call), event("STOP", strings.Replace(call, ":1", ":2", 1))): wire.FaultMalformed,
		canned.Stream(event("", call), `{"error":{"code":503,"message":"Overloaded."}}`):    wire.FaultUnavailable,
		canned.Stream(event("", call)) + "{\n\"error\": {\"code\": 429}\n}\n":               wire.FaultUnavailable,
	}
	for _, reason := range strings.Fields("SAFETY RECITATION BLOCKLIST PROHIBITED_CONTENT SPII") {
		faults[event(reason, call)] = wire.FaultRefused
	}
	for _, reason := range strings.Fields("MALFORMED_FUNCTION_CALL MALFORMED_RESPONSE UNEXPECTED_TOOL_CALL TOO_MANY_TOOL_CALLS MISSING_THOUGHT_SIGNATURE OTHER NEW") {
		faults[event(reason, call)] = wire.FaultMalformed
	}
	return faults
}

func TestOnlyStopGivesCalls(t *testing.T) {
	for body, want := range failingBodies() {
		resp, _, err := generate(new(wire.Request), body)
		testkit.Equal(t, canned.FaultOf(err), want, body)
		testkit.Equal(t, resp.Message.Calls, nil, "calls")
	}
}

func TestStreamedTextIsJoinedButSignedPartsAreNot(t *testing.T) {
	var streamed []string
	resp, _, err := generate(&wire.Request{OnText: func(text string) { streamed = append(streamed, text) }}, canned.Stream(
		event("", `{"text":"Let me ","thought":true}`), event("", `{"text":"see.","thought":true}`, `{"text":"It is "}`),
		event("", `{"text":"<4>."}`, `{"executableCode":{"code":"2+2"}}`), event("STOP", `{"text":""}`, `{"text":"", "thoughtSignature":"c2ln"}`),
	))
	testkit.Check(t, err)
	testkit.Equal(t, streamed, []string{"It is ", "<4>."}, "streamed")
	testkit.Equal(t, resp.Message.Text(), "It is <4>.", "text")
	testkit.Equal(t, resp.Message.Native.JSON,
		`[{"text":"Let me see.","thought":true},{"text":"It is <4>."},{"executableCode":{"code":"2+2"}},{"text":"","thoughtSignature":"c2ln"}]`,
		"parts")
}

func TestABrokenOffReplyIsContinued(t *testing.T) {
	const first = `{"responseId":"r1","modelVersion":"m-001",
		"candidates":[{"content":{"parts":[{"text":"One, "}]},"finishReason":"CONTINUATION","continuationToken":"dG9r"}],
		"usageMetadata":{"promptTokenCount":100,"cachedContentTokenCount":60,"toolUsePromptTokenCount":7,"candidatesTokenCount":2,"thoughtsTokenCount":30}}`
	resp, sent, err := generate(new(wire.Request), first, canned.Stream(
		`{"usageMetadata":{"promptTokenCount":1}}`, `{"usageMetadata":{"promptTokenCount":110,"candidatesTokenCount":3}}`, event("STOP", `{"text":"two."}`),
	))
	testkit.Check(t, err)
	testkit.Equal(t, sent, []string{`{"contents":[]}`, `{"contents":[],"continuationToken":"dG9r"}`}, "requests")
	testkit.Equal(t, resp.Message.Text(), "One, two.", "text")
	testkit.Equal(t, resp.Usage, wire.Usage{Input: 217, CacheRead: 60, Output: 35}, "usage")
	testkit.Equal(t, []string{resp.ID, resp.Model, resp.Finish}, []string{"r1", "m-001", "STOP"}, "labels")

	_, sent, err = generate(new(wire.Request), first)
	testkit.Equal(t, canned.FaultOf(err), wire.FaultTruncated, "a reply without end")
	testkit.Equal(t, len(sent), 11, "its requests")
}

// replayed returns the contents that replay a reply, once the binder has recorded its call as recorded.
func replayed(t *testing.T, part string, recorded wire.Call) gjson.Result {
	t.Helper()
	resp, _, err := generate(new(wire.Request), event("STOP", part))
	testkit.Check(t, err)
	resp.Message.Calls = []wire.Call{recorded}
	result := wire.Message{Role: wire.RoleTool, Results: []wire.Result{{CallID: recorded.ID, IsError: true, Parts: []catalog.Part{catalog.Text("No.")}}}}
	_, sent, err := generate(&wire.Request{Turns: []wire.Turn{{Message: resp.Message}, {Message: result}}}, event("STOP"))
	testkit.Check(t, err)
	testkit.Equal(t, gjson.Get(sent[0], "contents.0.role").Str, "user", "first role")
	return gjson.Get(sent[0], "contents")
}

func TestACallGoesBackUnderTheModelsOwnNameAndID(t *testing.T) {
	guessed := strings.Replace(call, `"f"`, `"default_api.f"`, 1)
	contents := replayed(t, guessed, wire.Call{ID: "call_7", Name: "default_api_f", Arguments: `{"n": 1}`})
	testkit.Equal(t, contents.Get("1.parts.0").Raw, guessed, "call")
	testkit.Equal(t, contents.Get("2.parts.0").Raw, `{"functionResponse":{"id":"c1","name":"default_api.f","response":{"error":"No."}}}`,
		"result")
}

func TestAMendedCallLosesItsSignature(t *testing.T) {
	contents := replayed(t, strings.Replace(call, `{"n":1}`, `[1]`, 1), wire.Call{ID: "c1", Name: "f", Arguments: "{}"})
	testkit.Equal(t, contents.Get("1.parts.0").Raw,
		`{"functionCall":{"id":"c1","name":"f","args":{}},"thoughtSignature":"skip_thought_signature_validator"}`, "call")
}

func FuzzAReplyIsAFaultOrCanBeReplayed(f *testing.F) {
	f.Add(event("STOP", `{"text":"Hi."}`, call))
	for body := range failingBodies() {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		_ = gemini.ReadRetryHint(body)
		resp, _, err := generate(new(wire.Request), body)
		if err != nil {
			testkit.Equal(t, canned.FaultOf(err) != "", true, "is a fault")
			return
		}
		for i, c := range resp.Message.Calls { // as the binder does
			resp.Message.Calls[i].Name, resp.Message.Calls[i].Arguments = portable.Replayable(c.Name, c.Arguments)
		}
		_, sent, err := generate(&wire.Request{Turns: []wire.Turn{{Message: resp.Message}}}, event("STOP"))
		testkit.Check(t, err)
		testkit.Equal(t, gjson.Valid(sent[0]), true, sent[0])
	})
}
