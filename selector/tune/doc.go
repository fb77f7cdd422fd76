// Package tune measures a selector on labelled cases, and improves it from them.
//
// Start with [ReadCases] and [Evaluate]; [Report.Require] turns the result into a test failure that
// lists the misses. [Tune] makes a [catalog.Tuning] from cases, and says what it gains on cases that
// it did not see. [Check] needs no cases: it finds the tools that will be hard to select.
package tune

import "github.com/toolcrib/toolcrib/selector"

// top is how many matches are scored: as many as request_tools takes by default.
const top = selector.DefaultLimit

// Options configures [Evaluate] and [Check]. Nil and the zero value both mean the defaults.
type Options struct {
	// Progress is called after each search, on the caller's goroutine.
	Progress func(done, total int)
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
