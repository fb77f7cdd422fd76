package main

import (
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

func articleComparison(t *testing.T, size int) comparison {
	t.Helper()
	return testkit.Must(newSimulator().compareAll(t.Context(), []workload{testkit.Must(articleWorkload(size, articlePrompts))}))[0]
}

func TestDefaultsReachEveryToolOfTheArticle(t *testing.T) {
	if rs := articleComparison(t, 64).arms[defaults.name]; len(rs.where(run.right)) != len(rs) {
		t.Errorf("only %s runs were right", share(rs, run.right))
	}
}

func TestPreloadSavesTheSearchAndLeavesAHaikuAlone(t *testing.T) {
	for _, r := range articleComparison(t, 64).arms[preload.name] {
		if needsTool(r) && !straight(r) || needsNone(r) && len(r.preloaded) > 0 {
			t.Errorf("%q: preloaded %v and made %d requests", r.text, r.preloaded, len(r.requests))
		}
	}
}

func checkAutomatic(t *testing.T, sw sweep) crossover {
	t.Helper()
	if testing.Short() {
		t.Skip("simulates every prompt on dozens of catalogs")
	}
	c := testkit.Must(newSimulator().crossover(t.Context(), sw, longSystemPrompt))
	if c.firstDiscovery == 0 || c.worst < 1 {
		t.Errorf("%s: %+v, want automatic mode to search, and only where that pays", sw.name, c)
	}
	return c
}

func TestAutomaticIsNeverWorseThanSendingEverything(t *testing.T) {
	if c := checkAutomatic(t, testkit.Must(articleSweep())); c.firstDiscovery <= len(domainTools) {
		t.Errorf("automatic mode searches among %d small tools", c.firstDiscovery)
	}
}

func TestAutomaticIsNeverWorseWithRealTools(t *testing.T) {
	for _, w := range testkit.Must(realWorkloads(testkit.Shared(t))) {
		checkAutomatic(t, testkit.Must(realSweep(w)))
	}
}

func TestCacheKeepingModesBillNoHistoryAgain(t *testing.T) {
	s := newSimulator()
	for _, p := range providers {
		for _, r := range testkit.Must(s.cacheResults(t.Context(), p)) {
			switch {
			case r.changes != 10:
				t.Errorf("%s, %s: %d changes, want 10", p.label(), r.mode, r.changes)
			case r.mode == binder.ModeAppend:
				if r.rebilled < 10*historyTokens {
					t.Errorf("%s: append billed %d tokens again, less than ten histories", p.label(), r.rebilled)
				}
			case r.rebilled > 0:
				t.Errorf("%s, %s: billed %d tokens again, want none", p.label(), r.mode, r.rebilled)
			}
		}
	}
}
