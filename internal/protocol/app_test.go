package protocol_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/protocol/anthropic"
	"github.com/toolcrib/toolcrib/internal/protocol/chat"
	"github.com/toolcrib/toolcrib/internal/protocol/responses"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testserver"
	"github.com/toolcrib/toolcrib/requesttools"
)

// A dialect is a codec, and the way that an app writes its protocol. The JSON has
// odd spacing, key order and numbers, which no trip through a decoder would keep.
type dialect struct {
	path        string
	modes       []binder.Mode
	readRequest func(string) (*protocol.AppRequest, error)
	readTools   func(string) (*protocol.AppTools, error)
	codec       func(protocol.Target) protocol.Rewriter

	body   string // with the tools and the messages
	tool   string // with a name and a description
	user   string // with a text
	call   string // with an ID, a name, and arguments as JSON and as a string
	result string // with an ID and a text
}

const oddSchema = `{"type": "object", "properties":{"z":{"maximum":9007199254740993},"a":{"type":"string"}}}`

var dialects = map[string]dialect{
	"chat": {
		path: "/v1/chat/completions", modes: []binder.Mode{binder.ModeAppend, binder.ModeAllowed},
		readRequest: chat.ReadRequest, readTools: chat.ReadTools, codec: func(t protocol.Target) protocol.Rewriter { return chat.New(t) },
		body:   `{"tools": [%s], "model": "gpt-4.1", "messages": [%s], "seed": 9007199254740993}`,
		tool:   `{"function": {"name":%q,"description":%q,"parameters":` + oddSchema + `},"type":"function"}`,
		user:   `{"content": %q,"role":"user"}`,
		call:   `{"role":"assistant", "tool_calls":[{"id":%[1]q,"type":"function","function":{"name":%[2]q,"arguments":%[3]q}}]}`,
		result: `{"tool_call_id":%q, "content":%q,"role":"tool"}`,
	},
	"responses": {
		path: "/v1/responses", modes: []binder.Mode{binder.ModePositional, binder.ModeAppend, binder.ModeAllowed},
		readRequest: responses.ReadRequest, readTools: responses.ReadTools, codec: func(t protocol.Target) protocol.Rewriter { return responses.New(t) },
		body:   `{"tools": [{"type": "web_search"},%s], "model": "gpt-5.5", "input": [%s], "top_p": 1.0}`,
		tool:   `{"name":%q, "description":%q,"parameters":` + oddSchema + `,"strict":false,"type":"function"}`,
		user:   `{"content": %q,"role":"user"}`,
		call:   `{"type":"function_call", "call_id":%[1]q,"name":%[2]q,"arguments":%[3]q}`,
		result: `{"call_id":%q, "output":%q,"type":"function_call_output"}`,
	},
	"anthropic": {
		path: "/v1/messages", modes: []binder.Mode{binder.ModePositional, binder.ModeDeferred, binder.ModeAppend},
		readRequest: anthropic.ReadRequest, readTools: anthropic.ReadTools, codec: func(t protocol.Target) protocol.Rewriter { return anthropic.New(t) },
		body:   `{"tools": [%s], "model": "claude-opus-5-5", "messages": [%s], "max_tokens": 99}`,
		tool:   `{"input_schema":` + oddSchema + `, "name":%q,"description":%q}`,
		user:   `{"content": %q,"role":"user"}`,
		call:   `{"content":[{"type":"tool_use", "id":%[1]q,"name":%[2]q,"input":%[3]s}],"role":"assistant"}`,
		result: `{"content":[{"tool_use_id":%q, "content":%q,"is_error":true,"type":"tool_result"}],"role":"user"}`,
	},
}

func (d dialect) request(tools, messages []string) string {
	return fmt.Sprintf(d.body, strings.Join(tools, ","), strings.Join(messages, ","))
}

func (d dialect) tools() []string {
	return []string{fmt.Sprintf(d.tool, "get_weather", "Get the weather forecast."), fmt.Sprintf(d.tool, "refund_order", "Refund an order.")}
}

// search is a history in which the model has asked for a tool, and the app knew no answer.
func (d dialect) search() []string {
	return []string{
		fmt.Sprintf(d.user, "Hello."),
		fmt.Sprintf(d.call, "c1", "request_tools", `{"operation":"get the weather forecast"}`), fmt.Sprintf(d.result, "c1", "unknown tool"),
	}
}

