package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/answer"
	"github.com/toolcrib/toolcrib/internal/plain"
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

// Run is called by kong.
func (c *checkCommand) Run(ctx context.Context, con *console) error {
	sel, err := c.index(ctx, con)
	if err != nil {
		return err
	}
	update, finish := con.progress("checking")
	found, err := answer.Check(ctx, sel.Selector, update)
	finish()
	if err != nil {
		return err
	}
	if c.JSON {
		return con.json(found)
	}

	con.printf("Estimated tokens of definitions in each request, at four bytes to a token")
	con.table("  ", [][]string{
		{fmt.Sprintf("sending all %d tools", found.Tools), strconv.Itoa(found.Tokens)},
		{"with discovery, at first", strconv.Itoa(found.Discovery)},
		{fmt.Sprintf("with discovery, %d average tools bound", min(found.Tools, selector.DefaultLimit)), strconv.Itoa(found.Searched)},
	})
	list(con, c.listFlags, "Left out of the catalog", found.Skipped, func(s answer.Skipped) [][]string {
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
