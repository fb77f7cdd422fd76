package requesttools_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/requesttools"
)

var done = bindertest.Say("done")

func search(operation string, tags ...string) bindertest.Reply {
	arguments, _ := json.Marshal(struct {
		Operation string   `json:"operation"`
		Tags      []string `json:"tags,omitempty"`
	}{operation, tags})
	return bindertest.Use("request_tools", string(arguments))
}

func call(name string) bindertest.Reply { return bindertest.Use(name, "{}") }

func tool(name, description string) catalog.Tool {
	return catalog.Func(name, description, func(context.Context, struct {
		Email string `json:"email,omitempty"`
	}) (string, error) {
		return "ran " + name, nil
	})
}

// office has eight tools in four sources.
func office() *catalog.Builder {
	return catalog.NewBuilder().
		Add("github", tool("create_issue", "Create an issue in a repository.")).
		Add("github", tool("close_issue", "Close an issue.")).
		Add("github", tool("merge_pull_request", "Merge a pull request.")).Describe("github", "Code and issues").
		Add("slack", tool("send_message", "Send a message to a channel."), "chat").
		Add("slack", tool("list_channels", "List the channels."), "chat").
		Add("db", tool("run_query", "Run a read-only SQL query."), "postgres").
		Add("db", tool("vectorSearch", "Find similar documents by embedding.")).
		Add("admin", tool("drop_database", "Drop a whole database."))
}

// padded adds n tools in sources of ten.
func padded(b *catalog.Builder, n int) *catalog.Builder {
	for i := range n {
		b.Add(fmt.Sprintf("warehouse%04d", i/10), tool(fmt.Sprint("count_bin_", i), fmt.Sprint("Count the stock in bin ", i)))
	}
	return b
}

func build(tb testing.TB, b *catalog.Builder) *catalog.Catalog {
	tb.Helper()
	c, err := b.Build()
	if err != nil {
		tb.Fatal(err)
	}
	return c
}

func without(source string) binder.Policy {
	return binder.Policy{Visible: hiding(func(e *catalog.Entry) bool { return e.Source() == source })}
}

func hiding(hidden catalog.Filter) func(context.Context) (catalog.Filter, error) {
	return func(context.Context) (catalog.Filter, error) {
		return func(e *catalog.Entry) bool { return !hidden(e) }, nil
	}
}

// A chat is one conversation with a scripted model.
type chat struct {
	t       *testing.T
	loop    binder.Loop
	mode    binder.Mode
	conv    binder.Conversation
	prompts []bindertest.Prompt
	events  []binder.Event
}

func newChat(t *testing.T, b *catalog.Builder, opts *requesttools.Options) *chat {
	return chatWith(t, requesttools.New(build(t, b), opts))
}

func chatWith(t *testing.T, tools binder.Toolset) *chat {
	c := &chat{t: t}
	c.loop = binder.Loop{Tools: tools, OnEvent: func(_ context.Context, e binder.Event) { c.events = append(c.events, e) }}
	return c
}

func (c *chat) try(text string, script bindertest.Script) error {
	model := bindertest.NewModel(script)
	model.Mode, c.loop.Model = c.mode, model
	_, err := c.loop.Run(c.t.Context(), &c.conv, text)
	c.prompts = append(c.prompts, model.Prompts()...)
	return err
}

// run plays the replies and then an answer.
func (c *chat) run(text string, replies ...bindertest.Reply) *chat {
	c.t.Helper()
	if err := c.try(text, bindertest.Replies(append(replies, done)...)); err != nil {
		c.t.Fatal(err)
	}
	return c
}

func (c *chat) last() bindertest.Prompt { return c.prompts[len(c.prompts)-1] }

// loaded returns the tools of the last request after request_tools.
func (c *chat) loaded() []string { return c.last().ToolNames()[1:] }

func (c *chat) results() (texts []string) {
	for _, m := range c.conv.Messages() {
		for _, r := range m.Results {
			texts = append(texts, r.Text())
		}
	}
	return texts
}

// reads checks that text has each of wants, and none of those that start with "!".
func reads(t testing.TB, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if part, absent := strings.CutPrefix(want, "!"); strings.Contains(text, part) == absent {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}
