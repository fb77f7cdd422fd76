package clients

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/adk/middlewares/dynamictool/toolsearch"
	"github.com/tiktoken-go/tokenizer/codec"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools/transport"
	"github.com/toolcrib/toolcrib/selector/tune"
)

// The prices are multiples of that of an input token, as for gpt-5.5 in package bench.
const (
	cachedPrice    = 0.1
	outputPrice    = 5
	minCacheTokens = 1024
	// promptsPerSet are taken at even steps through a set, and promptsPerTalk make one long conversation.
	promptsPerSet  = 20
	promptsPerTalk = 10
)

// A task is a user's message, and the wire name of the one tool that it needs.
type task struct{ text, tool string }

// TestBesideEinosToolSearch runs one eino agent with its own toolsearch, and with the transport in place of that.
// It logs the tokens and the cost of each. On the labelled sets it needs the shared folder.
func TestBesideEinosToolSearch(t *testing.T) {
	t.Run("made up", func(t *testing.T) {
		compare(t, appTools(), []task{{"Refund order 7.", wantedTool}, {"Archive the north parcel.", "north__archive_parcel"}})
	})
	for _, name := range []string{"azure-mcp", "bfcl-live", "mcp-large"} {
		t.Run(name, func(t *testing.T) {
			if os.Getenv("TOOLCRIB_COMPARE") == "" {
				t.Skip("TOOLCRIB_COMPARE is not set")
			}
			tools, tasks := readSet(&app{T: t}, filepath.Join(testkit.Shared(t), "data", name))
			compare(t, tools, tasks)
		})
	}
}

func readSet(a *app, dir string) (tools []catalog.Definition, tasks []task) {
	c, err := catalog.NewBuilder().ImportFile(filepath.Join(dir, "tools.json"), nil).Build()
	a.check(err)
	for tool := range c.All() {
		if tool.Name() != "tool_search" { // One set has a tool of that name, which would hide eino's own.
			tools = append(tools, tool.Definition())
		}
	}
	cases, err := tune.ReadCases(filepath.Join(dir, "cases.jsonl"))
	a.check(err)
	cases = slices.DeleteFunc(cases, func(c tune.Case) bool { return len(c.Tools) != 1 })
	for i := range promptsPerSet {
		picked := cases[i*len(cases)/promptsPerSet]
		tasks = append(tasks, task{picked.Query, c.Lookup(picked.Tools[0]).Definition().Name})
	}
	return tools, tasks
}

func compare(t *testing.T, tools []catalog.Definition, tasks []task) {
	for _, together := range []int{1, promptsPerTalk} {
		theirs, ours := spend(t, tools, tasks, together, false), spend(t, tools, tasks, together, true)
		t.Logf("%d tools, %d prompts, %d to a conversation\n  toolsearch: %v\n  transport:  %v\n  ratios: %.2f of the tokens, %.2f of the cost",
			len(tools), len(tasks), together, theirs, ours, float64(ours.tokens())/float64(theirs.tokens()), ours.cost()/theirs.cost())
		if ours.tokens() >= theirs.tokens() {
			t.Errorf("the transport used %v, and toolsearch %v", ours, theirs)
		}
	}
}

// A bill is what a list of tasks has cost, and in how many of them the right tool was called.
type bill struct {
	binder.Usage
	requests, called int
}

func (b bill) tokens() int { return b.Input + b.Output }

func (b bill) cost() float64 {
	return float64(b.Input-b.CacheRead) + cachedPrice*float64(b.CacheRead) + outputPrice*float64(b.Output)
}

func (b bill) String() string {
	return fmt.Sprintf("%d tokens, cost %.0f, %d requests, %d right calls", b.tokens(), b.cost(), b.requests, b.called)
}

// spend runs the tasks, so many to a conversation, on one provider whose cache is shared between them.
func spend(t *testing.T, tools []catalog.Definition, tasks []task, together int, withTransport bool) (b bill) {
	a := &app{T: t, tools: tools}
	server := bindertest.NewServer(knowingModel(tasks), &bindertest.ServerOptions{CountTokens: tokenCounter(a), MinCacheTokens: minCacheTokens})
	defer server.Close()
	a.url = server.URL

	modelConfig, config := einoConfigs(a, "gpt-5.5")
	if withTransport {
		modelConfig.HTTPClient = transport.New(nil).Client()
		addStandIn(a, config)
	} else {
		middleware, err := toolsearch.New(t.Context(), &toolsearch.Config{DynamicTools: config.ToolsConfig.Tools})
		a.check(err)
		config.ToolsConfig.Tools, config.Handlers = nil, []adk.ChatModelAgentMiddleware{middleware}
	}
	agent := newEinoAgent(a, modelConfig, config)
	for i, task := range tasks {
		if a.log = nil; i%together == 0 {
			agent.history = nil
		}
		if agent.ask(task.text); slices.Contains(a.log, "run "+task.tool) {
			b.called++
		} else {
			t.Logf("with the transport %v, %s was not called", withTransport, task.tool)
		}
	}
	for _, e := range server.Exchanges() {
		b.Usage, b.requests = b.Plus(e.Usage), b.requests+1
	}
	return b
}

// tokenCounter counts with o200k, and remembers each text, since every request repeats most of the one before.
func tokenCounter(a *app) func(string) int {
	tokenizer, counted := codec.NewO200kBase(), map[string]int{}
	return func(text string) int {
		if _, ok := counted[text]; !ok {
			var err error
			if counted[text], err = tokenizer.Count(text); err != nil {
				a.Error(err)
			}
		}
		return counted[text]
	}
}

// knowingModel knows the right tool when it sees its name. Since toolsearch lists every name, the model selects the
// right one there at the first try, which is toolsearch's best case. With request_tools it searches with the user's
// message. It then searches for the tool's name if the result has shown it, and otherwise gives up.
func knowingModel(tasks []task) bindertest.Script {
	return func(p bindertest.Prompt) bindertest.Reply {
		var current task
		var results []bindertest.Result
		for _, m := range p.Messages {
			if i := slices.IndexFunc(tasks, func(t task) bool { return t.text == m.Text }); i >= 0 {
				current, results = tasks[i], nil
			}
			results = append(results, m.Results...)
		}
		search := func(text string) bindertest.Reply {
			return bindertest.Use("request_tools", plain.JSON(map[string]string{"operation": text}))
		}
		switch offered := p.ToolNames(); {
		case len(results) > 0 && results[len(results)-1].Name == current.tool:
			return bindertest.Say("That is done.")
		case slices.Contains(offered, current.tool):
			return bindertest.Use(current.tool, "{}")
		case len(results) == 0 && slices.Contains(offered, "tool_search"):
			return bindertest.Use("tool_search", plain.JSON(map[string]string{"query": "select:" + current.tool}))
		case len(results) == 0:
			return search(current.text)
		case len(results) == 1 && slices.Contains(offered, "request_tools") && strings.Contains(results[0].Text, current.tool):
			return search(current.tool)
		}
		return bindertest.Say("I found no tool.")
	}
}
