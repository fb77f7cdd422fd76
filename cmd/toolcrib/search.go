package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/selector"
)

type searchCommand struct {
	Query   []string `arg:"" optional:"" help:"The operation, in plain words."`
	Tag     []string `placeholder:"TAG" help:"Search only the tools that have this tag or source. May be repeated."`
	Limit   int      `default:"5" help:"The most matches to show."`
	Explain bool     `help:"Show which words matched in which fields, and what each added."`
	JSON    bool     `help:"Print JSON."`
	catalogFlags
}

// Help is called by kong.
func (*searchCommand) Help() string {
	return `A bound tool is one that request_tools would give to the model.

Examples:

  toolcrib search --tools tools.json --explain "refund an order"
  toolcrib search --mcp mcp.json --tag github --json "list open bugs"`
}

type matchJSON struct {
	Tool  string       `json:"tool"`
	Score float64      `json:"score"`
	Bound bool         `json:"bound"`
	Why   []reasonJSON `json:"why,omitempty"`
}

type reasonJSON struct {
	Word  string  `json:"word"`
	Field string  `json:"field"`
	Score float64 `json:"score"`
}

func matchesJSON(matches ...selector.Match) []matchJSON {
	all := make([]matchJSON, len(matches))
	for i, m := range matches {
		all[i] = matchJSON{Tool: m.Tool.ID(), Score: m.Score, Bound: m.Bound}
		for _, r := range m.Why {
			all[i].Why = append(all[i].Why, reasonJSON{r.Word, r.Field, r.Score})
		}
	}
	return all
}

// Validate is called by kong.
func (c *searchCommand) Validate() error {
	if strings.TrimSpace(strings.Join(c.Query, "")) == "" && len(c.Tag) == 0 {
		return errors.New("give the operation to search for, or a --tag to list")
	}
	if c.Limit < 1 {
		return fmt.Errorf("--limit is 1 or more, and not %d", c.Limit)
	}
	return c.catalogFlags.Validate()
}

// Run is called by kong.
func (c *searchCommand) Run(ctx context.Context, con *console) error {
	sel, err := c.index(ctx, con)
	if err != nil {
		return err
	}
	result, err := sel.Select(ctx, selector.Query{Text: strings.Join(c.Query, " "), Tags: c.Tag, Limit: c.Limit, Explain: c.Explain})
	if err := cmp.Or(err, result.Degraded); err != nil {
		return err
	}
	answer := struct {
		Matches []matchJSON `json:"matches"`
		Outside []matchJSON `json:"outside,omitempty"`
		Group   []string    `json:"group,omitempty"`
	}{Matches: matchesJSON(result.Matches...), Outside: matchesJSON(result.Outside...)}
	for _, tool := range result.Group {
		answer.Group = append(answer.Group, tool.ID())
	}
	if c.JSON {
		return con.json(answer)
	}

	if len(result.Matches) > 0 {
		printMatches(con, result.Matches)
	} else if result.GroupSize == 0 {
		con.printf("No tool matches.")
	}
	if len(result.Outside) > 0 {
		con.printf("\nBetter matches without these tags")
		printMatches(con, result.Outside)
	}
	if result.GroupSize > len(result.Matches) {
		list(con, listFlags{}, fmt.Sprintf("In this group of %d", result.GroupSize), answer.Group, idRow)
	}
	return nil
}

func printMatches(con *console, matches []selector.Match) {
	rows := row("TOOL", "SCORE", "BOUND", "DESCRIPTION")
	for _, m := range matches {
		bound := "no"
		if m.Bound {
			bound = "yes"
		}
		rows = append(rows, []string{m.Tool.ID(), fmt.Sprintf("%.2f", m.Score), bound, plain.Short(m.Tool.Definition().Description, 60)})
		for _, r := range m.Why {
			rows = append(rows, []string{"", fmt.Sprintf("%+.2f", r.Score), "", reason(r)})
		}
	}
	con.table("", rows)
}

func reason(r selector.Reason) string {
	if r.Word == "" {
		return r.Field
	}
	return fmt.Sprintf("%q (%s)", plain.Short(r.Word, 40), r.Field)
}
