package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/tokens"
	"github.com/toolcrib/toolcrib/requesttools"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/tune"
)

type checkCommand struct {
	listFlags
	catalogFlags
}

// Help is called by kong.
func (*checkCommand) Help() string {
	return `It needs no cases. Findings are advice, and do not make the command fail.

Example:

  toolcrib check --tools tools.json`
}

type checkJSON struct {
	*tune.Findings
	// Discovery is the cost of request_tools, and Searched that plus a full set of average matches.
	Discovery int           `json:"estimated_discovery_tokens"`
	Searched  int           `json:"estimated_tokens_after_search"`
	Skipped   []skippedJSON `json:"skipped"`
}

type skippedJSON struct {
	Tool  string `json:"tool"`
	Error string `json:"error"`
}

// Run is called by kong.
func (c *checkCommand) Run(ctx context.Context, con *console) error {
	sel, err := c.index(ctx, con)
	if err != nil {
		return err
	}
	update, finish := con.progress("checking")
	found, err := tune.Check(ctx, sel.Selector, &tune.Options{Progress: update})
	finish()
	if err != nil {
		return err
	}
	answer := checkJSON{Findings: found, Skipped: []skippedJSON{}}
	if answer.Discovery, err = discoveryTokens(ctx, sel.Catalog()); err != nil {
		return err
	}
	bound := min(found.Tools, selector.DefaultLimit)
	answer.Searched = answer.Discovery + bound*found.Tokens/found.Tools
	for _, p := range sel.Catalog().Skipped() {
		answer.Skipped = append(answer.Skipped, skippedJSON{p.ToolID, p.Err.Error()})
	}
	if c.JSON {
		return con.json(answer)
	}

	con.printf("Estimated tokens of definitions in each request, at four bytes to a token")
	con.table("  ", [][]string{
		{fmt.Sprintf("sending all %d tools", found.Tools), strconv.Itoa(found.Tokens)},
		{"with discovery, at first", strconv.Itoa(answer.Discovery)},
		{fmt.Sprintf("with discovery, %d average tools bound", bound), strconv.Itoa(answer.Searched)},
	})
	list(con, c.listFlags, "Left out of the catalog", answer.Skipped, func(s skippedJSON) [][]string {
		return row(plain.Short(s.Tool, 200), plain.Short(s.Error, 400))
	})
	list(con, c.listFlags, "Near-duplicates", found.Duplicates, func(d tune.Duplicate) [][]string {
		return row(d.Tools[0], d.Tools[1], fmt.Sprintf("%.0f%% alike", 100*d.Similarity))
	})
	list(con, c.listFlags, "No description", found.Undescribed, idRow)
	list(con, c.listFlags, "Not found by their own description", found.Unfindable, idRow)
	list(con, c.listFlags, "Largest definitions, in estimated tokens", found.Largest, func(s tune.Size) [][]string {
		return row(s.Tool, strconv.Itoa(s.Tokens))
	})
	return nil
}

// discoveryTokens estimates the definitions that open a conversation with this catalog.
func discoveryTokens(ctx context.Context, cat *catalog.Catalog) (sum int, err error) {
	offer, err := requesttools.New(cat, nil).Offer(ctx, binder.Step{Preparing: true, First: true})
	for _, tool := range offer.Fixed {
		sum += tokens.Estimate(tool.Definition())
	}
	return sum, err
}
