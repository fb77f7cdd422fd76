package tune

// This file tries a tuning on cases that it was not made from.

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector"
)

const (
	// folds is how many parts the cases are dealt into. Each is held out in turn.
	folds = 5
	// passes is how often each case is tried: with nothing generated, with examples, with every tag too, and with
	// the tags that help.
	passes = 4
)

// An experiment holds the cases in parts, and what each part teaches.
type experiment struct {
	base    *catalog.Catalog
	parts   [][]labelled
	lessons [][]lesson
	ranker  selector.Ranker
	// threshold is preload's, unless it is zero.
	threshold float64
	step      func()
	// rankerName is known once a catalog has been indexed.
	rankerName string
}

// prepare deals the single requests into parts, and studies them.
func (x *experiment) prepare(base *catalog.Catalog, cases []labelled) {
	public := vocabularyOf(base)
	// The two kinds are dealt apart, so that each part has its share of both.
	parts := deal(slices.DeleteFunc(slices.Clone(cases), labelled.needsNoTool), public)
	noTool := deal(slices.DeleteFunc(slices.Clone(cases), func(c labelled) bool { return !c.needsNoTool() }), public)
	for i, part := range noTool {
		parts[i%len(parts)] = append(parts[i%len(parts)], part...)
	}
	x.base, x.parts, x.lessons = base, parts, study(parts, public)
}

// deal splits the cases into folds. Repeats of a query stay together, or one would give away the other.
func deal(cases []labelled, public vocabulary) [][]labelled {
	slices.SortStableFunc(cases, func(a, b labelled) int { return strings.Compare(a.key(), b.key()) })
	groups := map[string][]labelled{}
	for _, c := range cases {
		key := public.fingerprint(c.Query)
		groups[key] = append(groups[key], c)
	}
	keys := slices.Sorted(maps.Keys(groups))
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	parts := make([][]labelled, min(folds, len(keys)))
	for i, key := range keys {
		parts[i%folds] = append(parts[i%folds], groups[key]...)
	}
	return parts
}

// allBut returns the items of every part but one.
func allBut[T any](parts [][]T, heldOut int) []T {
	return slices.Concat(slices.Concat(parts[:heldOut]...), slices.Concat(parts[heldOut+1:]...))
}

// run returns each part's trials without and with tuning, and the tools whose tags help.
func (x *experiment) run(ctx context.Context) (before, after [][]trial, tagged map[string]bool, err error) {
	if before, err = x.try(ctx, nil, x.parts...); err != nil {
		return nil, nil, nil, err
	}
	learnt := make([]toolTunings, len(x.parts))
	after = make([][]trial, len(x.parts))
	effects := make([][]effect, len(x.parts))
	for i := range x.parts {
		learnt[i] = generate(x.base, allBut(x.lessons, i))
		untagged, err := x.try(ctx, withTagsOf(learnt[i], nil), x.parts[i])
		if err != nil {
			return nil, nil, nil, err
		}
		withAll, err := x.tryWithTags(ctx, learnt[i], untagged[0])
		if err != nil {
			return nil, nil, nil, err
		}
		after[i], effects[i] = untagged[0], effectsOfTags(learnt[i], untagged[0], withAll)
	}
	// A part has no say in the choice of the tags that it is measured with.
	for i := range x.parts {
		if after[i], err = x.tryWithTags(ctx, withTagsOf(learnt[i], helped(allBut(effects, i))), after[i]); err != nil {
			return nil, nil, nil, err
		}
	}
	return before, after, helped(slices.Concat(effects...)), nil
}

// index returns a selector for a catalog under a tuning.
func (x *experiment) index(ctx context.Context, cat *catalog.Catalog, tuning toolTunings) (*selector.Selector, error) {
	tuned, err := catalog.NewBuilder().Include(cat).Tune(catalog.Tuning{Tools: tuning}).Build()
	if err != nil {
		return nil, err
	}
	sel, err := selector.New(ctx, tuned, &selector.Options{Ranker: x.ranker, PreloadThreshold: x.threshold})
	if err != nil {
		return nil, err
	}
	if err := sel.Wait(ctx); err != nil {
		return nil, err
	}
	x.rankerName = sel.RankerName()
	return sel, nil
}

// try puts the cases of these parts to the catalog under a tuning.
func (x *experiment) try(ctx context.Context, tuning toolTunings, parts ...[]labelled) ([][]trial, error) {
	sel, err := x.index(ctx, x.base, tuning)
	if err != nil {
		return nil, err
	}
	trials := make([][]trial, len(parts))
	for i, part := range parts {
		for _, c := range part {
			t, _, err := c.try(ctx, sel)
			if err != nil {
				return nil, err
			}
			trials[i] = append(trials[i], t)
			x.step()
		}
	}
	return trials, nil
}

// tryWithTags repeats trials that were made without a tuning's tags, unless it has none.
func (x *experiment) tryWithTags(ctx context.Context, tuning toolTunings, untagged []trial) ([]trial, error) {
	for _, t := range tuning {
		if !hasTags(t.Generated) {
			continue
		}
		cases := make([]labelled, len(untagged))
		for i := range untagged {
			cases[i] = untagged[i].labelled
		}
		trials, err := x.try(ctx, tuning, cases)
		return slices.Concat(trials...), err
	}
	for range untagged {
		x.step()
	}
	return untagged, nil
}
