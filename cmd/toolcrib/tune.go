package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/answer"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/tune"
)

type tuneCommand struct {
	casesFlags
	Out string `required:"" placeholder:"FILE" help:"The tuning file to write. If it exists, only its generated parts are replaced."`
	listFlags
	catalogFlags
}

// Help is called by kong.
func (*tuneCommand) Help() string {
	return `The file is made from all the cases. The figures are not: each case is searched under a tuning that was made without it.
If some cases need no tool, the file also gets preload's threshold for --ranker. From --tasks it learns which tools each tool needs.

Example:

  toolcrib tune --tools tools.json --cases cases.jsonl --out tuning.yaml`
}

// Validate is called by kong.
func (c *tuneCommand) Validate() error {
	return errors.Join(c.requireCases(), c.catalogFlags.Validate())
}

// Run is called by kong.
func (c *tuneCommand) Run(ctx context.Context, con *console) error {
	cases, err := c.readCases()
	if err != nil {
		return err
	}
	if err := c.checkOut(); err != nil {
		return err
	}
	existing, err := c.existing()
	if err != nil {
		return err
	}
	ranker, embedded := c.ranker(ctx, con)
	defer embedded()
	cat, err := c.load(ctx, con, catalog.Tuning{})
	if err != nil {
		return err
	}
	update, finish := con.progress("tuning")
	result, err := tune.Tune(ctx, cat, cases, &tune.Options{Existing: existing, Ranker: ranker, Progress: func(done, total int) {
		if done == 1 {
			embedded()
		}
		update(done, total)
	}})
	finish()
	if err != nil {
		return err
	}
	if err := catalog.WriteTuning(c.Out, result.Tuning); err != nil {
		return err
	}

	warnGone(con, c.Out, cat, result.Gone)
	warnModelWritten(con, result.ModelWritten)
	if result.Withheld {
		con.notef("warning: examples from these cases clearly made held-out searches worse, so none was written; check the labels, and give every tool several cases")
	} else if result.After.Recall < result.Before.Recall {
		con.notef("warning: this tuning lowered held-out recall; add cases, for every tool, before you use it")
	}
	if c.JSON {
		return con.json(tuneJSON{
			Before: measuredJSON{result.Before, result.PreloadBefore, result.TasksBefore},
			After:  measuredJSON{result.After, result.PreloadAfter, result.TasksAfter},
			Recall: answer.DifferenceOf(result.Change.Recall), Preload: answer.DifferenceOf(result.Change.Preload),
			Ranker: result.Ranker, PreloadThreshold: result.PreloadThreshold, Withheld: result.Withheld, ModelWritten: result.ModelWritten,
			Tagged: answer.OrEmpty(result.Tagged), Gone: answer.OrEmpty(result.Gone), Uncovered: answer.OrEmpty(result.Uncovered),
		})
	}
	if result.After.Cases > 0 {
		c.printRequests(con, result, cat.Len())
	}
	if result.TasksAfter.Tasks > 0 {
		c.printTasks(con, result)
	}
	list(con, c.listFlags, "Entries for tools that are gone", result.Gone, idRow)
	return nil
}

type tuneJSON struct {
	Before           measuredJSON      `json:"before"`
	After            measuredJSON      `json:"after"`
	Recall           answer.Difference `json:"recall_difference"`
	Preload          answer.Difference `json:"preload_difference"`
	Ranker           string            `json:"ranker"`
	PreloadThreshold float64           `json:"preload_threshold"`
	Withheld         bool              `json:"withheld"`
	ModelWritten     int               `json:"model_written"`
	Tagged           []string          `json:"tagged"`
	Gone             []string          `json:"gone"`
	Uncovered        []string          `json:"uncovered"`
}

type measuredJSON struct {
	tune.Metrics
	tune.PreloadMetrics
	tune.TaskMetrics
}

func (c *tuneCommand) printRequests(con *console, r *tune.Result, tools int) {
	covered := tools - len(r.Uncovered)
	if r.Withheld {
		covered = 0
	}
	con.printf("Wrote %s, with search data for %d of %d tools. Tags helped %d of them.", c.Out, covered, tools, len(r.Tagged))
	con.table("", append(row("On held-out cases", "before", "after"), sideBySide(
		metricRows(r.Before, r.PreloadBefore, selector.DefaultPreloadThreshold),
		metricRows(r.After, r.PreloadAfter, r.PreloadThreshold),
	)...))
	recall := r.Change.Recall
	con.printf("\nRecall rose in %d cases and fell in %d: %s.", len(recall.Won), len(recall.Lost), verdict(recall))
	if r.PreloadAfter.NoToolCases == 0 {
		con.printf("Preload's threshold was left as it was. To have it set for your tools, add cases that need no tool.")
	}
	list(con, c.listFlags, "Tools without a case", r.Uncovered, idRow)
}

func (c *tuneCommand) printTasks(con *console, r *tune.Result) {
	needy := 0
	for _, t := range r.Tuning.Tools {
		needy += min(len(t.Generated.Needs), 1)
	}
	con.printf("Wrote %s, with needs for %d tools.", c.Out, needy)
	con.table("", append(row("On held-out tasks", "before", "after"), sideBySide(taskRows(r.TasksBefore), taskRows(r.TasksAfter))...))
}

// checkOut finds out before the work whether the folder of --out takes a new file.
func (c *tuneCommand) checkOut() error {
	probe, err := os.CreateTemp(filepath.Dir(c.Out), ".toolcrib-*")
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err // without the probe's name
	}
	if err != nil {
		return fmt.Errorf("cannot write --out %s: %w", c.Out, err)
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// existing returns what --out holds, and what people wrote in --tuning if that is another file.
func (c *tuneCommand) existing() (catalog.Tuning, error) {
	existing, err := catalog.ReadTuning(c.Out)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return existing, err
	}
	if c.Tuning == c.Out {
		return existing, nil
	}
	more, err := c.readTuning()
	// Its thresholds are left behind, since one suits only the examples that it was set with.
	existing.Tools = joinMaps(existing.Tools, more.Tools, func(t, add catalog.ToolTuning) catalog.ToolTuning {
		t.Tags, t.Aliases = slices.Concat(t.Tags, add.Tags), slices.Concat(t.Aliases, add.Aliases)
		t.Examples, t.Needs = slices.Concat(t.Examples, add.Examples), slices.Concat(t.Needs, add.Needs)
		return t
	})
	existing.Synonyms = joinMaps(existing.Synonyms, more.Synonyms, func(have, add []string) []string { return slices.Concat(have, add) })
	return existing, err
}

// joinMaps returns a map with the keys of both. Join gets the zero value for a key that have lacks.
func joinMaps[V any](have, add map[string]V, join func(have, add V) V) map[string]V {
	joined := map[string]V{}
	maps.Copy(joined, have)
	for key, value := range add {
		joined[key] = join(have[key], value)
	}
	return joined
}
