package geminiwire_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"google.golang.org/genai"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/binder/geminiwire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/canned"
	"github.com/toolcrib/toolcrib/internal/testkit/testserver"
)

// Each model differs in its IDs, its signatures or where it takes images, and
// none takes another's signatures.
func TestOneConversationMovesOverModelsAndBackends(t *testing.T) {
	for _, stream := range []bool{false, true} {
		server := testserver.Start(t, func(p bindertest.Prompt) bindertest.Reply {
			if p.Messages[len(p.Messages)-1].Text != "Go." {
				return bindertest.Reply{Text: "Seen.", Think: true}
			}
			call := bindertest.Call{Name: "look", Arguments: `{"id":12345678901234567891}`}
			return bindertest.Reply{Think: true, Calls: []bindertest.Call{call, call}}
		}, nil)
		var ran []string
		var conv binder.Conversation
		loop := binder.Loop{MaxSteps: 1, Tools: oneTool(t, `{"type":"object","properties":{"id":{"type":"integer"}}}`, catalog.Result{Parts: []catalog.Part{canned.Picture(2)}}, &ran)}
		if stream {
			loop.OnText = func(context.Context, string) {}
		}
		var models []binder.Model
		for _, backend := range []genai.Backend{genai.BackendGeminiAPI, genai.BackendVertexAI} {
			for _, name := range []string{flash, "gemini-3-pro-preview", "gemini-2.5-pro"} {
				models = append(models, localModel(t, server.URL, backend, name))
			}
		}
		for _, caller := range models {
			for _, reader := range models {
				conv, ran = binder.Conversation{}, nil
				loop.Model = caller
				if _, err := loop.Run(t.Context(), &conv, "Go."); !errors.Is(err, binder.ErrStepLimit) {
					t.Fatal(err)
				}
				loop.Model = reader // in the middle of a turn, where signatures are checked
				reply, err := loop.Send(t.Context(), &conv, binder.Input{})
				testkit.Check(t, err)
				testkit.Equal(t, reply.Text, "Seen.", "text")
				testkit.Equal(t, ran, []string{`{"id":12345678901234567891}`, `{"id":12345678901234567891}`}, "arguments")

				all := server.Exchanges()
				last := all[len(all)-1]
				testkit.Equal(t, strings.Count(string(last.Body), "inlineData"), 2, "images")
				testkit.Equal(t, strings.Contains(string(last.Body), `"thought":true`), reader == caller, "thinking is replayed")
			}
		}
	}
}

func TestEnumsThatGeminiRefusesAreEnforcedLocally(t *testing.T) {
	server := testserver.Start(t, bindertest.Replies(
		bindertest.Use("look", `{"size":3}`), bindertest.Use("look", `{"size":2,"kind":""}`), bindertest.Say("OK."),
	), nil)
	var ran []string
	const schema = `{"type":"object","properties":{"size":{"enum":[1,2]},"kind":{"enum":["a",""]}}}`
	loop := binder.Loop{Model: localModel(t, server.URL, genai.BackendGeminiAPI, "tunedModels/mine"), Tools: oneTool(t, schema, catalog.TextResult("ok"), &ran)}
	_, err := loop.Run(t.Context(), new(binder.Conversation), "Go.")
	testkit.Check(t, err)
	testkit.Equal(t, ran, []string{`{"size":2,"kind":""}`}, "ran")
	testkit.Equal(t, gjson.GetBytes(server.Exchanges()[0].Prompt.Tools[0].Schema, "properties.@values.#.enum").Raw, `[["a"]]`,
		"enums sent")
}

func TestAFullContextAndARefusedImageCanBeTold(t *testing.T) {
	for fault, want := range map[bindertest.Fault]error{bindertest.FaultContextFull: binder.ErrContextFull, bindertest.FaultImageRefused: binder.ErrImageRefused} {
		server := testserver.Start(t, bindertest.Replies(bindertest.Reply{Fault: fault}), nil)
		hello := binder.Turn{Message: binder.Message{Role: binder.RoleUser, Parts: []catalog.Part{catalog.Text("Hi.")}}}
		_, err := localModel(t, server.URL, genai.BackendVertexAI, flash).Generate(t.Context(), &binder.Request{Turns: []binder.Turn{hello}})
		sdkErr, _ := errors.AsType[genai.APIError](err)
		if !errors.Is(err, want) || canned.FaultOf(err) != binder.FaultRejected || sdkErr.Status != "INVALID_ARGUMENT" {
			t.Errorf("got %v, want a rejection with %v and the SDK's error", err, want)
		}
	}
}

