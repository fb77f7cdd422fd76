package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/catalog/openapi"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/selector"
)

// maxWarnings is how many warnings of one kind are printed.
const maxWarnings = 5

// sourceFlags say where the tools come from.
type sourceFlags struct {
	Tools []string `group:"Catalog" sep:"none" placeholder:"FILE" help:"A tools file. May be repeated."`
	MCP   string   `group:"Catalog" name:"mcp" placeholder:"FILE" help:"An mcpServers file. Its servers are started, asked for their tools and stopped."`
	openapiFlags
	guardFlags
}

// Validate is called by kong.
func (f *sourceFlags) Validate() error {
	if len(f.Tools) == 0 && f.MCP == "" && len(f.OpenAPI) == 0 {
		return errors.New("give a catalog with --tools FILE, --mcp FILE or --openapi NAME=FILE")
	}
	_, err := f.apis()
	return err
}

// load returns the catalog with tuning laid over it. No server outlives the call.
func (f *sourceFlags) load(ctx context.Context, con *console, tuning catalog.Tuning) (*catalog.Catalog, error) {
	cat, err := f.readFiles(tuning)
	if err != nil {
		return nil, err
	}
	if f.MCP != "" || len(f.Exclude)+len(f.RequireApproval) > 0 {
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		set, err := f.connect(ctx, con, f.MCP, cat, tuning)
		if err != nil {
			return nil, err
		}
		cat = set.Catalog()
		if err := set.Close(); err != nil {
			con.notef("warning: %v", err)
		}
	}
	warnSkipped(con, cat)
	if cat.Len() == 0 {
		return nil, fmt.Errorf("no usable tools in %s", strings.TrimSpace(strings.Join(slices.Concat(f.Tools, f.OpenAPI), " ")+" "+f.MCP))
	}
	return cat, nil
}

// readFiles returns the tools of the tools files and the APIs.
func (f *sourceFlags) readFiles(tuning catalog.Tuning) (*catalog.Catalog, error) {
	apis, err := f.readAPIs(true)
	if err != nil {
		return nil, err
	}
	b := catalog.NewBuilder().Tune(tuning).Include(apis)
	for _, path := range f.Tools {
		b.ImportFile(path, nil)
	}
	cat, err := b.Build()
	if err == nil {
		return cat, nil
	}
	for _, path := range f.Tools {
		if servers, _ := mcpsource.ReadConfig(path); len(servers) > 0 {
			return nil, fmt.Errorf("%w\n%s lists MCP servers; give it with --mcp", err, path)
		}
		if _, notAPI := openapi.Load("api", path, &openapi.Options{SearchOnly: true}); notAPI == nil {
			return nil, fmt.Errorf("%w\n%s describes an HTTP API; give it with --openapi NAME=FILE", err, path)
		}
	}
	return nil, err
}

func warnSkipped(con *console, cat *catalog.Catalog) {
	skipped := cat.Skipped()
	for _, p := range skipped[:min(len(skipped), maxWarnings)] {
		con.notef("warning: skipped %q: %s", plain.Cut(p.ToolID, 200), plain.Short(p.Err.Error(), 400))
	}
	if more := len(skipped) - maxWarnings; more > 0 {
		con.notef("warning: skipped %d more; \"toolcrib check\" lists them all", more)
	}
}

// An index is a selector, and the time that it took to make from its catalog.
type index struct {
	*selector.Selector
	ranker selector.Ranker
	took   time.Duration
}

// catalogFlags are the flags of a command that searches a catalog.
type catalogFlags struct {
	sourceFlags
	searchFlags
}

// Validate is called by kong.
func (f *catalogFlags) Validate() error {
	return cmp.Or(f.sourceFlags.Validate(), f.searchFlags.Validate())
}

func (f *catalogFlags) index(ctx context.Context, con *console) (index, error) {
	tuning, err := f.readTuning()
	if err != nil {
		return index{}, err
	}
	ranker, finish := f.ranker(ctx, con)
	defer finish()
	cat, err := f.load(ctx, con, tuning)
	if err != nil {
		return index{}, err
	}
	warnGone(con, f.Tuning, cat, tuning.Unmatched(cat))
	start := time.Now()
	sel, err := selector.New(ctx, cat, &selector.Options{Ranker: ranker})
	if err == nil {
		err = sel.Wait(ctx)
	}
	return index{sel, ranker, time.Since(start)}, err
}

// warnGone flags the entries of a tuning file whose tools are not in the catalog.
func warnGone(con *console, path string, cat *catalog.Catalog, gone []string) {
	for _, id := range gone[:min(len(gone), maxWarnings)] {
		con.notef("warning: %s has an entry for %s", path, unknown(cat, id))
	}
	if len(gone) > maxWarnings {
		con.notef("warning: %s has %d more entries for tools that are gone", path, len(gone)-maxWarnings)
	}
}

func unknown(cat *catalog.Catalog, id string) string {
	text := fmt.Sprintf("%q, which is not in the catalog", plain.Cut(id, 200))
	if near := cat.Nearest(id, nil); near != nil {
		text += fmt.Sprintf("; did you mean %q?", near.ID())
	}
	return text
}

type exportCommand struct{ sourceFlags }

// Help is called by kong.
func (*exportCommand) Help() string {
	return `The other commands can then run where the servers cannot, such as in CI.

Example:

  toolcrib export --mcp mcp.json > tools.json`
}

// Run is called by kong.
func (c *exportCommand) Run(ctx context.Context, con *console) error {
	cat, err := c.load(ctx, con, catalog.Tuning{})
	if err != nil {
		return err
	}
	if down := cat.Unavailable(nil); len(down) > 0 {
		return fmt.Errorf("the export would lack the tools of %q; start them, or mark them disabled", down)
	}
	var b strings.Builder
	if err := cat.Export(&b); err != nil {
		return err
	}
	return con.write(&con.out, plain.VisibleJSON(b.String()))
}
