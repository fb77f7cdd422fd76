package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/tidwall/match"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/chat"
	"github.com/toolcrib/toolcrib/requesttools"
)

type chatCommand struct {
	Prompt  []string `arg:"" optional:"" help:"One message, or - to read it from standard input. Without it, each line of standard input is a message."`
	MCP     string   `group:"Catalog" name:"mcp" placeholder:"FILE" help:"An mcpServers file."`
	System  string   `placeholder:"TEXT" help:"The system prompt."`
	Allow   []string `sep:"none" placeholder:"TOOL" help:"Approve calls to source/name, source/* or * without asking. May be repeated."`
	Save    string   `placeholder:"FILE" help:"Save the conversation to this new file as it goes."`
	Resume  string   `placeholder:"FILE" help:"Continue the conversation in this file, and save to it unless --save is given."`
	Preload bool     `group:"Ranking" help:"Bind confident matches for each message before the model sees it, which saves a search."`
	recordFlags
	taskFlags
	openapiFlags
	guardFlags
	modelFlags
	searchFlags
}

// Validate is called by kong.
func (c *chatCommand) Validate() error {
	if c.MCP == "" && len(c.OpenAPI) == 0 {
		return errors.New("give the tools with --mcp FILE or --openapi NAME=FILE")
	}
	_, err := c.apis()
	return cmp.Or(err, c.searchFlags.Validate())
}

// Help is called by kong.
func (*chatCommand) Help() string {
	return `The answer goes to standard output; tools, tokens and questions go to standard error. Ctrl-C cancels a turn, and Ctrl-D or /exit leaves. The key is read from OPENAI_API_KEY, ANTHROPIC_API_KEY or GEMINI_API_KEY. It is sent to the base URL, and is optional if you give one.

Only y or yes approves a call, and only if it is typed after the question. A refusal does not change the exit status.

Examples:

  toolcrib chat --mcp mcp.json --wire responses --model gpt-5.6
  toolcrib chat --mcp mcp.json --wire anthropic --model claude-opus-5-5 --save talk.json "What is in notes.txt?"
  toolcrib chat --mcp mcp.json --wire chat --base-url http://127.0.0.1:8080/v1 --model local --allow 'memory/*'`
}

// Run is called by kong.
func (c *chatCommand) Run(ctx context.Context, con *console) error {
	model, err := c.model(ctx)
	if err != nil {
		return err
	}
	wire, err := model.Wire()
	if err != nil {
		return err
	}
	tuning, err := c.readTuning()
	if err != nil {
		return err
	}
	s := chat.New(chatConsole{con})
	defer s.Close()
	s.Allowed = func(tool *catalog.Entry) bool {
		return slices.ContainsFunc(c.Allow, func(pattern string) bool { return allows(pattern, tool) })
	}
	s.FlagToAllow = func(id string) string { return "--allow " + shellWord(id) }
	release, err := s.UseFiles(ctx, c.Resume, c.Save)
	if err != nil {
		return err
	}
	defer release()
	prompt, err := c.prompt()
	if err != nil {
		return err
	}
	onEvent, stopRecording, err := c.recording(con, c.RecordTasks, s.Show)
	if err != nil {
		return err
	}
	defer stopRecording()

	// From here on there are servers to stop, so no signal may end the process by itself.
	held := make(chan os.Signal, 1)
	signal.Notify(held, os.Interrupt, syscall.SIGPIPE)
	defer signal.Stop(held)
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	ctx, quit := context.WithCancel(ctx)
	defer quit()
	// Until the first turn, Ctrl-C ends everything.
	starting, started := signal.NotifyContext(ctx, os.Interrupt)
	defer started()
	stayAlive := context.AfterFunc(starting, quit)

	ranker, indexed := c.ranker(ctx, con)
	apis, err := c.callableAPIs(con, tuning)
	if err != nil {
		return err
	}
	set, err := c.connect(ctx, con, c.MCP, apis, tuning)
	if err != nil {
		return err
	}
	defer set.Close()
	defer quit() // This runs first, so that closing waits for no embedding.
	cat := set.Catalog()
	warnGone(con, c.Tuning, cat, tuning.Unmatched(cat))
	warnAllow(con, c.Allow, cat)
	tools := requesttools.New(set, &requesttools.Options{Ranker: ranker, Preload: c.Preload})
	if c.EmbedURL == "" { // An endpoint may be slow or down, and searches use words until it has answered.
		err = tools.Wait(ctx)
	}
	indexed()
	if !stayAlive() {
		return context.Canceled
	} else if err != nil {
		return err
	}

	s.Loop.Model, s.Loop.Tools, s.Loop.System, s.Loop.OnEvent = model, tools, c.System, onEvent
	con.notef("[%d tools behind request_tools; %s on %s, %s mode]", cat.Len(), wire.Model, wire.API, wire.Mode)
	if prompt != "" {
		_, err := s.Turn(ctx, prompt)
		return err
	}
	return s.Converse(ctx)
}

// A chatConsole is the console as a chat session sees it.
type chatConsole struct{ con *console }

func (c chatConsole) Answer(text string) error         { return c.con.write(&c.con.out, text) }
func (c chatConsole) EndLine()                         { c.con.endLine() }
func (c chatConsole) OutputError() error               { return c.con.outputError() }
func (c chatConsole) Notef(format string, args ...any) { c.con.notef(format, args...) }

// prompt returns the one message to send, or "" for a conversation.
func (c *chatCommand) prompt() (prompt string, err error) {
	if prompt = strings.Join(c.Prompt, " "); prompt == "-" {
		if prompt, err = chat.ReadMessage(os.Stdin); err != nil {
			return "", err
		}
	}
	if len(c.Prompt) > 0 && strings.TrimSpace(prompt) == "" {
		return "", errors.New("the prompt is empty")
	}
	return prompt, nil
}

// warnAllow flags the patterns of --allow that match no tool.
func warnAllow(con *console, patterns []string, cat *catalog.Catalog) {
	for _, pattern := range patterns {
		matched := false
		for tool := range cat.All() {
			matched = matched || allows(pattern, tool)
		}
		if !matched {
			con.notef("warning: --allow names %s", unknown(cat, pattern))
		}
	}
}

func allows(pattern string, tool *catalog.Entry) bool {
	return pattern == tool.ID() || pattern == tool.Source()+"/*" || match.Match(tool.ID(), pattern)
}

// shellWord quotes a name that a server chose, so that pasting it into a shell runs nothing.
func shellWord(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
