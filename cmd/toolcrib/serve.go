package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/serve"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/requesttools/mcpserve"
)

// These are read by the model, which can pass them on to its user.
const (
	textCannotAsk = "Not run: %s needs approval, and %w. To let it run, the user can add --allow %s to the arguments of toolcrib serve."
	textRefused   = "Not run: approval was refused. A headless app refuses without asking anyone; there, the user can add --allow %s to the arguments of toolcrib serve."
)

type serveCommand struct {
	MCP   string   `group:"Catalog" name:"mcp" placeholder:"FILE" help:"An mcpServers file."`
	Pin   []string `sep:"none" placeholder:"TOOL" help:"A tool to list beside request_tools: its ID, or a pattern with * and ?. May be repeated."`
	Allow []string `sep:"none" placeholder:"TOOL" help:"Approve calls to source/name, or to a pattern such as source/*, without asking. May be repeated."`

	MaxResultBytes int `placeholder:"N" help:"The most text that a result may have; the rest is cut, and the model is told. The default is 102400."`
	openapiFlags
	guardFlags
	httpFlags
	recordFlags
	searchFlags
}

// Help is called by kong.
func (*serveCommand) Help() string {
	return `It speaks MCP on standard input and output, unless --http is given. Standard error has a line for each search and call, with no arguments. Changes to the files take effect while it runs. A search names the servers that are unavailable, and goes by words alone until the ranker is ready.

On standard input, it stops its servers when the client leaves. On HTTP, a signal first gives the calls that are under way 30 seconds to finish.

Examples:

  toolcrib serve --mcp servers.json
  toolcrib serve --mcp servers.json --tuning tuning.yaml --ranker hybrid --pin files/read_text_file
  toolcrib serve --openapi shop=openapi.yaml --http 127.0.0.1:8765`
}

// Validate is called by kong.
func (c *serveCommand) Validate() error {
	if c.MCP == "" && len(c.OpenAPI) == 0 {
		return errors.New("give the tools with --mcp FILE or --openapi NAME=FILE")
	}
	if c.MaxResultBytes < 0 {
		return errors.New("--max-result-bytes cannot be negative")
	}
	_, err := c.apis()
	return cmp.Or(err, c.httpFlags.Validate(), c.searchFlags.Validate())
}

// Run is called by kong.
func (c *serveCommand) Run(ctx context.Context, con *console) error {
	// There will be servers to stop, so a client that has left must not end the process with SIGPIPE.
	held := make(chan os.Signal, 1)
	signal.Notify(held, syscall.SIGPIPE)
	defer signal.Stop(held)
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.

	replicas, err := c.replicas()
	if err != nil {
		return err
	}
	log := serve.NewLog(con.notef)
	defer log.Close()
	if !con.log.terminal {
		// Some clients never read standard error, and a note that waited for them would hold up a change to a guard.
		con = &console{out: con.out, log: con.log, queue: log.Notef}
	}
	onEvent, stopRecording, err := c.recording(con, false, log.OnEvent)
	if err != nil {
		return err
	}
	defer stopRecording()
	tools := serve.NewTools(c.Pin, log.Notef)
	files, err := serve.Open(ctx, c.sources(ctx, con, log, tools), tools)
	if err != nil {
		return err
	}
	defer files.Close()
	defer func() { log.NoteTotals(files.Set().Catalog()) }()

	opts := &mcpserve.Options{
		Implementation: &mcp.Implementation{Name: "toolcrib", Version: version()},
		Approve:        c.approver(log),
		OnEvent:        onEvent,
		MaxResultBytes: c.MaxResultBytes,
		Replicas:       replicas,
	}
	if c.MCP != "" {
		opts.Servers = files.Set()
	}
	server, err := mcpserve.New(tools, opts)
	if err != nil {
		return err
	}
	tools.Attach(server)
	server.SDK().AddReceivingMiddleware(log.Measure)
	if c.Ranker != "lexical" {
		ranker, indexed := c.ranker(ctx, con)
		tools.RankWith(ctx, ranker, indexed)
	}
	if c.HTTP != "" {
		return c.serveHTTP(ctx, con, server)
	}
	if con.out.terminal {
		con.notef("waiting for an MCP client on standard input; docs/serve.md has the entry to give one")
	}
	if err := server.Run(ctx, &mcp.StdioTransport{}); err != nil && ctx.Err() == nil {
		return fmt.Errorf("speaking MCP on standard input and output: %w", err)
	}
	return nil
}

// sources returns what the flags say of the tools to serve.
func (c *serveCommand) sources(ctx context.Context, con *console, log *serve.Log, tools *serve.Tools) serve.Sources {
	from := serve.Sources{MCP: c.MCP, Tuning: c.Tuning, ReadServers: readServers, Notef: log.Notef, Options: c.setOptions(con)}
	from.Options.OffersChanged = tools.OffersChanged
	from.Options.Elicitation = &mcp.ElicitationCapabilities{Form: new(mcp.FormElicitationCapabilities), URL: new(mcp.URLElicitationCapabilities)}
	from.ReadAPIs = func() (*catalog.Catalog, error) { return c.callableAPIs(con, catalog.Tuning{}) }
	apis, _ := c.apis() // Validate has checked them.
	for _, a := range apis {
		from.APIs = append(from.APIs, a.path)
	}
	if c.HTTP != "" {
		from.Address = c.address()
	}
	from.OnReady = func(cat *catalog.Catalog, tuning catalog.Tuning) {
		warnGone(con, c.Tuning, cat, tuning.Unmatched(cat))
		warnAllow(con, c.Allow, cat)
		for _, pin := range tools.UnmatchedPins(ctx, cat) {
			con.notef("warning: --pin names %s", unknown(cat, pin))
		}
		log.Notef("%d tools behind request_tools", cat.Len())
	}
	return from
}

// approver approves what --allow names, and asks the client's user about the rest.
func (c *serveCommand) approver(log *serve.Log) func(context.Context, binder.Invocation) (bool, error) {
	return func(ctx context.Context, call binder.Invocation) (bool, error) {
		if slices.ContainsFunc(c.Allow, func(pattern string) bool { return allows(pattern, call.Tool) }) {
			return true, nil
		}
		approved, err := mcpserve.Ask(ctx, call)
		switch id := plain.Line(call.Tool.ID()); {
		case errors.Is(err, mcpserve.ErrCannotAsk):
			log.Notef("%s needs approval, and the client cannot be asked; to let it run, add --allow %s", id, shellWord(id))
			return false, catalog.Errorf(textCannotAsk, plain.JSON(id), mcpserve.ErrCannotAsk, shellWord(id))
		case err == nil && !approved:
			log.Notef("the client refused %s; if it is headless and asked nobody, add --allow %s", id, shellWord(id))
			return false, catalog.Errorf(textRefused, shellWord(id))
		}
		return approved, err
	}
}
