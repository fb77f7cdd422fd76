package wiretest_test

import (
	"testing"

	"github.com/sashabaranov/go-openai"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/openaiwire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/canned"
)

func TestAllowedModeSwitchesToolsAndKeepsTheCache(t *testing.T) {
	each(t, allowing, func(t *testing.T, a *agent) {
		a.reloads = true
		a.send(message("+a"), load("b"), a.use("b", 1))
		testkit.Equal(t, a.last().Prompt.ToolNames(), []string{"a", "b", "load"}, "callable")
		a.send(message("-a"), a.use("a", 2), a.use("c", 3), a.use("b", 4))
		testkit.Equal(t, a.last().Prompt.ToolNames(), []string{"b", "load"}, "callable")
		testkit.Equal(t, a.ran, []string{"b v1 1", "b v1 4"}, "calls")
		testkit.Equal(t, a.breaks, nil, "cache breaks")
		all := a.server.Exchanges()
		for i := 1; i < len(all); i++ {
			testkit.Equal(t, cached(all[i-1], all[i]), true, "read from the cache")
		}
	})
}

func TestAllowedModeNarrowsTheUsersChoiceAndSparesHostedTools(t *testing.T) {
	hosted := []openai.ResponseTool{{Type: "mcp", Parameters: map[string]any{"server_label": "docs", "server_url": canned.URL}}}
	const f, docs = `{"type":"function","name":"f"}`, `{"type":"mcp","server_label":"docs"}`
	for _, c := range []struct {
		request openai.CreateResponseRequest
		allowed []string
		want    string
	}{
		{openai.CreateResponseRequest{}, nil, ""},
		{openai.CreateResponseRequest{}, []string{}, `"none"`},
		{openai.CreateResponseRequest{Tools: hosted}, []string{}, `{"type":"allowed_tools","mode":"auto","tools":[` + docs + `]}`},
		{openai.CreateResponseRequest{ToolChoice: "required"}, []string{"f"}, `{"type":"allowed_tools","mode":"required","tools":[` + f + `]}`},
		{openai.CreateResponseRequest{ToolChoice: "none"}, []string{"f"}, `"none"`},
	} {
		client := canned.New(`{"output":[]}`)
		config := openai.DefaultConfig(apiKey)
		config.BaseURL, config.HTTPClient = canned.URL, client
		model := openaiwire.Responses(config, "m", &openaiwire.ResponsesOptions{Mode: binder.ModeAllowed, Request: c.request})
		if _, err := model.Generate(t.Context(), &binder.Request{Tools: []catalog.Definition{{Name: "f", Schema: "{}"}}, Allowed: c.allowed}); err != nil {
			t.Fatal(err)
		}
		testkit.Equal(t, client.Sent("tool_choice"), c.want, "tool_choice")
	}
}