func theAppsJob(context.Context, json.RawMessage) (catalog.Result, error) {
	return catalog.Result{}, errors.ErrUnsupported
}

// rewrite does to a request what a caller of the codecs does.
func (d dialect) rewrite(t *testing.T, mode binder.Mode, body string) protocol.Rewritten {
	t.Helper()
	app := testkit.Must(d.readRequest(body))
	tools := testkit.Must(d.readTools(app.Tools))
	builder := catalog.NewBuilder()
	for _, f := range tools.Functions {
		builder.Add("app", catalog.Tool{Name: f.Name, Description: f.Description, Schema: json.RawMessage(f.Schema), Handler: theAppsJob})
	}
	codec := d.codec(protocol.Target{Model: app.Model, Mode: mode})
	loop := binder.Loop{Wire: testkit.Must(codec.Wire()), Tools: requesttools.New(testkit.Must(builder.Build()), &requesttools.Options{MaxTokens: 1})}
	plan := testkit.Must(loop.Replay(t.Context(), app.History))
	if err := protocol.RestoreAppBytes(codec, app, plan); err != nil {
		t.Fatal(err)
	}
	return testkit.Must(codec.Rewrite(app, tools, plan))
}

// post sends a request to a strict provider, and returns what its model saw.
func (d dialect) post(t *testing.T, out protocol.Rewritten) bindertest.Prompt {
	t.Helper()
	server := testserver.Start(t, bindertest.Replies(bindertest.Say("OK.")), nil)
	req := testkit.Must(http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+d.path, strings.NewReader(out.Body)))
	req.Header.Set("Anthropic-Version", "2023-06-01")
	req.Header.Set("Anthropic-Beta", strings.Join(out.Betas, ","))
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		t.Fatalf("%s\n%s", testkit.Must(io.ReadAll(resp.Body)), out.Body)
	}
	return server.Exchanges()[0].Prompt
}

func TestRewriteBindsWhatWasFoundAndKeepsTheAppsBytes(t *testing.T) {
	for name, d := range dialects {
		for _, mode := range d.modes {
			t.Run(name+"/"+string(mode), func(t *testing.T) {
				tools := d.tools()
				messages := append(d.search(), fmt.Sprintf(d.call, "c2", "get_weather", `{"z": 1.0}`), fmt.Sprintf(d.result, "c2", "Rain."))
				out := d.rewrite(t, mode, d.request(tools, messages))

				callable := map[string]bool{}
				for _, tool := range d.post(t, out).Tools {
					callable[tool.Name] = true
				}
				testkit.Equal(t, callable, map[string]bool{"request_tools": true, "get_weather": true}, "callable tools")
				settings := d.body[strings.LastIndex(d.body, "]") : len(d.body)-1]
				for _, kept := range []string{strings.TrimSuffix(tools[0], "}"), messages[0], messages[1], strings.TrimSuffix(messages[3], "}"), messages[4], settings} {
					if !strings.Contains(out.Body, kept) {
						t.Errorf("%s\nis not in\n%s", kept, out.Body)
					}
				}
				if strings.Contains(out.Body, "unknown tool") || strings.Count(out.Body, "is_error") > 1 {
					t.Errorf("the app's answer to the search is still there:\n%s", out.Body)
				}
			})
		}
	}
}

func TestAnAppsCacheMarkersSurviveOnAnthropic(t *testing.T) {
	const hour, minutes = `{"type":"ephemeral","ttl":"1h"}`, `{"type":"ephemeral"}`
	d := dialects["anthropic"]
	tools, messages := d.tools(), d.search()
	tools[1] = `{"cache_control":` + hour + "," + tools[1][1:]
	messages[2] = `{"role":"user","content":[{"type":"tool_result","tool_use_id":"c1","content":[{"type":"text","text":"?","cache_control":` + minutes + `}]}]}`
	for _, mode := range d.modes {
		out := d.rewrite(t, mode, d.request(tools, messages))
		d.post(t, out)
		testkit.Equal(t, gjson.Get(out.Body, "[tools.#.cache_control,messages.2.content.0.cache_control]").Raw, "[["+hour+"],"+minutes+"]",
			string(mode))
	}
}

