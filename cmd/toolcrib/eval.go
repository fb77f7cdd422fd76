package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/answer"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/tune"
)

type evalCommand struct {
	casesFlags
	MinRecall float64 `placeholder:"X" help:"Fail if recall is below X, which is from 0 to 1, or reaches it only thanks to cases that are among the tools' examples."`
	Explain   bool    `help:"Explain every tool that outranked a missed one, not only the first."`
	Compare   bool    `help:"Put the rankers side by side, without and with --tuning. The hybrid takes part if --ranker chooses it."`
	By        string  `placeholder:"COLUMN" help:"Also give the figures for each value of this column or key of the cases, such as language."`
	listFlags
	catalogFlags
}

// Help is called by kong.
func (*evalCommand) Help() string {
	return `Each line of the cases file is {"query": "...", "tools": ["source/name"]}.
A case with "tools": [] needs no tool, and counts only towards false preloads.
A CSV or TSV file has the columns query and tools, and "none" where no tool is needed.
Write "a or b" where either tool would do.
Each line of the tasks file is {"turns": [{"user": "...", "calls": [{"tool": "source/name"}], "reply": "..."}]}.

Examples:

  toolcrib eval --tools tools.json --cases cases.jsonl
  toolcrib eval --tools tools.json --tasks tasks.jsonl
  toolcrib eval --tools tools.json --tuning tuning.yaml --cases holdout.jsonl --min-recall 0.9
  toolcrib eval --tools tools.json --tuning tuning.yaml --cases holdout.csv --compare --ranker hybrid`
}

// Validate is called by kong.
func (c *evalCommand) Validate() error {
	if !(c.MinRecall >= 0 && c.MinRecall <= 1) {
		return fmt.Errorf("--min-recall is from 0 to 1, such as 0.9, and not %v", c.MinRecall)
	}
	if c.By != "" && c.Compare {
		return errors.New("give --by or --compare, but not both")
	}
	return errors.Join(c.requireCases(), c.catalogFlags.Validate())
}

// Run is called by kong.
func (c *evalCommand) Run(ctx context.Context, con *console) error {
	cases, err := c.readCases()
	if err != nil {
		return err
	}
	if c.Compare {
		return c.compare(ctx, con, cases)
	}
	var grouped map[string][]tune.Case
	if c.By != "" {
		if grouped, err = groupCases(cases, c.By); err != nil {
			return err
		}
	}
	sel, err := c.index(ctx, con)
	if err != nil {
		return err
	}
	update, finish := con.progress("searching")
	report, err := tune.Evaluate(ctx, sel.Selector, cases, &tune.Options{Progress: update})
	finish()
	if err != nil {
		return err
	}
	groups, err := measureGroups(ctx, sel, grouped)
	if err != nil {
		return err
	}
	warnOfFlattery(con, report)
	if c.JSON {
		err = con.json(answer.EvaluationOf(report, sel.took, groups))
	} else {
		c.print(con, report, sel.took, groups)
	}
	if err != nil {
		return err
	}
	if err = report.Require(c.MinRecall); err != nil && report.Cases > 0 && report.Recall < c.MinRecall {
		return fmt.Errorf("recall %.4f is below --min-recall %v", report.Recall, c.MinRecall) // the misses are printed above
	}
	return err
}

func warnOfFlattery(con *console, report *tune.Report) {
	if report.Seen > 0 {
		con.notef("warning: %d of these cases are among their tools' examples, so new requests will fare worse", report.Seen)
	}
	warnModelWritten(con, report.ModelWritten)
}

func warnModelWritten(con *console, cases int) {
	if cases > 0 {
		con.notef("warning: %d of these cases are model-written, so the figures flatter; judge by real requests, which --record collects", cases)
	}
}

