package main

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"strings"

	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/setup"
)

type setupCommand struct {
	Target string   `arg:"" name:"app|file" help:"claude-code, codex, gemini-cli or opencode, or any client's file of MCP servers."`
	DryRun bool     `help:"Show the change, and make none."`
	Undo   bool     `help:"Put the servers back."`
	Keep   []string `sep:"none" placeholder:"SERVER" help:"Leave this server where it is. May be repeated."`

	IgnoreHooks bool `help:"Go on although a hook may see the servers' tools. Give it if your hooks only log or notify, or guard only the app's own tools."`
}

// Help is called by kong.
func (*setupCommand) Help() string {
	return `It moves your own servers and those of the project in this folder, with the app's deny, ask and allow rules for them. It shows the change first, and on a terminal asks before making it. Run it again after you add a server or a rule to the app.

Examples:

  toolcrib setup claude-code --dry-run
  toolcrib setup .cursor/mcp.json
  toolcrib setup codex --undo`
}

// Run is called by kong.
func (c *setupCommand) Run(con *console) error {
	plan, err := c.plan()
	if err != nil {
		return err
	}
	for _, line := range plan.Changes {
		con.printf("%s", line)
	}
	for _, note := range plan.Notes {
		con.printf("note: %s", note)
	}
	switch {
	case len(plan.Changes) == 0:
		con.printf("There is nothing to change.")
		return nil
	case c.DryRun:
		con.printf("Nothing was changed, because of --dry-run.")
		return nil
	case con.outputError() != nil:
		return con.outputError()
	case isTerminal(os.Stdin) && !confirmed(con):
		return errors.New("nothing was changed")
	}
	if err := plan.Apply(); err != nil {
		return err
	}
	con.printf("Done. Start the app again for it to take effect.")
	return nil
}

func (c *setupCommand) plan() (*setup.Plan, error) {
	if c.Undo {
		return setup.Undo(c.Target)
	}
	command, err := ownPath()
	if err != nil {
		return nil, err
	}
	return setup.Move(c.Target, setup.Options{Command: command, Keep: c.Keep, IgnoreHooks: c.IgnoreHooks})
}

// ownPath returns the path of this program. The one on the PATH is best, since it stays the same after an upgrade.
func ownPath() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	if onPath, err := exec.LookPath("toolcrib"); err == nil {
		own, ownErr := os.Stat(path)
		other, otherErr := os.Stat(onPath)
		if ownErr == nil && otherErr == nil && os.SameFile(own, other) {
			return onPath, nil
		}
	}
	return path, nil
}

func confirmed(con *console) bool {
	_ = con.write(&con.log, "Make this change? [y/N] ") // Without the question there will be no yes.
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}