func TestAnthropicIsAskedToDropThinkingThatARewriteMayHaveMadeStale(t *testing.T) {
	const binding = `"block_binding":{"prefix_mismatch_behavior":"drop_block"}`
	const thought = `{"role":"assistant","content":[{"type":"thinking","thinking":"","signature":"s"},{"type":"text","text":"Hi."}]}`
	d := dialects["anthropic"]
	user := fmt.Sprintf(d.user, "Hello.")
	for _, c := range []struct {
		model, setting string
		messages       []string
		want           string
	}{
		{"claude-opus-5-5", `{"type":"adaptive"}`, []string{user}, `{"type":"adaptive",` + binding + `}`},
		{"claude-opus-5-5", `null`, []string{user, thought, user}, `{"type":"adaptive",` + binding + `}`},
		{"claude-opus-5-5", `null`, []string{user}, `{"type":"adaptive",` + binding + `}`},
		{"claude-latest", `null`, []string{user}, `null`},
		{"claude-latest", `null`, []string{user, thought, user}, `{"type":"adaptive",` + binding + `}`},
		{"claude-opus-5-5", `{"type":"between_tools"}`, []string{user}, `{"type":"between_tools"}`},
		{"claude-opus-5-5", `{"type":"disabled"}`, []string{user}, `{"type":"disabled"}`},
		{"claude-sonnet-4-5", `{"type":"adaptive"}`, []string{user, thought, user}, `{"type":"adaptive"}`},
	} {
		body := strings.Replace(d.request(d.tools(), c.messages), `"claude-opus-5-5"`, `"`+c.model+`","thinking":`+c.setting, 1)
		out := d.rewrite(t, binder.ModeDeferred, body)
		testkit.Equal(t, gjson.Get(out.Body, "thinking").Raw, c.want, "thinking")
		testkit.Equal(t, len(out.Betas) == 1, c.want != c.setting, "the beta is asked for")
	}
}

func TestReadRequestNamesTheChosenTools(t *testing.T) {
	for _, c := range [][2]string{
		{"chat", `{"type":"function","function":{"name":"f"}}`},
		{"chat", `{"type":"allowed_tools","allowed_tools":{"tools":[{"type":"function","function":{"name":"f"}}]}}`},
		{"responses", `{"type":"function","name":"f"}`},
		{"responses", `{"type":"allowed_tools","tools":[{"type":"web_search"},{"type":"function","name":"f"}]}`},
		{"anthropic", `{"type":"tool","name":"f"}`},
	} {
		app := testkit.Must(dialects[c[0]].readRequest(`{"messages":[],"tool_choice":` + c[1] + `}`))
		testkit.Equal(t, app.Chosen, []string{"f"}, c[1])
	}
}

func TestReadRequestTellsWhenToolsCannotTravelInTheHistory(t *testing.T) {
	for name, bodies := range map[string]map[string]bool{
		"responses": {
			`{"instructions":"Hi.","input":"compaction","tool_choice":"required"}`: false,
			`{"instructions":"Hi.","input":[{"type":"compaction"}]}`:               true,
			`{"instructions":"Hi.","truncation":"auto"}`:                           true,
			`{"instructions":"Hi.","context_management":[{"type":"compaction"}]}`:  true,
			`{"instructions":"Hi.","tool_choice":{"type":"function","name":"f"}}`:  true,
		},
		"anthropic": {
			`{"system":"Hi.","messages":[{"role":"user","content":"compaction"}]}`:                                false,
			`{"system":"Hi.","messages":[{"role":"assistant","content":[{"type":"compaction"}]}]}`:                true,
			`{"system":"Hi.","messages":[],"context_management":{"edits":[{"type":"clear_thinking_20251015"}]}}`:  false,
			`{"system":"Hi.","messages":[],"context_management":{"edits":[{"type":"clear_tool_uses_20250919"}]}}`: true,
		},
	} {
		for body, want := range bodies {
			app := testkit.Must(dialects[name].readRequest(body))
			testkit.Equal(t, app.NeedsAppend, want, body)
			testkit.Equal(t, app.System, `"Hi."`, "system text")
		}
	}
}

