package tune

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector"
)

// folds is how many parts the cases are dealt into. Each is held out in turn.
const folds = 5

// A Result is what [Tune] made, and what it is worth. It is safe for concurrent reading.
type Result struct {
	// Tuning is made from all the cases. Save it with [catalog.WriteTuning].
	Tuning catalog.Tuning
	// Before is measured with nothing generated. After is measured on held-out cases: each is
	// searched under a tuning made from the other four fifths, which hold no repeat of it.
	Before, After Metrics
	// Gone lists the entries of the existing tuning whose tools are not in the catalog.
	// They stay in Tuning, since their server may only be disabled.
	Gone []string
	// Uncovered lists the tools that no case names, about which tuning learnt nothing.
	Uncovered []string
}

// Tune learns example requests, tags and aliases from cases, in place of any generated before.
// Give it the catalog without its tuning, and that as [Options].Existing.
// Cases that need no tool are passed over. The same catalog and cases give the same result, in whatever order the cases come.
func Tune(ctx context.Context, cat *catalog.Catalog, cases []Case, opts *Options) (*Result, error) {
	if opts == nil {
		opts = new(Options)
	}
	all, err := label(cat, cases)
	if err != nil {
		return nil, err
	}
	if all = slices.DeleteFunc(all, labelled.needsNoTool); len(all) == 0 {
		return nil, errors.New("tune: no case needs a tool, so there is nothing to learn")
	}
	result := &Result{Tuning: catalog.Tuning{}, Gone: Gone(cat, opts.Existing)}
	for id, t := range opts.Existing {
		if cat.Lookup(id) != nil {
			t.Generated = catalog.Hints{}
		}
		result.Tuning[id] = t
	}
	for tool := range cat.All() {
		if g := tool.Generated(); len(g.Tags)+len(g.Aliases)+len(g.Examples) > 0 {
			return nil, fmt.Errorf("tune: %q is already tuned, perhaps on these cases; build the catalog without its tuning, and pass that as Existing", tool.ID())
		}
	}
	base, err := catalog.NewBuilder().Include(cat).Tune(result.Tuning).Build()
	if err != nil {
		return nil, err
	}
	public := vocabularyOf(base)
	parts := deal(all, public)
	lessons := study(base, parts, public)

	step := opts.counter(2 * len(all))
	measure := func(m *Metrics, tuning catalog.Tuning, cases []labelled) error {
		tuned, err := catalog.NewBuilder().Include(base).Tune(tuning).Build()
		if err != nil {
			return err
		}
		sel, err := selector.New(ctx, tuned, &selector.Options{Ranker: opts.Ranker})
		if err != nil {
			return err
		}
		if err := sel.Wait(ctx); err != nil {
			return err
		}
		for _, c := range cases {
			matches, err := c.ask(ctx, sel, top, false)
			if err != nil {
				return err
			}
			m.add(c, matches)
			step()
		}
		return nil
	}
	if err := measure(&result.Before, nil, slices.Concat(parts...)); err != nil {
		return nil, err
	}
	for i, heldOut := range parts {
		others := slices.Delete(slices.Clone(lessons), i, i+1)
		if err := measure(&result.After, generate(base, slices.Concat(others...)), heldOut); err != nil {
			return nil, err
		}
	}
	result.Before.average()
	result.After.average()

	learnt := generate(base, slices.Concat(lessons...))
	for tool := range cat.All() {
		id := tool.ID()
		if t, ok := learnt[id]; ok {
			t.Hints = result.Tuning[id].Hints
			result.Tuning[id] = t
		} else {
			result.Uncovered = append(result.Uncovered, id)
		}
	}
	return result, nil
}

// Gone returns, in order, the IDs in a tuning that are not in the catalog.
func Gone(cat *catalog.Catalog, tuning catalog.Tuning) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(tuning)), func(id string) bool { return cat.Lookup(id) != nil })
}

// deal splits the cases into folds. Repeats of a query stay together, or one would give away the other.
func deal(cases []labelled, public vocabulary) [][]labelled {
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
