package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/tune"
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

type matchJSON struct {
	Tool  string       `json:"tool"`
	Score float64      `json:"score"`
	Bound bool         `json:"bound"`
	Why   []reasonJSON `json:"why,omitempty"`
	// Confidence and NotPreloaded are there with --preload.
	Confidence   *float64 `json:"confidence,omitempty"`
	NotPreloaded string   `json:"not_preloaded,omitempty"`

	description string
}

type companionJSON struct {
	Tool string `json:"tool"`
	For  string `json:"for,omitempty"`
	Why  string `json:"why"`
}

type searchJSON struct {
	Matches    []matchJSON     `json:"matches"`
	Companions []companionJSON `json:"companions,omitempty"`
	Outside    []matchJSON     `json:"outside,omitempty"`
	Group      []string        `json:"group,omitempty"`
	Threshold  float64         `json:"preload_threshold,omitempty"`
	Want       *wantJSON       `json:"want,omitempty"`
}

type reasonJSON struct {
	Word  string  `json:"word"`
	Field string  `json:"field"`
	Score float64 `json:"score"`
}

func matchesJSON(matches ...selector.Match) []matchJSON {
	all := make([]matchJSON, len(matches))
	for i, m := range matches {
		all[i] = matchJSON{Tool: m.Tool.ID(), Score: m.Score, Bound: m.Bound, description: m.Tool.Definition().Description}
		for _, r := range m.Why {
			all[i].Why = append(all[i].Why, reasonJSON(r))
		}
	}
	return all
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
	answer := answerOf(result)
	if c.Preload {
		if err := answer.addConfidences(ctx, ix, text, result); err != nil {
			return err
		}
	}
	if c.Want != "" {
		if answer.Want, err = explainWanted(ctx, ix, text, c.Want); err != nil {
			return err
		}
	}
	if c.JSON {
		return con.json(answer)
	}
	answer.print(con, result.GroupSize)
	return nil
}

func answerOf(result selector.Result) searchJSON {
	answer := searchJSON{Matches: matchesJSON(result.Matches...), Outside: matchesJSON(result.Outside...)}
	for _, c := range result.Companions {
		companion := companionJSON{Tool: c.Tool.ID(), Why: c.Why}
		if c.For != nil {
			companion.For = c.For.ID()
		}
		answer.Companions = append(answer.Companions, companion)
	}
	for _, tool := range result.Group {
		answer.Group = append(answer.Group, tool.ID())
	}
	return answer
}

// addConfidences adds each match's confidence, and what kept out those that are not preloaded.
func (a *searchJSON) addConfidences(ctx context.Context, ix index, message string, result selector.Result) error {
	a.Threshold = ix.PreloadThreshold()
	for i, m := range result.Matches {
		if a.Matches[i].Confidence = &m.Confidence; m.Bound {
			continue
		}
		standing, err := tune.Explain(ctx, ix.Selector, message, m.Tool.ID())
		if err != nil {
			return err
		}
		a.Matches[i].NotPreloaded = standing.NotPreloaded
	}
	return nil
}

func (a *searchJSON) print(con *console, groupSize int) {
	if len(a.Matches) > 0 {
		printMatches(con, a.Matches)
	} else if groupSize == 0 {
		con.printf("No tool matches.")
	}
	list(con, listFlags{}, "Bound along with them", a.Companions, func(c companionJSON) [][]string {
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
		a.Want.print(con)
	}
}

func printMatches(con *console, matches []matchJSON) {
	rows := row("TOOL", "SCORE", "BOUND", "DESCRIPTION")
	for _, m := range matches {
		bound := "no"
		if m.Bound {
			bound = "yes"
		}
		if m.Confidence != nil {
			rows[0][2], bound = "PRELOADED (CONFIDENCE)", fmt.Sprintf("%s (%.2f)", bound, *m.Confidence)
		}
		rows = append(rows, []string{m.Tool, fmt.Sprintf("%.2f", m.Score), bound, plain.Short(m.description, 60)})
		if m.NotPreloaded != "" {
			rows = append(rows, []string{"", "", "", "- " + m.NotPreloaded})
		}
		for _, r := range m.Why {
			rows = append(rows, []string{"", fmt.Sprintf("%+.2f", r.Score), "", r.String()})
		}
	}
	con.table("", rows)
}

func (r reasonJSON) String() string {
	if r.Word == "" {
		return r.Field
	}
	return fmt.Sprintf("%q (%s)", plain.Short(r.Word, 40), r.Field)
}
