package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/tune"
)

type evalCommand struct {
	Cases     string  `required:"" placeholder:"FILE" help:"The labelled cases."`
	MinRecall float64 `placeholder:"X" help:"Fail if recall is below X, which is from 0 to 1, or reaches it only thanks to cases that are among the tools' examples."`
	Explain   bool    `help:"Explain every tool that outranked a missed one, not only the first."`
	listFlags
	catalogFlags
}

// Help is called by kong.
func (*evalCommand) Help() string {
	return `Each line of the cases file is {"query": "...", "tools": ["source/name"]}.
A case with "tools": [] needs no tool, and counts only towards false preloads.

Examples:

  toolcrib eval --tools tools.json --cases cases.jsonl
  toolcrib eval --tools tools.json --tuning tuning.yaml --cases holdout.jsonl --min-recall 0.9`
}

// Validate is called by kong.
func (c *evalCommand) Validate() error {
	if !(c.MinRecall >= 0 && c.MinRecall <= 1) {
		return fmt.Errorf("--min-recall is from 0 to 1, such as 0.9, and not %v", c.MinRecall)
	}
	return c.catalogFlags.Validate()
}

// Run is called by kong.
func (c *evalCommand) Run(ctx context.Context, con *console) error {
	cases, err := tune.ReadCases(c.Cases)
	if err != nil {
		return err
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
	if report.Seen > 0 {
		con.notef("warning: %d of these cases are among their tools' examples, so new requests will fare worse", report.Seen)
	}
	if c.JSON {
		err = con.json(reportJSON(report, sel.took))
	} else {
		c.print(con, report, sel.took)
	}
	if err != nil {
		return err
	}
	if err = report.Require(c.MinRecall); err != nil && report.Cases > 0 && report.Recall < c.MinRecall {
		return fmt.Errorf("recall %.4f is below --min-recall %v", report.Recall, c.MinRecall) // the misses are printed above
	}
	return err
}

type evalJSON struct {
	tune.Metrics
	tune.PreloadMetrics
	P50        float64          `json:"p50_us"`
	Build      float64          `json:"build_ms"`
	Seen       int              `json:"seen"`
	Misses     []missJSON       `json:"misses"`
	Confusions []tune.Confusion `json:"confusions"`
}

type missJSON struct {
	Origin string      `json:"origin"`
	Query  string      `json:"query"`
	Want   matchJSON   `json:"want"`
	Rank   int         `json:"rank"`
	Ahead  []matchJSON `json:"ahead"`
}

func reportJSON(r *tune.Report, build time.Duration) evalJSON {
	misses := make([]missJSON, len(r.Misses))
	for i, m := range r.Misses {
		misses[i] = missJSON{m.Case.Origin, m.Case.Query, matchesJSON(m.Want)[0], m.Rank, matchesJSON(m.Ahead...)}
	}
	return evalJSON{
		r.Metrics, r.PreloadMetrics, float64(r.P50) / float64(time.Microsecond), float64(build) / float64(time.Millisecond),
		r.Seen, misses, orEmpty(r.Confusions),
	}
}

func (c *evalCommand) print(con *console, r *tune.Report, build time.Duration) {
	rows := append(metricRows(r.Metrics),
		[]string{"all tools preloaded", fmt.Sprintf("%.3f", r.PreloadAll)},
		[]string{"tools preloaded, mean", fmt.Sprintf("%.3f", r.PreloadMean)},
	)
	if r.NoToolCases > 0 {
		rows = append(rows,
			[]string{"cases that need no tool", strconv.Itoa(r.NoToolCases)},
			[]string{"false preloads", fmt.Sprintf("%.3f", r.FalsePreload)},
		)
	}
	con.table("", append(rows,
		[]string{"search, median", r.P50.Round(100 * time.Nanosecond).String()},
		[]string{"index build", build.Round(10 * time.Microsecond).String()},
	))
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
	list(con, c.listFlags, "Most often confused", r.Confusions, func(p tune.Confusion) [][]string {
		return row(strconv.Itoa(p.Cases)+"×", p.Want, "outranked by", p.Got)
	})
}

// summary gives a score and its three largest reasons.
func summary(m selector.Match) string {
	var reasons []string
	for _, r := range m.Why[:min(len(m.Why), 3)] {
		reasons = append(reasons, reason(r))
	}
	return strings.TrimSuffix(fmt.Sprintf("%.2f from %s", m.Score, strings.Join(reasons, ", ")), " from ")
}

// metricRows has a row for each metric, and a column for each measurement.
func metricRows(columns ...tune.Metrics) [][]string {
	rows := [][]string{{"cases"}, {"recall@5"}, {"hit@5"}, {"MRR@5"}, {"nDCG@5"}, {"recall of bound tools"}, {"tools bound, mean"}}
	for _, m := range columns {
		rows[0] = append(rows[0], strconv.Itoa(m.Cases))
		for i, v := range []float64{m.Recall, m.Hit, m.MRR, m.NDCG, m.BoundRecall, m.BoundMean} {
			rows[i+1] = append(rows[i+1], fmt.Sprintf("%.3f", v))
		}
	}
	return rows
}
