package tune

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector/internal/hybrid"
)

// A Result is what [Tune] made, and what it is worth. It is safe for concurrent reading.
type Result struct {
	// Tuning is made from all the cases. Save it with [catalog.WriteTuning].
	Tuning catalog.Tuning
	// Before is measured with nothing generated. After is measured on held-out cases: each is
	// searched under a tuning made from the other four fifths, which hold no repeat of it.
	Before, After Metrics
	// PreloadBefore and PreloadAfter are measured in the same way. The first is at the default threshold.
	PreloadBefore, PreloadAfter PreloadMetrics
	// TasksBefore and TasksAfter are measured on the tasks, without needs and with those that the other four fifths teach.
	TasksBefore, TasksAfter TaskMetrics
	// Change compares After with Before, case by case.
	Change Comparison
	// Ranker is the name of the ranker, or "" if it has none and so can have no threshold.
	Ranker string
	// PreloadThreshold is the one that this ranker has under Tuning.
	PreloadThreshold float64
	// Tagged lists the tools that were given tags or aliases, because those helped on held-out cases.
	Tagged []string
	// Withheld says that nothing was generated, because on held-out cases it lowered recall by more than noise,
	// or did that to the right tools' ranks and gained no recall.
	Withheld bool
	// ModelWritten counts the cases that a model made up. Unless it is zero, the figures flatter.
	ModelWritten int
	// Gone lists the entries of the existing tuning whose tools are not in the catalog.
	// They stay in Tuning, since their server may only be disabled.
	Gone []string
	// Uncovered lists the tools that no case names, about which tuning learnt nothing.
	Uncovered []string
}

// Tune learns example requests, tags and aliases from cases, in place of any generated before. A tool gets tags and
// aliases only if they help on held-out cases. If some cases need no tool, Tune also sets preload's threshold for
// the ranker that it measures with; any other threshold stays as it is.
//
// From tasks it learns which tools each tool needs. What only the other kind of case can teach is kept as it was.
//
// Give it the catalog without its tuning, and that as [Options].Existing.
// The same catalog and cases give the same result, in whatever order the cases come.
//
// # What is learnt
//
// Examples are a tool's requests, cut to 300 bytes. Of more than 100, those that cover the most words are kept. From a case
// with several tools, each gets the clause that shares the most words with it. A number, an address, a URL, a path, a word
// that is shaped like a key, and whatever follows "password is" or the like becomes "…", unless some tool's own text has it.
//
// Tags and aliases are up to five words and two word pairs that the tool's own text lacks, that three or more of its
// requests have, and that other tools' requests seldom do.
//
// The threshold is tried in steps of 0.05. The best has the greatest share of requests that get all their tools, less the
// share of no-tool requests that get any. With few cases it stays near the default, which is not written. It holds only
// for the ranker's name, which for the hybrid includes its model, and for an endpoint its address.
//
// A tool needs another that came before it in the same turn, in at least two tasks and at least half of those that could
// show it. A tool that deletes is never learnt as a need, and no need is written if held-out tasks then search more.
func Tune(ctx context.Context, cat *catalog.Catalog, cases []Case, opts *Options) (*Result, error) {
	if opts == nil {
		opts = new(Options)
	}
	requests, tasks, err := label(cat, cases)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(requests, func(c labelled) bool { return !c.needsNoTool() }) {
		if requests = nil; tasks == nil {
			return nil, errors.New("tune: no case needs a tool, so there is nothing to learn")
		}
	}
	for tool := range cat.All() {
		if g := tool.Generated(); hasTags(g) || len(g.Examples)+len(g.Needs) > 0 {
			return nil, fmt.Errorf("tune: %q is already tuned, perhaps on these cases; build the catalog without its tuning, and pass that as Existing", tool.ID())
		}
	}
	result := &Result{Tuning: opts.Existing, Gone: opts.Existing.Unmatched(cat), ModelWritten: countModelWritten(cases)}
	result.forget(cat, requests != nil, tasks != nil)
	ctx = hybrid.RememberRequests(ctx)
	x := &experiment{ranker: opts.Ranker, step: opts.counter(passes*len(requests) + taskPasses*len(tasks))}
	if requests != nil {
		if err := result.tuneRequests(ctx, cat, requests, x); err != nil {
			return nil, err
		}
	}
	if tasks != nil {
		if err := result.tuneTasks(ctx, cat, tasks, x); err != nil {
			return nil, err
		}
		result.Ranker = x.rankerName
		result.PreloadThreshold = result.thresholdFrom(nil) // The tasks leave it as the tuning has it.
	}
	return result, nil
}

// forget takes out of the tuning what is about to be learnt again. It leaves the map that it was given as it is.
func (r *Result) forget(cat *catalog.Catalog, wording, needs bool) {
	existing := r.Tuning.Tools
	r.Tuning.Tools = toolTunings{}
	for id, t := range existing {
		if wording && cat.Lookup(id) != nil {
			t.Generated = catalog.Hints{Needs: t.Generated.Needs}
		}
		if needs && cat.Lookup(id) != nil {
			t.Generated.Needs = nil
		}
		r.Tuning.Tools[id] = t
	}
}

// applied returns the catalog under the tuning so far.
func (r *Result) applied(cat *catalog.Catalog) (*catalog.Catalog, error) {
	return catalog.NewBuilder().Include(cat).Tune(r.Tuning).Build()
}

// tuneRequests learns from single requests, and measures what that gains.
func (r *Result) tuneRequests(ctx context.Context, untuned *catalog.Catalog, requests []labelled, x *experiment) error {
	base, err := r.applied(untuned)
	if err != nil {
		return err
	}
	x.prepare(base, requests)
	before, after, tagged, err := x.run(ctx)
	if err != nil {
		return err
	}
	if r.Withheld = doesHarm(outcomesOf(before), outcomesOf(after)); r.Withheld {
		after = before
	}
	r.adopt(untuned, generate(base, slices.Concat(x.lessons...)), tagged)
	r.Ranker = x.rankerName
	r.measure(before, after)
	r.setThreshold(slices.Concat(after...))
	return nil
}

// doesHarm reports whether tuning clearly finds fewer tools, or clearly ranks them lower and finds no more.
func doesHarm(before, after []outcome) bool {
	var rank Difference
	for i, o := range after {
		repeat := i > 0 && o.key() == after[i-1].key() // Dealing sorts the cases, so repeats are next to each other.
		rank.add(o.labelled, float64(o.rankWorth-before[i].rankWorth), repeat)
	}
	rank.finish(len(after))
	clearlyFell := func(d Difference) bool { return len(d.Lost) > len(d.Won) && !d.WithinNoise() }
	recall := compare(before, after).Recall
	return clearlyFell(recall) || clearlyFell(rank) && len(recall.Won) <= len(recall.Lost)
}

// adopt adds what was learnt to the tuning. Only the tagged tools keep their tags and aliases.
func (r *Result) adopt(cat *catalog.Catalog, learnt toolTunings, tagged map[string]bool) {
	learnt = withTagsOf(learnt, tagged)
	for tool := range cat.All() {
		id := tool.ID()
		switch t, ok := learnt[id]; {
		case !ok:
			r.Uncovered = append(r.Uncovered, id)
		case !r.Withheld:
			t.Hints, t.Generated.Needs = r.Tuning.Tools[id].Hints, r.Tuning.Tools[id].Generated.Needs
			r.Tuning.Tools[id] = t
			if hasTags(t.Generated) {
				r.Tagged = append(r.Tagged, id)
			}
		}
	}
}
