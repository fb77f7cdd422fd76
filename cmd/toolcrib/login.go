package main

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/login"
)

// remoteServer names one server of a file.
type remoteServer struct {
	Server string `arg:"" help:"The server's name in the file."`
	MCP    string `name:"mcp" required:"" placeholder:"FILE" help:"An mcpServers file."`
}

func (r *remoteServer) read() (mcpsource.Server, error) {
	servers, err := readServers(r.MCP)
	if err != nil {
		return mcpsource.Server{}, err
	}
	server, found := servers[r.Server]
	switch {
	case !found:
		err = fmt.Errorf("%s has no server %q; it has %q", r.MCP, r.Server, slices.Sorted(maps.Keys(servers)))
	case server.URL == "" && server.Err != nil:
		err = server.Err
	case server.URL == "":
		err = fmt.Errorf("%q has no url; a server that runs here takes its credentials from its env", r.Server)
	}
	return server, err
}

type loginCommand struct{ remoteServer }

// Help is called by kong.
func (*loginCommand) Help() string {
	return `It prints the address of the sign-in page, and opens it with $BROWSER or the system's browser. The tokens are kept where only you can read them. Every command uses and renews them.

Example:

  toolcrib login tracker --mcp mcp.json`
}

// Run is called by kong.
func (c *loginCommand) Run(ctx context.Context, con *console) error {
	server, err := c.read()
	switch {
	case err != nil:
		return err
	case server.Err != nil:
		return server.Err
	case hasAuthorization(server):
		return fmt.Errorf("the entry of %q has credentials of its own; remove its Authorization header, or the user in its url", c.Server)
	}
	status, err := login.SignIn(ctx, c.Server, server, login.User{Pasted: os.Stdin, Open: func(page *url.URL) {
		con.notef("Sign in to %q at this address. If your browser is on another machine, paste here the address at which it ends up.", c.Server)
		_ = con.write(&con.out, page.String()+"\n") // main reports the error
		openBrowser(page)
	}})
	if err != nil {
		return fmt.Errorf("signing in to %q: %w", c.Server, err)
	}
	con.notef("Signed in. %s.", status)
	return nil
}

// openBrowser tries to show a page. The user also has its address, so a failure does no harm.
func openBrowser(page *url.URL) {
	command := strings.Fields(os.Getenv("BROWSER"))
	switch {
	case len(command) > 0:
	case runtime.GOOS == "darwin":
		command = []string{"open"}
	case runtime.GOOS == "windows":
		command = []string{"rundll32", "url.dll,FileProtocolHandler"}
	default:
		command = []string{"xdg-open"}
	}
	go func() { _ = exec.Command(command[0], append(command[1:], page.String())...).Run() }()
}

type logoutCommand struct{ remoteServer }

// Run is called by kong.
func (c *logoutCommand) Run(ctx context.Context, con *console) error {
	server, err := c.read()
	if err != nil {
		return err
	}
	wasSignedIn, err := login.Account{URL: server.URL}.SignOut(ctx)
	switch {
	case err != nil:
		return err
	case wasSignedIn:
		con.notef("Signed out of %q.", c.Server)
	default:
		con.notef("You were not signed in to %q.", c.Server)
	}
	return nil
}
