package tune

// This file learns from tasks which tools a tool needs.

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/words"
)

const (
	// A tool needs another if that was called just before it in at least minNeedTasks tasks,
	// and those are at least minNeedShare of the tasks that show whether it does.
	minNeedTasks = 2
	minNeedShare = 0.5
	maxNeeds     = 3
	// taskPasses is how often each task is replayed: without and with needs.
	taskPasses = 2
)

// tuneTasks puts the needs that the tasks show into the result, unless they cause more searches on tasks that they were
// not learnt from.
func (r *Result) tuneTasks(ctx context.Context, untuned *catalog.Catalog, tasks []labelled, x *experiment) error {
	cat, err := r.applied(untuned)
	if err != nil {
		return err
	}
	slices.SortStableFunc(tasks, func(a, b labelled) int { return strings.Compare(a.key(), b.key()) })
	parts := make([][]labelled, min(folds, len(tasks)))
	part := 0
	for i, task := range tasks {
		if i > 0 && task.key() != tasks[i-1].key() { // A repeat stays with its like, or one would give away the other.
			part = (part + 1) % len(parts)
		}
		parts[part] = append(parts[part], task)
	}
	play := func(needs toolTunings, tasks []labelled) ([]*replay, error) {
		sel, err := x.index(ctx, cat, needs)
		if err != nil {
			return nil, err
		}
		return replayAll(ctx, sel, tasks, x.step)
	}
	before, err := play(nil, tasks)
	if err != nil {
		return err
	}
	var after []*replay
	for i := range parts {
		heldOut, err := play(learnNeeds(allBut(parts, i)), parts[i])
		if err != nil {
			return err
		}
		after = append(after, heldOut...)
	}
	r.TasksBefore, r.TasksAfter = measureTasks(before), measureTasks(after)
	if r.TasksAfter.SearchesMean > r.TasksBefore.SearchesMean {
		r.TasksAfter = r.TasksBefore
		return nil
	}
	for id, learnt := range learnNeeds(tasks) {
		t := r.Tuning.Tools[id]
		t.Generated.Needs = learnt.Generated.Needs
		r.Tuning.Tools[id] = t
	}
	return nil
}

// learnNeeds looks at the first call to each tool in each task, and counts the tools that the same turn called before it.
// A task that had called one of those in an earlier turn says nothing either way, since its answer was already known.
func learnNeeds(tasks []labelled) toolTunings {
	type pair struct{ tool, need string }
	uses, together, alreadyKnown := map[string]int{}, map[pair]int{}, map[pair]int{}
	for _, task := range tasks {
		latestTurn := map[*catalog.Entry]int{}
		for turn, calls := range task.calls {
			for _, call := range calls {
				tool := call[0]
				if _, seen := latestTurn[tool]; !seen {
					uses[tool.ID()]++
					for earlier, when := range latestTurn {
						if p := (pair{tool.ID(), earlier.ID()}); when < turn {
							alreadyKnown[p]++
						} else if isSafeToBring(earlier) {
							together[p]++
						}
					}
				}
				latestTurn[tool] = turn
			}
		}
	}
	learnt := toolTunings{}
	for _, p := range slices.SortedFunc(maps.Keys(together), func(a, b pair) int { return cmp.Or(together[b]-together[a], cmp.Compare(a.need, b.need)) }) {
		t := learnt[p.tool]
		if n := together[p]; n >= minNeedTasks && float64(n) >= minNeedShare*float64(uses[p.tool]-alreadyKnown[p]) && len(t.Generated.Needs) < maxNeeds {
			t.Generated.Needs = append(t.Generated.Needs, p.need)
			learnt[p.tool] = t
		}
	}
	return learnt
}

// isSafeToBring reports whether a tool may be bound on the strength of a habit. One that deletes must be asked for.
func isSafeToBring(tool *catalog.Entry) bool {
	return new(words.Splitter).ToolIntent(tool.Name(), tool.Definition().Description) != words.Remove
}
