package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector/tune"
)

type tuneCommand struct {
	Cases string `required:"" placeholder:"FILE" help:"The labelled cases."`
	Out   string `required:"" placeholder:"FILE" help:"The tuning file to write. If it exists, only its generated parts are replaced."`
	listFlags
	catalogFlags
}

// Help is called by kong.
func (*tuneCommand) Help() string {
	return `The file is made from all the cases. The figures are not: each case is searched under a tuning that was made without it.

Example:

  toolcrib tune --tools tools.json --cases cases.jsonl --out tuning.yaml`
}

// Run is called by kong.
func (c *tuneCommand) Run(ctx context.Context, con *console) error {
	cases, err := tune.ReadCases(c.Cases)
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
	cat, err := c.load(ctx, con, nil)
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
	if result.After.Recall < result.Before.Recall {
		con.notef("warning: this tuning lowered held-out recall; add cases, for every tool, before you use it")
	}
	if c.JSON {
		return con.json(struct {
			Before    tune.Metrics `json:"before"`
			After     tune.Metrics `json:"after"`
			Gone      []string     `json:"gone"`
			Uncovered []string     `json:"uncovered"`
		}{result.Before, result.After, orEmpty(result.Gone), orEmpty(result.Uncovered)})
	}
	con.printf("Wrote %s, with search data for %d of %d tools.\n", c.Out, cat.Len()-len(result.Uncovered), cat.Len())
	con.table("", append(row("On held-out cases", "before", "after"), metricRows(result.Before, result.After)...))
	list(con, c.listFlags, "Tools without a case", result.Uncovered, idRow)
	list(con, c.listFlags, "Entries for tools that are gone", result.Gone, idRow)
	return nil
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
	if errors.Is(err, fs.ErrNotExist) {
		existing = catalog.Tuning{}
	} else if err != nil {
		return nil, err
	}
	if c.Tuning == c.Out {
		return existing, nil
	}
	more, err := c.readTuning()
	for id, add := range more {
		t := existing[id]
		t.Tags, t.Aliases, t.Examples = slices.Concat(t.Tags, add.Tags), slices.Concat(t.Aliases, add.Aliases), slices.Concat(t.Examples, add.Examples)
		existing[id] = t
	}
	return existing, err
}
