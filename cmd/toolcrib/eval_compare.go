package main

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/answer"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/tune"
)

// A variant is one ranker, with or without the tuning, and how it fared.
type variant struct {
	ranker string
	tuned  bool
	report *tune.Report
	build  time.Duration
}

func (s *variant) name() string {
	if s.tuned {
		return s.ranker + ", tuned"
	}
	return s.ranker
}

// A pairing compares two setups that differ in one thing.
type pairing struct {
	base, other *variant
	tune.Comparison
}

func (c *evalCommand) compare(ctx context.Context, con *console, cases []tune.Case) error {
	setups, err := c.measureSetups(ctx, con, cases)
	if err != nil {
		return err
	}
	var pairings []pairing
	var chosen *variant
	for i, other := range setups {
		if other.ranker == c.Ranker {
			chosen = other // The tuned one comes last.
		}
		for _, base := range setups[:i] {
			if base.ranker == other.ranker || base.ranker == setups[0].ranker && base.tuned == other.tuned {
				comparison, err := tune.Compare(base.report, other.report)
				if err != nil {
					return err
				}
				pairings = append(pairings, pairing{base, other, comparison})
			}
		}
	}
	warnOfFlattery(con, chosen.report)
	if c.JSON {
		err = con.json(comparisonOf(setups, pairings))
	} else {
		c.printComparison(con, setups, pairings)
	}
	if err != nil {
		return err
	}
	return chosen.report.Require(c.MinRecall)
}

// measureSetups evaluates each ranker without and with the tuning. The hybrid takes part only if it was chosen,
// because it downloads a model or calls an endpoint.
func (c *evalCommand) measureSetups(ctx context.Context, con *console, cases []tune.Case) ([]*variant, error) {
	tuning, err := c.readTuning()
	if err != nil {
		return nil, err
	}
	untuned, err := c.load(ctx, con, catalog.Tuning{})
	if err != nil {
		return nil, err
	}
	catalogs := []*catalog.Catalog{untuned}
	if c.Tuning != "" {
		warnGone(con, c.Tuning, untuned, tuning.Unmatched(untuned))
		tuned, err := catalog.NewBuilder().Include(untuned).Tune(tuning).Build()
		if err != nil {
			return nil, err
		}
		catalogs = append(catalogs, tuned)
	}
	rankers := []string{"lexical", "bleve"}
	if c.Ranker == "hybrid" {
		rankers = append(rankers, c.Ranker)
	}
	var setups []*variant
	for _, ranker := range rankers {
		for _, cat := range catalogs {
			s := &variant{ranker: ranker, tuned: cat != untuned}
			if err := s.measure(ctx, con, c.searchFlags, cat, cases); err != nil {
				return nil, err
			}
			setups = append(setups, s)
		}
	}
	return setups, nil
}

func (s *variant) measure(ctx context.Context, con *console, flags searchFlags, cat *catalog.Catalog, cases []tune.Case) error {
	flags.Ranker = s.ranker
	ranker, indexed := flags.ranker(ctx, con)
	start := time.Now()
	sel, err := selector.New(ctx, cat, &selector.Options{Ranker: ranker})
	if err == nil {
		err = sel.Wait(ctx)
	}
	s.build = time.Since(start)
	if indexed(); err != nil {
		return err
	}
	update, finish := con.progress(s.name())
	defer finish()
	s.report, err = tune.Evaluate(ctx, sel, cases, &tune.Options{Progress: update})
	return err
}

func (c *evalCommand) printComparison(con *console, setups []*variant, pairings []pairing) {
	header := []string{""}
	var columns [][][]string
	for _, s := range setups {
		header, columns = append(header, s.name()), append(columns, reportRows(s.report, s.build))
	}
	con.table("", append(row(header...), sideBySide(columns...)...))

	con.printf("")
	rows := row("SETUP", "AGAINST", "MEASURE", "CHANGE", "WON", "LOST", "VERDICT")
	for _, p := range pairings {
		rows = append(rows,
			append([]string{p.other.name(), p.base.name(), "recall@5"}, differenceCells(p.Recall)...),
			append([]string{"", "", "preload right"}, differenceCells(p.Preload)...))
	}
	con.table("", rows)
	for _, p := range pairings {
		list(con, c.listFlags, fmt.Sprintf("Recall won by %s against %s", p.other.name(), p.base.name()), p.Recall.Won, caseRow)
		list(con, c.listFlags, fmt.Sprintf("Recall lost by %s against %s", p.other.name(), p.base.name()), p.Recall.Lost, caseRow)
	}
}

func caseRow(c tune.Case) [][]string { return row(c.Origin + ": " + plain.Short(c.Query, 100)) }

func differenceCells(d tune.Difference) []string {
	return []string{fmt.Sprintf("%+.3f", d.Change), strconv.Itoa(len(d.Won)), strconv.Itoa(len(d.Lost)), verdict(d)}
}

func verdict(d tune.Difference) string {
	chance := fmt.Sprintf("(p = %.3f)", d.P)
	if d.P < 0.001 {
		chance = "(p < 0.001)"
	}
	switch {
	case d.WithinNoise():
		return "within noise " + chance
	case len(d.Won) > len(d.Lost):
		return "better " + chance
	}
	return "worse " + chance
}

type setupJSON struct {
	Name   string `json:"name"`
	Ranker string `json:"ranker"`
	Tuned  bool   `json:"tuned"`
	answer.Figures
}

type pairingJSON struct {
	Setup   string            `json:"setup"`
	Against string            `json:"against"`
	Recall  answer.Difference `json:"recall"`
	Preload answer.Difference `json:"preload"`
}

type comparisonJSON struct {
	Setups      []setupJSON   `json:"setups"`
	Comparisons []pairingJSON `json:"comparisons"`
}

func comparisonOf(setups []*variant, pairings []pairing) (all comparisonJSON) {
	for _, s := range setups {
		all.Setups = append(all.Setups, setupJSON{s.name(), s.ranker, s.tuned, answer.FiguresOf(s.report, s.build)})
	}
	for _, p := range pairings {
		all.Comparisons = append(all.Comparisons, pairingJSON{p.other.name(), p.base.name(), answer.DifferenceOf(p.Recall), answer.DifferenceOf(p.Preload)})
	}
	return all
}
