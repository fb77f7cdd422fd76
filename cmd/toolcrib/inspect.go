package main

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/inspect"
)

type inspectCommand struct {
	Cases string `default:"cases.jsonl" placeholder:"FILE" help:"Labelled requests, in JSON Lines, CSV or TSV. The page adds to them (default: ${default})."`
	Port  uint16 `placeholder:"N" help:"The port on 127.0.0.1. The default is any free one."`
	catalogFlags
}

// Help is called by kong.
func (*inspectCommand) Help() string {
	return `The first line of output is the page's address, which holds its token. The page runs no tool.
It reads and writes --cases and --tuning, which are cases.jsonl and tuning.yaml unless you name others.
Neither needs to exist yet. A saved case takes the form of its file, and a new file's form follows its extension.
Requests without the token, with another Host, or from another site's page are refused.

Examples:

  toolcrib inspect --tools tools.json
  toolcrib inspect --mcp mcp.json --cases cases.csv --tuning tuning.yaml --ranker hybrid`
}

func (c *inspectCommand) tuningPath() string { return cmp.Or(c.Tuning, "tuning.yaml") }

// Validate is called by kong.
func (c *inspectCommand) Validate() error {
	if c.Cases == "" || filepath.Clean(c.Cases) == filepath.Clean(c.tuningPath()) {
		return errors.New("--cases and --tuning must name two different files")
	}
	return c.catalogFlags.Validate()
}

// Run is called by kong.
func (c *inspectCommand) Run(ctx context.Context, con *console) error {
	cat, err := c.load(ctx, con, catalog.Tuning{})
	if err != nil {
		return err
	}
	signalled, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(signalled, stop) // A second signal ends the process at once.

	ranker, finish := c.ranker(signalled, con)
	page, err := inspect.New(signalled, inspect.Config{Catalog: cat, Ranker: ranker, CasesPath: c.Cases, TuningPath: c.tuningPath()})
	if finish(); err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(c.Port))))
	if err != nil {
		return err
	}
	defer listener.Close()
	con.printf("http://%s%s", listener.Addr(), page.Path())
	con.notef("Open that address in a browser. The page saves to %s and %s. Ctrl-C stops it.", c.Cases, c.tuningPath())
	served := serveUntil(signalled, listener, page)
	unsaved, err := page.Unsaved()
	if len(unsaved) > 0 {
		con.notef("These edits were not saved. To keep them, add them to %s:\n%s", c.tuningPath(), unsaved)
	}
	return errors.Join(served, err)
}
