package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector/tune"
)

// A score is how a contestant did on one set.
type score struct {
	recall float64 // the mean share of a case's tools among the first five
	median time.Duration
}

// measure scores every contestant in the same way. Only toolcrib takes tags, so none gets them.
func measure(ctx context.Context, c contestant, cat *catalog.Catalog, cases []tune.Case) (score, error) {
	ctx, release := context.WithCancel(ctx)
	defer release()
	find, err := c.index(ctx, cat)
	if err != nil {
		return score{}, err
	}
	var recall float64
	var durations []time.Duration
	for _, one := range cases {
		start := time.Now()
		found, err := find(ctx, one.Query)
		durations = append(durations, time.Since(start))
		if err != nil {
			return score{}, fmt.Errorf("%s: %w", one.Origin, err)
		}
		wanted := slices.Compact(slices.Sorted(slices.Values(one.Tools)))
		for _, id := range wanted {
			tool := cat.Lookup(id)
			if tool == nil {
				return score{}, fmt.Errorf("%s: no tool %q", one.Origin, id)
			}
			if slices.Contains(found, tool) {
				recall += 1 / float64(len(wanted))
			}
		}
	}
	return score{recall / float64(len(cases)), median(durations)}, nil
}

// selection compares the rankers on every labelled set in a folder.
func selection(ctx context.Context, args []string, out, log io.Writer) error {
	flags := newFlags("selection", log)
	dir := flags.String("sets", "", "a `folder` of sets, each a folder with tools.json and cases.jsonl (required)")
	if err := parse(flags, args); err != nil {
		return err
	}
	if *dir == "" {
		return errors.New("-sets is required")
	}
	sets, err := findSets(*dir)
	if err != nil {
		return fmt.Errorf("-sets: %w", err)
	}
	columns, scores := []string{"Ranker"}, make([][]score, len(contestants))
	for _, set := range sets {
		fmt.Fprintln(log, "measuring", filepath.Base(set))
		cat, cases, err := readSet(set)
		if err != nil {
			return err
		}
		columns = append(columns, filepath.Base(set))
		for i, c := range contestants {
			s, err := measure(ctx, c, cat, cases)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			scores[i] = append(scores[i], s)
		}
	}
	if len(columns) == 1 {
		return fmt.Errorf("no folder in %s has a cases.jsonl", *dir)
	}
	printScores(out, columns, scores)
	return nil
}

// findSets returns the folders under dir, at any depth, that hold both files of a set.
func findSets(dir string) (sets []string, err error) {
	files := os.DirFS(dir)
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "cases.jsonl" {
			if _, err := fs.Stat(files, path.Join(path.Dir(name), "tools.json")); err == nil {
				sets = append(sets, filepath.Join(dir, path.Dir(name)))
			}
		}
		return err
	})
	return sets, err
}

func printScores(out io.Writer, columns []string, scores [][]score) {
	mean := func(row []score) (sum float64) {
		for _, s := range row {
			sum += s.recall / float64(len(row))
		}
		return sum
	}
	t := newTable(out, "Recall among the first five, in percent", 1, slices.Concat(columns, []string{"Mean", "Misses, against the default"})...)
	for i, row := range scores {
		cells := []string{contestants[i].name}
		for _, s := range row {
			cells = append(cells, fmt.Sprintf("%.1f", 100*s.recall))
		}
		misses := "the default has none"
		if ours := 1 - mean(scores[0]); ours > 1e-9 {
			misses = times((1 - mean(row)) / ours)
		}
		t.row(append(cells, fmt.Sprintf("%.1f", 100*mean(row)), misses)...)
	}
	t = newTable(out, "Median time of a search in µs, and as a multiple of the default's", 1, columns...)
	for i, row := range scores[:len(scores)-1] { // the rebuilt recipe's time says nothing of the original's
		cells := []string{contestants[i].name}
		for set, s := range row {
			cells = append(cells, fmt.Sprintf("%s (%s)", number(s.median.Seconds()*1e6), times(float64(s.median)/float64(scores[0][set].median))))
		}
		t.row(cells...)
	}
}
