// Command toolcrib searches, measures, tunes and checks a catalog of tools, and chats with a model
// that has MCP servers behind request_tools. Start with "toolcrib --help"; docs/cli.md describes its output.
package main

import (
	"context"
	"errors"
	"os"
	"runtime/debug"
	"slices"

	"github.com/alecthomas/kong"
)

const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

const description = `Find, measure and tune the tools of an LLM agent.

Examples:

  toolcrib search --tools tools.json "refund an order"
  toolcrib eval --tools tools.json --cases cases.jsonl --min-recall 0.9
  toolcrib tune --tools tools.json --cases cases.jsonl --out tuning.yaml
  toolcrib check --mcp mcp.json
  toolcrib inspect --tools tools.json
  toolcrib serve --mcp mcp.json
  toolcrib chat --mcp mcp.json --wire responses --model gpt-5.6
  toolcrib proxy --upstream https://api.openai.com/v1`

type commands struct {
	Search  searchCommand  `cmd:"" help:"Show the tools that an operation finds."`
	Eval    evalCommand    `cmd:"" help:"Measure selection on labelled cases, and explain the misses."`
	Draft   draftCommand   `cmd:"" help:"Have a model write labelled cases for each tool."`
	Tune    tuneCommand    `cmd:"" help:"Learn search data from labelled cases, and write a tuning file."`
	Check   checkCommand   `cmd:"" help:"Find tools that are hard to select or dear to send."`
	Inspect inspectCommand `cmd:"" help:"Try requests, mend misses and browse the catalog in a local web page."`
	Chat    chatCommand    `cmd:"" help:"Talk to a model that has your MCP servers behind request_tools."`
	Proxy   proxyCommand   `cmd:"" help:"Add tool discovery to any client of a model's API, through its base URL."`
	Serve   serveCommand   `cmd:"" help:"Serve the catalog to MCP clients, behind request_tools."`
	Setup   setupCommand   `cmd:"" help:"Put an app's MCP servers behind serve, with its rules for them."`
	Login   loginCommand   `cmd:"" help:"Sign in to a remote MCP server with OAuth."`
	Logout  logoutCommand  `cmd:"" help:"Forget the sign-in to a remote MCP server."`
	Export  exportCommand  `cmd:"" help:"Print the catalog as a tools file."`
	Gen     genCommand     `cmd:"" help:"Write Go code that makes tools of a package's functions and methods."`

	Version kong.VersionFlag `help:"Print the version."`
}

func main() {
	keepWithinMemoryCap()
	con := newConsole()
	parser := kong.Must(new(commands),
		kong.Name("toolcrib"),
		kong.Description(description),
		kong.Vars{"version": "toolcrib " + version()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.BindTo(context.Background(), (*context.Context)(nil)),
		kong.Bind(con),
	)
	command, err := parser.Parse(asFlags(os.Args[1:]))
	if err != nil {
		con.notef("toolcrib: %v\nRun \"toolcrib --help\" for the commands, or add --help to one for its flags.", err)
		os.Exit(exitUsage)
	}
	err = command.Run()
	if err == nil {
		err = con.out.err
	}
	switch {
	case errors.Is(err, context.Canceled):
		con.notef("toolcrib: interrupted")
		os.Exit(exitInterrupted)
	case err != nil:
		con.notef("toolcrib: %v", err)
		os.Exit(exitFailure)
	}
}

// asFlags reads no arguments, "help [COMMAND]" and "version" as the flags that do those things.
func asFlags(args []string) []string {
	switch {
	case len(args) == 0:
		return []string{"--help"}
	case args[0] == "help", args[0] == "version":
		return slices.Concat(args[1:], []string{"--" + args[0]})
	}
	return args
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
