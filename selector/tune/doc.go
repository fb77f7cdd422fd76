// Package tune measures a selector on labelled cases, and improves it from them.
//
// Start with [ReadCases] and [Evaluate]; [Report.Require] turns the result into a test failure that
// lists the misses. A case is a single request or a whole task. [Tune] makes a [catalog.Tuning] from cases, and says what it gains on cases that
// it did not see. [Compare] says whether two reports differ by more than noise.
// [Explain] and [Lifts] say why one tool is where it is, and what would help it.
// [Check] needs no cases: it finds the tools that will be hard to select.
//
// Evaluate, Tune and Check wait for a ranker that indexes in the background. They fail if it does, or if a source of the catalog
// is unavailable, because their figures would be those of another ranker or catalog.
package tune

import (
	"fmt"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector"
)

// top is how many matches are scored: as many as request_tools takes by default.
const top = selector.DefaultLimit

// Options configures [Evaluate], [Tune], [Lifts] and [Check]. Nil and the zero value both mean the defaults.
type Options struct {
	// Progress is called after each search, on the caller's goroutine.
	Progress func(done, total int)
	// Existing, for Tune, is the tuning so far. What people wrote in it is kept, and counts both before and after.
	Existing catalog.Tuning
	// Ranker, for Tune and [Lifts], is the ranker to index with. Nil means [selector.Lexical]. The other calls use
	// their selector's.
	Ranker selector.Ranker
}

// counter returns a function to call after each of total steps.
func (o *Options) counter(total int) (step func()) {
	done := 0
	return func() {
		if done++; o != nil && o.Progress != nil {
			o.Progress(done, total)
		}
	}
}

// whole returns an error if the catalog lacks a source's tools, and so is easier to search than it should be.
func whole(cat *catalog.Catalog) error {
	if down := cat.Unavailable(nil); len(down) > 0 {
		return fmt.Errorf("tune: the results would lack the tools of %q; start them, or mark them disabled", down)
	}
	return nil
}
