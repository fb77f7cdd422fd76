package geminiwire_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"google.golang.org/genai"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/geminiwire"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/canned"
)

// The wire builds its own requests, so the SDK's are the measure of them.
func TestRequestsGoWhereTheSDKSendsThem(t *testing.T) {
	onVertex := func(c *genai.ClientConfig) {
		c.Backend, c.APIKey, c.Project, c.Location = genai.BackendVertexAI, "", "p", "europe-west4"
	}
	for name, configure := range map[string]func(*genai.ClientConfig){
		"Gemini API": func(*genai.ClientConfig) {},
		"gateway": func(c *genai.ClientConfig) {
			c.HTTPOptions = genai.HTTPOptions{BaseURL: canned.URL + "/my google/", APIVersion: "v1beta", Headers: http.Header{"x-team": {"blue"}}}
		},
		"Vertex AI":         onVertex,
		"Vertex with a key": func(c *genai.ClientConfig) { c.Backend = genai.BackendVertexAI },
		"Vertex collection": func(c *genai.ClientConfig) {
			onVertex(c)
			c.HTTPOptions.BaseURLResourceScope = genai.ResourceScopeCollection
		},
	} {
		t.Run(name, func(t *testing.T) {
			var seen []string
			config := inMemory(func(req *http.Request) (*http.Response, error) {
				seen = append(seen, fmt.Sprint(req.URL, req.Header["X-Goog-Api-Key"], req.Header["X-Team"], req.Header["Content-Type"]))
				return canned.New(canned.Stream(sayOK)).Do(req)
			})
			configure(&config)
			client := newClient(t, config)
			for _, model := range []string{flash, "models/m", "tunedModels/m", "google/m", "publishers/google/models/m", "projects/q/locations/us/endpoints/1"} {
				seen = nil
				_, _ = client.Models.GenerateContent(t.Context(), model, genai.Text("Hi."), nil) // only the request matters
				for _, err := range client.Models.GenerateContentStream(t.Context(), model, genai.Text("Hi."), nil) {
					testkit.Check(t, err)
				}
				for _, onText := range []func(string){nil, func(string) {}} {
					_, err := geminiwire.New(client, model, nil).Generate(t.Context(), &binder.Request{OnText: onText})
					testkit.Check(t, err)
				}
				testkit.Equal(t, seen[2:], seen[:2], model)
			}
		})
	}
}

func TestSettingsAreSentAsTheSDKWritesThem(t *testing.T) {
	c := canned.New(sayOK)
	config := inMemory(c.Do)
	config.HTTPOptions.ExtraBody = map[string]any{"serviceTier": "flex"}
	config.HTTPOptions.ExtrasRequestProvider = func(body map[string]any) map[string]any {
		body["store"] = false
		return body
	}
	model := geminiwire.New(newClient(t, config), flash, &geminiwire.Options{Request: genai.GenerateContentConfig{
		MaxOutputTokens: 99,
		ThinkingConfig:  &genai.ThinkingConfig{IncludeThoughts: true},
		Tools:           []*genai.Tool{{GoogleSearch: &genai.GoogleSearch{}}},
	}})
	testkit.Equal(t, len(c.Requests), 0, "requests made by New")
	_, err := binder.Loop{Model: model, System: "Be brief."}.Run(t.Context(), new(binder.Conversation), "Hi.")
	testkit.Check(t, err)
	testkit.Equal(t, c.Sent("[generationConfig,serviceTier,store,tools,systemInstruction.parts.0.text]"),
		`[{"maxOutputTokens":99,"thinkingConfig":{"includeThoughts":true}},"flex",false,[{"googleSearch":{}}],"Be brief."]`, "body")
}

func TestOptionsThatCannotWorkAreReported(t *testing.T) {
	client := newClient(t, inMemory(canned.New(sayOK).Do))
	with := func(request genai.GenerateContentConfig) binder.Model {
		return geminiwire.New(client, flash, &geminiwire.Options{Request: request})
	}
	calling := func(c genai.FunctionCallingConfig) binder.Model {
		return with(genai.GenerateContentConfig{ToolConfig: &genai.ToolConfig{FunctionCallingConfig: &c}})
	}
	noScheme := inMemory(canned.New(sayOK).Do)
	noScheme.HTTPOptions.BaseURL = "localhost"
	for want, model := range map[string]binder.Model{
		"genai.NewClient":      geminiwire.New(nil, flash, nil),
		"no name":              geminiwire.New(client, "", nil),
		"invalid model":        geminiwire.New(client, "../files", nil),
		"BaseURL":              geminiwire.New(newClient(t, noScheme), flash, nil),
		"cannot do the mode":   geminiwire.New(client, flash, &geminiwire.Options{Mode: binder.ModePositional}),
		"systemInstruction":    with(genai.GenerateContentConfig{SystemInstruction: genai.NewContentFromText("Hi.", genai.RoleUser)}),
		"cachedContent":        with(genai.GenerateContentConfig{CachedContent: "cachedContents/1"}),
		"several candidates":   with(genai.GenerateContentConfig{CandidateCount: 2}),
		"HTTPOptions":          with(genai.GenerateContentConfig{HTTPOptions: &genai.HTTPOptions{}}),
		"only supported in":    with(genai.GenerateContentConfig{AudioTimestamp: true}),
		"functionDeclarations": with(genai.GenerateContentConfig{Tools: []*genai.Tool{{FunctionDeclarations: []*genai.FunctionDeclaration{{Name: "f"}}}}}),
		"allowedFunctionNames": calling(genai.FunctionCallingConfig{AllowedFunctionNames: []string{"f"}}),
	} {
		_, wireErr := model.Wire()
		_, err := model.Generate(t.Context(), new(binder.Request))
		if err == nil || !errors.Is(err, wireErr) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v and %v, want an error with %q", wireErr, err, want)
		}
	}
}

