package clients

import (
	"testing"

	"google.golang.org/genai"

	"github.com/toolcrib/toolcrib/requesttools/transport"
)

func TestGenAI(t *testing.T) {
	prove(t, appends, func(a *app) string {
		config := &genai.ClientConfig{Backend: genai.BackendGeminiAPI, APIKey: apiKey, HTTPOptions: genai.HTTPOptions{BaseURL: a.url}}
		config.HTTPClient = transport.New(nil).Client()
		client, err := genai.NewClient(a.Context(), config)
		a.check(err)

		functions := new(genai.Tool)
		for _, d := range a.tools {
			parameters := &genai.Schema{Type: genai.TypeObject, Properties: map[string]*genai.Schema{"id": {Type: genai.TypeString}}}
			functions.FunctionDeclarations = append(functions.FunctionDeclarations, &genai.FunctionDeclaration{Name: d.Name, Description: d.Description, Parameters: parameters})
		}
		chat, err := client.Chats.Create(a.Context(), "gemini-3-pro", &genai.GenerateContentConfig{Tools: []*genai.Tool{functions}}, nil)
		a.check(err)

		var answer string
		for next := []*genai.Part{{Text: question}}; len(next) > 0; {
			reply := genAIReply(a, chat, next)
			next = nil
			for _, part := range reply {
				if call := part.FunctionCall; call != nil {
					result := &genai.FunctionResponse{ID: call.ID, Name: call.Name, Response: map[string]any{"output": a.dispatch(call.Name)}}
					next = append(next, &genai.Part{FunctionResponse: result})
				} else if !part.Thought {
					answer += part.Text
				}
			}
		}
		return answer
	})
}

func genAIReply(a *app, chat *genai.Chat, parts []*genai.Part) (reply []*genai.Part) {
	if !a.stream {
		response, err := chat.Send(a.Context(), parts...)
		a.check(err)
		return response.Candidates[0].Content.Parts
	}
	for response, err := range chat.SendStream(a.Context(), parts...) {
		a.check(err)
		reply = append(reply, response.Candidates[0].Content.Parts...)
	}
	return reply
}