func TestRecordedResponsesDecodeAndAreReplayedWhole(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(testkit.Shared(t), "wire", "recorded-gemini", "*.json"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no recordings: %v", err)
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		testkit.Check(t, err)
		for _, x := range gjson.ParseBytes(data).Array() {
			t.Run(filepath.Base(file), func(t *testing.T) { checkRecording(t, x.Get("response").String()) })
		}
	}
}

// checkRecording compares our reading of a response with the SDK's.
func checkRecording(t *testing.T, body string) {
	t.Helper()
	server := canned.New(body)
	client := newClient(t, inMemory(server.Do))
	var events []*genai.GenerateContentResponse
	if strings.HasPrefix(body, "data:") {
		for event, err := range client.Models.GenerateContentStream(t.Context(), flash, nil, nil) {
			testkit.Check(t, err)
			events = append(events, event)
		}
	} else {
		whole, err := client.Models.GenerateContent(t.Context(), flash, nil, nil)
		testkit.Check(t, err)
		events = append(events, whole)
	}
	var text string
	var names, gotNames []string
	var signatures, replayed [][]byte
	for _, event := range events {
		for _, part := range event.Candidates[0].Content.Parts {
			text += part.Text
			if part.FunctionCall != nil {
				names = append(names, part.FunctionCall.Name)
			}
			if part.ThoughtSignature != nil {
				signatures = append(signatures, part.ThoughtSignature)
			}
		}
	}

	model := geminiwire.New(client, flash, nil)
	got, err := model.Generate(t.Context(), new(binder.Request))
	testkit.Check(t, err)
	for _, call := range got.Message.Calls {
		gotNames = append(gotNames, call.Name)
	}
	usage := events[len(events)-1].UsageMetadata
	testkit.Equal(t, got.Message.Text(), text, "text")
	testkit.Equal(t, gotNames, names, "calls")
	testkit.Equal(t, got.Usage, binder.Usage{Input: int(usage.PromptTokenCount), Output: int(usage.TotalTokenCount - usage.PromptTokenCount)},
		"usage")

	_, err = model.Generate(t.Context(), &binder.Request{Turns: []binder.Turn{{Message: got.Message}}})
	testkit.Check(t, err)
	var turn genai.Content
	testkit.Check(t, json.Unmarshal([]byte(server.Sent("contents.1")), &turn))
	for _, part := range turn.Parts {
		if part.ThoughtSignature != nil {
			replayed = append(replayed, part.ThoughtSignature)
		}
	}
	testkit.Equal(t, replayed, signatures, "signatures")
}

func TestHostedToolsGoBesideFunctionsOnEachBackend(t *testing.T) {
	for backend, want := range map[genai.Backend]bool{genai.BackendGeminiAPI: true, genai.BackendVertexAI: false} {
		server := testserver.Start(t, bindertest.Replies(bindertest.Say("OK.")), nil)
		client := newClient(t, genai.ClientConfig{Backend: backend, APIKey: key, HTTPOptions: genai.HTTPOptions{BaseURL: server.URL}})
		request := genai.GenerateContentConfig{Tools: []*genai.Tool{{GoogleSearch: &genai.GoogleSearch{}}}}
		loop := binder.Loop{Model: geminiwire.New(client, flash, &geminiwire.Options{Request: request}), Tools: oneTool(t, `{"type":"object"}`, catalog.Result{}, nil)}
		_, err := loop.Run(t.Context(), new(binder.Conversation), "Go.")
		testkit.Check(t, err)
		testkit.Equal(t, bytes.Contains(server.Exchanges()[0].Body, []byte(`"includeServerSideToolInvocations":true`)), want, backend.String())
	}
}