func rateLimit(delay, quota string) canned.Response {
	return canned.Response{Status: http.StatusTooManyRequests, Body: `{"error":{"code":429,"message":"Slow down.","status":"RESOURCE_EXHAUSTED","details":[
		{"@type":"type.googleapis.com/google.rpc.QuotaFailure","violations":[{"quotaId":"GenerateRequests` + quota + `PerProjectPerModel"}]},
		{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":"` + delay + `"}]}}`}
}

func TestRetriesFollowTheHintsInTheBody(t *testing.T) {
	inList := rateLimit("3s", "PerMinute")
	inList.Body = "[" + inList.Body + "]"
	for name, c := range map[string]struct {
		first    canned.Response
		attempts *int32
		requests int
		waited   time.Duration
	}{
		"a fractional delay":          {rateLimit("17.25s", "PerMinute"), nil, 2, 17250 * time.Millisecond},
		"an error in a list":          {inList, nil, 2, 3 * time.Second},
		"a daily quota":               {rateLimit("1s", "PerDay"), nil, 1, 0},
		"too long a delay":            {rateLimit("3600s", "PerMinute"), nil, 1, 0},
		"a client that never repeats": {rateLimit("1s", "PerMinute"), new(int32(1)), 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			testkit.Bubble(t, func(t *testing.T) { // its clock is a fake one
				server := &canned.Client{Responses: []canned.Response{c.first, {Body: sayOK}}}
				config := inMemory(server.Do)
				config.HTTPOptions.RetryOptions = &genai.HTTPRetryOptions{Attempts: c.attempts}
				start := time.Now()
				_, err := geminiwire.New(newClient(t, config), flash, nil).Generate(t.Context(), new(binder.Request))
				testkit.Equal(t, len(server.Requests), c.requests, "requests")
				testkit.Equal(t, time.Since(start), c.waited, "wait")
				if c.requests > 1 {
					testkit.Check(t, err)
					return
				}
				sdkErr, _ := errors.AsType[genai.APIError](err)
				testkit.Equal(t, canned.FaultOf(err), binder.FaultUnavailable, "fault")
				testkit.Equal(t, sdkErr.Status, "RESOURCE_EXHAUSTED", "the SDK's error")
			})
		})
	}
}

func TestTheClientsTimeoutHolds(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		config := inMemory(func(req *http.Request) (*http.Response, error) {
			<-req.Context().Done()
			return nil, req.Context().Err()
		})
		config.HTTPOptions.Timeout = new(time.Minute)
		_, err := geminiwire.New(newClient(t, config), flash, nil).Generate(t.Context(), new(binder.Request))
		testkit.Equal(t, errors.Is(err, context.DeadlineExceeded), true, "timed out")
	})
}

func TestEchoedCredentialsAreNeverPrinted(t *testing.T) {
	const token = "access-token-9876543210"
	const echo = `bad key ` + key + ` or ` + token
	for name, response := range map[string]canned.Response{
		"error":            {Status: 400, Body: `{"error":{"code":400,"message":"` + echo + `","details":[{"key":"` + key + `"}]}}`},
		"plain text":       {Status: 403, Body: echo},
		"in a stream":      {Body: canned.Stream(`{"error":{"code":500,"message":"` + echo + `"}}`)},
		"bare in a stream": {Body: canned.Stream(`{"candidates":[]}`) + `{"error":{"code":500,"message":"` + echo + `"}}`},
		"finish message":   {Body: `{"candidates":[{"finishReason":"OTHER","finishMessage":"` + echo + `"}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			server := &canned.Client{Responses: []canned.Response{response}}
			client := newClient(t, inMemory(func(req *http.Request) (*http.Response, error) {
				req = req.Clone(req.Context()) // as Google Cloud's credentials do
				req.Header.Set("Authorization", "Bearer "+token)
				return server.Do(req)
			}))
			_, err := geminiwire.New(client, flash, nil).Generate(t.Context(), new(binder.Request))
			sdkErr, _ := errors.AsType[genai.APIError](err)
			printed := fmt.Sprintf("%v %+v %#v", err, errors.Unwrap(err), sdkErr)
			if !strings.Contains(printed, "bad key") || strings.Contains(printed, key) || strings.Contains(printed, token) {
				t.Errorf("got %s, want the message without the credentials", printed)
			}
		})
	}
}
