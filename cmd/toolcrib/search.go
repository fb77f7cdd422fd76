package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/answer"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/selector"
)

type searchCommand struct {
	Query   []string `arg:"" optional:"" help:"The operation, in plain words."`
	Tag     []string `placeholder:"TAG" help:"Search only the tools that have this tag or source. May be repeated."`
	Limit   int      `default:"5" help:"The most matches to show."`
	Explain bool     `help:"Show which words matched in which fields, and what each added."`
	Preload bool     `help:"Take the text as a user's message, and show what preload would bind, with each confidence."`
	Want    string   `placeholder:"TOOL" help:"Say why the tool with this ID is where it is, and what would lift it."`
	JSON    bool     `help:"Print JSON."`
	catalogFlags
}

// Help is called by kong.
func (*searchCommand) Help() string {
	return `A bound tool is one that request_tools would give to the model.

Examples:

  toolcrib search --tools tools.json --explain "refund an order"
  toolcrib search --tools tools.json --preload --want billing/issue_refund "she wants her money back"
  toolcrib search --mcp mcp.json --tag github --json "list open bugs"`
}

// Validate is called by kong.
func (c *searchCommand) Validate() error {
	if strings.TrimSpace(strings.Join(c.Query, "")) == "" && len(c.Tag) == 0 {
		return errors.New("give the operation to search for, or a --tag to list")
	}
	if len(c.Tag) > 0 && (c.Preload || c.Want != "") {
		return errors.New("a user's message has no tags, so --tag goes with neither --preload nor --want")
	}
	if c.Limit < 1 {
		return fmt.Errorf("--limit is 1 or more, and not %d", c.Limit)
	}
	return c.catalogFlags.Validate()
}

// Run is called by kong.
func (c *searchCommand) Run(ctx context.Context, con *console) error {
	ix, err := c.index(ctx, con)
	if err != nil {
		return err
	}
	text, find := strings.Join(c.Query, " "), ix.Select
	if c.Preload {
		find = ix.Preload
	}
	result, err := find(ctx, selector.Query{Text: text, Tags: c.Tag, Limit: c.Limit, Explain: c.Explain})
	if err := cmp.Or(err, result.Degraded); err != nil {
		return err
	}
	found := answer.SearchOf(result)
	if c.Preload {
		if found, err = answer.PreloadOf(ctx, ix.Selector, text, result); err != nil {
			return err
		}
	}
	if c.Want != "" {
		if found.Want, err = answer.Explain(ctx, ix.Selector, ix.ranker, text, c.Want); err != nil {
			return err
		}
	}
	if c.JSON {
		return con.json(found)
	}
	printSearch(con, found, result.GroupSize)
	return nil
}

func printSearch(con *console, a answer.Search, groupSize int) {
	if len(a.Matches) > 0 {
		printMatches(con, a.Matches)
	} else if groupSize == 0 {
		con.printf("No tool matches.")
	}
	list(con, listFlags{}, "Bound along with them", a.Companions, func(c answer.Companion) [][]string {
		if c.For == "" {
			return row(c.Tool, c.Why)
		}
		return row(c.Tool, "for "+c.For+": "+c.Why)
	})
	if len(a.Outside) > 0 {
		con.printf("\nBetter matches without these tags")
		printMatches(con, a.Outside)
	}
	if groupSize > len(a.Matches) {
		list(con, listFlags{}, fmt.Sprintf("In this group of %d", groupSize), a.Group, idRow)
	}
	if a.Want != nil {
		printWanted(con, a.Want)
	}
}

func printMatches(con *console, matches []answer.Match) {
	rows := row("TOOL", "SCORE", "BOUND", "DESCRIPTION")
	for _, m := range matches {
		bound := "no"
		if m.Bound {
			bound = "yes"
		}
		if m.Confidence != nil {
			rows[0][2], bound = "PRELOADED (CONFIDENCE)", fmt.Sprintf("%s (%.2f)", bound, *m.Confidence)
		}
		rows = append(rows, []string{m.Tool, fmt.Sprintf("%.2f", m.Score), bound, plain.Short(m.Description, 60)})
		if m.NotPreloaded != "" {
			rows = append(rows, []string{"", "", "", "- " + m.NotPreloaded})
		}
		for _, r := range m.Why {
			rows = append(rows, []string{"", fmt.Sprintf("%+.2f", r.Score), "", r.String()})
		}
	}
	con.table("", rows)
}