func (c *evalCommand) print(con *console, r *tune.Report, build time.Duration, groups []answer.Group) {
	con.table("", reportRows(r, build))
	if len(groups) > 0 {
		printGroups(con, c.By, groups)
	}
	list(con, c.listFlags, "Misses", r.Misses, func(m tune.Miss) [][]string {
		rows := row(fmt.Sprintf("%s: %s", m.Case.Origin, plain.Short(m.Case.Query, 100)))
		place := "not in the first twenty"
		if m.Rank > 0 {
			place = fmt.Sprintf("at rank %d, %s", m.Rank, summary(m.Want))
		}
		rows = append(rows, []string{fmt.Sprintf("- want %s: %s", m.Want.Tool.ID(), place)})
		if len(m.Ahead) == 0 {
			rows = append(rows, []string{"- got no other tool"})
		}
		for i, ahead := range m.Ahead {
			if i == 0 || c.Explain {
				rows = append(rows, []string{fmt.Sprintf("- got %s: %s", ahead.Tool.ID(), summary(ahead))})
			}
		}
		return rows
	})
	list(con, c.listFlags, "Not preloaded, so searched for", r.PreloadMisses, func(miss tune.PreloadMiss) [][]string {
		m := answer.PreloadMissOf(miss)
		if m.Turn > 0 {
			m.Origin += fmt.Sprintf(", turn %d", m.Turn)
		}
		return append(row(m.Origin+": "+plain.Short(m.Query, 100)), row("- "+m.Tool+": "+m.Cause)...)
	})
	list(con, c.listFlags, "Most often confused", r.Confusions, func(p tune.Confusion) [][]string {
		return row(strconv.Itoa(p.Cases)+"×", p.Want, "outranked by", p.Got)
	})
}

// summary gives a score and its three largest reasons.
func summary(m selector.Match) string {
	var reasons []string
	for _, r := range m.Why[:min(len(m.Why), 3)] {
		reasons = append(reasons, answer.Reason(r).String())
	}
	return strings.TrimSuffix(fmt.Sprintf("%.2f from %s", m.Score, strings.Join(reasons, ", ")), " from ")
}

func figureRow(name string, value float64) []string {
	return []string{name, fmt.Sprintf("%.3f", value)}
}

// metricRows has a row for each figure, with its name and its value.
func metricRows(m tune.Metrics, p tune.PreloadMetrics, threshold float64) [][]string {
	rows := [][]string{
		{"cases", strconv.Itoa(m.Cases)},
		figureRow("recall@5", m.Recall), figureRow("hit@5", m.Hit), figureRow("MRR@5", m.MRR), figureRow("nDCG@5", m.NDCG),
		figureRow("recall of bound tools", m.BoundRecall), figureRow("tools bound, mean", m.BoundMean),
		figureRow("preload threshold", threshold), figureRow("all tools preloaded", p.PreloadAll), figureRow("tools preloaded, mean", p.PreloadMean),
	}
	if p.NoToolCases > 0 {
		rows = append(rows, []string{"cases that need no tool", strconv.Itoa(p.NoToolCases)}, figureRow("false preloads", p.FalsePreload))
	}
	return rows
}

func reportRows(r *tune.Report, build time.Duration) (rows [][]string) {
	if r.Cases+r.NoToolCases > 0 {
		rows = append(metricRows(r.Metrics, r.PreloadMetrics, r.PreloadThreshold),
			[]string{"tokens bound, mean", fmt.Sprintf("%.0f", r.BoundTokens)},
			[]string{"search, median", r.P50.Round(100 * time.Nanosecond).String()},
		)
	}
	if r.Tasks > 0 {
		rows = append(rows, taskRows(r.TaskMetrics)...)
	}
	return append(rows, []string{"index build", build.Round(10 * time.Microsecond).String()})
}

// sideBySide joins tables that have the same names into one, with a column for the values of each.
func sideBySide(tables ...[][]string) [][]string {
	rows := tables[0]
	for _, table := range tables[1:] {
		for i := range rows {
			rows[i] = append(rows[i], table[i][1])
		}
	}
	return rows
}
