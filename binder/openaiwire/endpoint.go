package openaiwire

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/wire"
)

const (
	apiChat      = "chat"
	apiResponses = "responses"
	openAIHost   = "api.openai.com"
)

// An endpoint is what the two APIs' models have in common.
type endpoint struct {
	client *openai.Client
	wire   binder.Wire
	host   string
	base   string // the body of every request, before its tools and messages
	err    error
}

func newEndpoint(config openai.ClientConfig, api, model string, retries int) endpoint {
	e := endpoint{client: newClient(config, retries), wire: binder.Wire{API: api, Model: model}}
	u, err := url.Parse(config.BaseURL)
	switch {
	case model == "":
		e.err = errors.New("the model has no name")
	case err != nil || u.Hostname() == "":
		e.err = errors.New("the config's BaseURL is not a URL such as https://api.openai.com/v1; start from openai.DefaultConfig")
	default:
		e.host = u.Hostname()
	}
	return e
}

// Wire implements [binder.Model].
func (e *endpoint) Wire() (binder.Wire, error) {
	if e.err != nil {
		return e.wire, fmt.Errorf("openaiwire: %w", e.err)
	}
	return e.wire, nil
}

// provider is who can take back this endpoint's native replies.
func (e *endpoint) provider() string { return e.wire.API + "@" + e.host }

// baseBody encodes the user's request with extra laid over it; a nil there removes a field.
func baseBody(request any, extra map[string]any) (string, error) {
	body, err := plain.Marshal(request)
	if err != nil {
		return "", err
	}
	if !gjson.Get(body, "store").Exists() {
		body = wire.Set(body, "store", "false")
	}
	for _, key := range slices.Sorted(maps.Keys(extra)) {
		raw, err := plain.Marshal(extra[key])
		if err != nil {
			return "", err
		}
		if body = wire.Set(body, gjson.Escape(key), raw); extra[key] == nil {
			body = wire.Delete(body, gjson.Escape(key))
		}
	}
	return body, nil
}

// withTools returns body with tools, or without the fields that servers refuse when there are none.
func withTools(body string, tools []string, declaredLater bool) string {
	if len(tools) > 0 {
		return wire.Set(body, "tools", wire.Array(tools))
	}
	if body = wire.Delete(body, "tools"); declaredLater {
		return body
	}
	return wire.Delete(wire.Delete(body, "tool_choice"), "parallel_tool_calls")
}

// functionFields returns the members of a function's JSON object. strict is
// always among them, since Responses takes its absence for true.
func functionFields(d catalog.Definition) string {
	fields := `"name":"` + d.Name + `"`
	if d.Description != "" {
		fields += `,"description":` + plain.JSON(d.Description)
	}
	return fmt.Sprintf(`%s,"parameters":%s,"strict":%t`, fields, d.Schema, d.Strict)
}

// assistantText returns the text of another provider's reply as a message, which is the same on both APIs.
func assistantText(m binder.Message) string {
	return `{"role":"assistant","content":` + plain.JSON(m.Text()) + `}`
}

func dataURL(p catalog.Part) string {
	return "data:" + p.MediaType + ";base64," + base64.StdEncoding.EncodeToString(p.Data)
}

func hasImage(parts []catalog.Part) bool { return slices.ContainsFunc(parts, catalog.Part.IsImage) }

// contentText returns the text of a message's content, which is a string or a list of parts.
func contentText(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var text strings.Builder
	for _, part := range content.Array() {
		text.WriteString(part.Get("text").Str)
	}
	return text.String()
}

// usageOf reads usage whose input and output counts have these names.
func usageOf(usage gjson.Result, input, output string) binder.Usage {
	count := func(path string) int { return max(int(usage.Get(path).Int()), 0) }
	u := binder.Usage{
		Input: count(input), Output: count(output),
		CacheRead: count(input + "_details.cached_tokens"), CacheWrite: count(input + "_details.cache_write_tokens"),
	}
	u.Output = max(u.Output, count("total_tokens")-u.Input) // Gemini counts its thinking only in the total
	return u
}

// unstreamed passes on the text of a reply that came whole, even if a stream was asked for.
func unstreamed(req *binder.Request, resp binder.Response) {
	if text := resp.Message.Text(); req.OnText != nil && text != "" {
		req.OnText(text)
	}
}