func TestReadRequestRefusesWhatItCannotRewrite(t *testing.T) {
	for name, d := range dialects {
		whole := d.request(d.tools(), d.search())
		for _, body := range []string{
			"", "[]", "null", whole[:len(whole)-1], whole[:len(whole)/2], whole + "{}", `{"tools":[],` + whole[1:],
			d.request(nil, []string{"1"}), d.request(nil, []string{`{"role":}`}), d.request(nil, []string{strings.Repeat("[", 1e6)}),
		} {
			if _, err := d.readRequest(body); err == nil {
				t.Errorf("%s reads %.200s", name, body)
			}
		}
		tool := d.tools()[0]
		for _, list := range []string{"[" + tool + "," + tool + "]", "[" + tool + ",]"} {
			if _, err := d.readTools(list); err == nil {
				t.Errorf("%s reads the tools %s", name, list)
			}
		}
	}
	for _, body := range []string{`{"previous_response_id":"r"}`, `{"conversation":{"id":"c"}}`, `{"input":[{"type":"item_reference","id":"i"}]}`} {
		if _, err := responses.ReadRequest(body); !errors.Is(err, protocol.ErrServerHistory) {
			t.Errorf("%s: error = %v", body, err)
		}
	}
}

// planOf declares the first tools, and adds the next after the first message.
func planOf(app *protocol.AppRequest, tools *protocol.AppTools) *binder.Request {
	const upFront, added = 5, 5
	functions := tools.Functions
	plan := &binder.Request{Tools: functions[:min(len(functions), upFront)]}
	for i, m := range app.History {
		plan.Turns = append(plan.Turns, binder.Turn{Message: m})
		if i == 0 && len(functions) > upFront+added {
			plan.Turns = append(plan.Turns, binder.Turn{Message: binder.Message{Role: binder.RoleChange}, Added: functions[upFront : upFront+added]})
		}
	}
	return plan
}

// FuzzReadRequest checks that whatever a codec reads was JSON, and is written as JSON with the same history.
func FuzzReadRequest(f *testing.F) {
	for _, d := range dialects {
		f.Add(d.request(d.tools(), d.search()))
	}
	f.Add(`{"input":"Hi.","tools":null}`)
	f.Fuzz(func(t *testing.T, body string) {
		for name, d := range dialects {
			app, err := d.readRequest(body)
			if err != nil {
				continue
			}
			tools, err := d.readTools(app.Tools)
			if err != nil {
				continue
			}
			codec := d.codec(protocol.Target{Model: app.Model})
			for i, m := range app.History {
				for _, r := range m.Results {
					app.History[i] = testkit.Must(codec.ReplaceResult(app.History[i], binder.Result{CallID: r.CallID, Parts: []catalog.Part{catalog.Text("New.")}}))
				}
			}
			out := testkit.Must(codec.Rewrite(app, tools, planOf(app, tools)))
			if !json.Valid([]byte(body)) || !json.Valid([]byte(out.Body)) {
				t.Fatalf("%s read %s\nand wrote %s", name, body, out.Body)
			}
			if again := testkit.Must(d.readRequest(out.Body)); len(again.History) < len(app.History) {
				t.Fatalf("%s lost messages of %s\nin %s", name, body, out.Body)
			}
		}
	})
}

// BenchmarkRewrite reads and writes a request whose tools have been read before.
func BenchmarkRewrite(b *testing.B) {
	for name, d := range dialects {
		for _, size := range []int{1, 10} {
			b.Run(fmt.Sprintf("%s/tools=%d/messages=%d", name, 500*size, 100*size), func(b *testing.B) {
				var tools, messages []string
				for i := range 500 * size {
					tools = append(tools, fmt.Sprintf(d.tool, fmt.Sprint("tool_", i), strings.Repeat("Does a thing. ", 30)))
				}
				for i := 0; len(messages) < 100*size; i++ {
					id := fmt.Sprint("c", i)
					messages = append(messages, fmt.Sprintf(d.user, strings.Repeat("Some words. ", 20)),
						fmt.Sprintf(d.call, id, "tool_7", `{"a":"some words"}`), fmt.Sprintf(d.result, id, strings.Repeat(`{"key":"value"}`+"\n", 100)))
				}
				body := d.request(tools, messages)
				read := testkit.Must(d.readTools(testkit.Must(d.readRequest(body)).Tools))
				b.SetBytes(int64(len(body)))
				b.ReportAllocs()
				for b.Loop() {
					app := testkit.Must(d.readRequest(body))
					testkit.Must(d.codec(protocol.Target{Model: app.Model, Mode: d.modes[0]}).Rewrite(app, read, planOf(app, read)))
				}
			})
		}
	}
}
