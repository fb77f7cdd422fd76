package geminiwire_test

import (
	"context"
	"encoding/json"
	"net/http"
	"testing"

	"google.golang.org/genai"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/geminiwire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/canned"
)

const (
	flash = "gemini-3.6-flash"
	key   = "test-key-0123456789"
	sayOK = `{"candidates":[{"content":{"role":"model","parts":[{"text":"OK."}]},"finishReason":"STOP"}]}`
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func newClient(t *testing.T, config genai.ClientConfig) *genai.Client {
	t.Helper()
	client, err := genai.NewClient(t.Context(), &config)
	testkit.Check(t, err)
	return client
}

// inMemory returns the config of a Gemini API client whose requests go to send.
func inMemory(send roundTripper) genai.ClientConfig {
	return genai.ClientConfig{
		Backend: genai.BackendGeminiAPI, APIKey: key,
		HTTPClient: &http.Client{Transport: send}, HTTPOptions: genai.HTTPOptions{BaseURL: canned.URL},
	}
}

// localModel returns a model on the local provider at url.
func localModel(t *testing.T, url string, backend genai.Backend, name string) binder.Model {
	t.Helper()
	return geminiwire.New(newClient(t, genai.ClientConfig{Backend: backend, APIKey: key, HTTPOptions: genai.HTTPOptions{BaseURL: url}}), name, nil)
}

// oneTool returns a toolset whose tool, look, has this schema and result. It adds the arguments of each call to ran.
func oneTool(t *testing.T, schema string, result catalog.Result, ran *[]string) binder.Tools {
	t.Helper()
	cat, err := catalog.NewBuilder().Add("app", catalog.Tool{
		Name: "look", Description: "Look.", Schema: json.RawMessage(schema),
		Handler: func(_ context.Context, arguments json.RawMessage) (catalog.Result, error) {
			*ran = append(*ran, string(arguments))
			return result, nil
		},
	}).Build()
	testkit.Check(t, err)
	return binder.Tools{Catalog: cat, All: true}
}
