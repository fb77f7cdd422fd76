package wiretest_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/canned"
)

// recordedPaths say where a real response has its calls' names, its text, and
// the counts that add up to its input.
var recordedPaths = map[string]struct{ calls, text, input, cached string }{
	"responses": {`output.#(type=="function_call")#.name`, `output.#(type=="message")#.content.0.text`, "usage.input_tokens", "usage.input_tokens_details.cached_tokens"},
	"chat":      {`choices.0.message.tool_calls.#.function.name`, `choices.0.message.content`, "usage.prompt_tokens", "usage.prompt_tokens_details.cached_tokens"},
	"anthropic": {`content.#(type=="tool_use")#.name`, `content.#(type=="text")#.text`, "usage.[input_tokens,cache_read_input_tokens,cache_creation_input_tokens]", "usage.cache_read_input_tokens"},
}

func strs(v gjson.Result) (all []string) {
	for _, item := range v.Array() {
		all = append(all, item.Str)
	}
	return all
}

func TestRecordedResponsesDecodeAndTheirReplayFitsTheSchema(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(testkit.Shared(t), "wire", "recorded", "*.json"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no recordings: %v", err)
	}
	schemas := requestSchemas(t)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			data, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			api, _, _ := strings.Cut(filepath.Base(file), "-")
			for _, x := range gjson.GetBytes(data, "#(status==200)#").Array() {
				w, response, paths := target{api: api, model: x.Get("request.model").Str}, x.Get("response"), recordedPaths[api]
				client := canned.New(response.Raw)
				model := w.connect(canned.URL, client, 0)
				got, err := model.Generate(t.Context(), new(binder.Request))
				if err != nil {
					t.Fatal(err)
				}
				var names []string
				for _, call := range got.Message.Calls {
					names = append(names, call.Name)
				}
				input := 0
				for _, n := range response.Get(paths.input).Array() {
					input += int(n.Int())
				}
				testkit.Equal(t, names, strs(response.Get(paths.calls)), "calls")
				testkit.Equal(t, got.Message.Text(), strings.Join(strs(response.Get(paths.text)), "\n"), "text")
				testkit.Equal(t, []int{got.Usage.Input, got.Usage.CacheRead}, []int{input, int(response.Get(paths.cached).Int())},
					"input and cache reads")

				loop := binder.Loop{Model: model, MaxSteps: 1}
				var conv binder.Conversation
				for range 2 {
					_, _ = loop.Run(t.Context(), &conv, "Go.") // a reply with calls meets the step limit
				}
				if err := schemas[api].Validate(client.Requests[2].Body.Value()); err != nil {
					t.Errorf("%.2000v", err)
				}
			}
		})
	}
}

// requestSchemas is for requests that the local providers cannot take, because
// they hold real signatures. Patterns that Go cannot read match anything.
func requestSchemas(t *testing.T) map[string]*jsonschema.Schema {
	compiler := jsonschema.NewCompiler()
	compiler.UseRegexpEngine(func(pattern string) (jsonschema.Regexp, error) {
		if strings.Contains(pattern, `\u`) {
			pattern = ""
		}
		return regexp.Compile(pattern)
	})
	schemas := map[string]*jsonschema.Schema{}
	for api, name := range map[string]string{"responses": "openai-responses", "chat": "openai-chat", "anthropic": "anthropic-beta-messages"} {
		schemas[api] = compiler.MustCompile(filepath.Join(testkit.Shared(t), "wire", name+".schema.json"))
	}
	return schemas
}
