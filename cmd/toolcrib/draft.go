package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/draft"
	"github.com/toolcrib/toolcrib/internal/plain"
)

const maxDraftsPerTool, maxDraftsAtOnce = 50, 64

type draftCommand struct {
	Out      string `required:"" placeholder:"FILE" help:"The cases file to write. If it exists, only new and changed tools are drafted."`
	PerTool  int    `default:"6" placeholder:"N" help:"How many requests to write for each tool (default: ${default})."`
	Parallel int    `default:"4" placeholder:"N" help:"How many questions to put to the model at once (default: ${default})."`
	modelFlags
	catalogFlags
}

// Help is called by kong.
func (*draftCommand) Help() string {
	return `The model is asked once for each tool, and a few times for requests that need none. The file is saved as the work goes on, so run the same command to resume. Each case is marked written_by_model, and its drafted_from tells whether its tool has changed since.

Example:

  toolcrib draft --tools tools.json --wire responses --model gpt-5.6 --out drafts.jsonl
  toolcrib tune --tools tools.json --cases drafts.jsonl --out tuning.yaml`
}

// Validate is called by kong.
func (c *draftCommand) Validate() error {
	switch {
	case c.PerTool < 1 || c.PerTool > maxDraftsPerTool:
		return fmt.Errorf("--per-tool must be from 1 to %d", maxDraftsPerTool)
	case c.Parallel < 1 || c.Parallel > maxDraftsAtOnce:
		return fmt.Errorf("--parallel must be from 1 to %d", maxDraftsAtOnce)
	case slices.Contains([]string{".csv", ".tsv"}, strings.ToLower(filepath.Ext(c.Out))):
		return errors.New("drafts are written as JSON Lines; give --out a name that ends in .jsonl")
	}
	return c.catalogFlags.Validate()
}

// Run is called by kong.
func (c *draftCommand) Run(ctx context.Context, con *console) error {
	model, err := c.model(ctx)
	if err != nil {
		return err
	}
	lock, err := lockBeside(c.Out)
	if err != nil {
		return err
	}
	defer lock.Close()
	ix, err := c.index(ctx, con)
	if err != nil {
		return err
	}

	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	update, finish := con.progress("drafting")
	report, err := draft.Run(ctx, c.Out, ix.Selector, draft.Options{Model: model, PerTool: c.PerTool, Parallel: c.Parallel, Progress: update})
	finish()
	if err != nil {
		if report.Cases > 0 {
			con.notef("%s has the drafts so far; run the same command to go on.", c.Out)
		}
		return err
	}
	for _, id := range report.Gone[:min(len(report.Gone), maxWarnings)] {
		con.notef("warning: %s has drafts for %s", c.Out, unknown(ix.Catalog(), id))
	}
	con.printf("%s: %d new model-written cases; %d tools drafted, and %d up to date.", c.Out, report.Cases, report.Tools, report.UpToDate)
	for _, failure := range report.Failed[:min(len(report.Failed), maxWarnings)] {
		con.notef("warning: %s", plain.Short(failure.Error(), 400))
	}
	if len(report.Failed) > 0 {
		return fmt.Errorf("%d questions got no usable answer; run the same command to ask those again", len(report.Failed))
	}
	return nil
}
