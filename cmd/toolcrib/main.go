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

// commands are the subcommands, in the order of the help. kong fills in the flags of one, and calls its Run.
var commands = []subcommand{
	{"search", new(searchCommand), "Show the tools that an operation finds."},
	{"eval", new(evalCommand), "Measure selection on labelled cases, and explain the misses."},
	{"draft", new(draftCommand), "Have a model write labelled cases for each tool."},
	{"tune", new(tuneCommand), "Learn search data from labelled cases, and write a tuning file."},
	{"check", new(checkCommand), "Find tools that are hard to select or dear to send."},
	{"inspect", new(inspectCommand), "Try requests, mend misses and browse the catalog in a local web page."},
	{"chat", new(chatCommand), "Talk to a model that has your MCP servers behind request_tools."},
	{"proxy", new(proxyCommand), "Add tool discovery to any client of a model's API, through its base URL."},
	{"serve", new(serveCommand), "Serve the catalog to MCP clients, behind request_tools."},
	{"setup", new(setupCommand), "Put an app's MCP servers behind serve, with its rules for them."},
	{"login", new(loginCommand), "Sign in to a remote MCP server with OAuth."},
	{"logout", new(logoutCommand), "Forget the sign-in to a remote MCP server."},
	{"export", new(exportCommand), "Print the catalog as a tools file."},
	{"gen", new(genCommand), "Write Go code that makes tools of a package's functions and methods."},
}

type subcommand struct {
	name  string
	flags any
	help  string
}

type commonFlags struct {
	Version kong.VersionFlag `help:"Print the version."`
}

func main() {
	keepWithinMemoryCap()
	con := newConsole()
	options := []kong.Option{
		kong.Name("toolcrib"),
		kong.Description(description),
		kong.Vars{"version": "toolcrib " + version()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.BindTo(context.Background(), (*context.Context)(nil)),
		kong.Bind(con),
	}
	args := asFlags(os.Args[1:])
	offered, advice := commands, `Run "toolcrib --help" for the commands.`
	// kong takes milliseconds to read every command's flags, so it gets only the command that is named.
	if i := slices.IndexFunc(commands, func(c subcommand) bool { return c.name == args[0] }); i >= 0 {
		offered, advice = commands[i:i+1], `Run "toolcrib `+args[0]+` --help" for its flags.`
	}
	for _, c := range offered {
		options = append(options, kong.DynamicCommand(c.name, c.help, "", c.flags))
	}
	command, err := kong.Must(new(commonFlags), options...).Parse(args)
	if err != nil {
		con.notef("toolcrib: %v\n%s", err, advice)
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
