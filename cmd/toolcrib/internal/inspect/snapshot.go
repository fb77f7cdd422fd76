package inspect

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/answer"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/tune"
)

// A snapshot is all that the page works on at one moment. A change makes a new one, so that a keystroke never
// waits for slow work.
type snapshot struct {
	// version counts the changes, so that the page can tell a late answer from news.
	version int

	casesFile, tuningFile file
	cases                 []tune.Case
	// beforeMark is the cases file as it was before its last case, if the page wrote that. The case can then be taken back.
	beforeMark *file

	edits []edit
	// saved has the tuning file, and draft has the edits too. They are the same if there are none.
	saved, draft setup
	// gone has the keys and needs of the tuning file that match no tool.
	gone []string
}

// caseFor returns the place of the case that has this query and no tags, or -1.
func (s *snapshot) caseFor(query string) int {
	query = strings.TrimSpace(query)
	return slices.IndexFunc(s.cases, func(c tune.Case) bool {
		return c.Turns == nil && len(c.Tags) == 0 && strings.TrimSpace(c.Query) == query
	})
}

// canTakeBack reports whether the case at this place is the one that the page wrote last.
func (s *snapshot) canTakeBack(place int) bool {
	return s.beforeMark != nil && place == len(s.cases)-1
}

// setCases also forgets what was measured on the cases before.
func (s *snapshot) setCases(f file, cases []tune.Case) {
	s.casesFile, s.cases = f, cases
	s.saved.report, s.draft.report = new(lazy[tune.Report]), new(lazy[tune.Report])
}

// A setup is a selector, with what has been measured of it.
type setup struct {
	*selector.Selector
	took     time.Duration
	report   *lazy[tune.Report]
	findings *lazy[answer.Findings]
}

func newSetup(ctx context.Context, cat *catalog.Catalog, tuning catalog.Tuning, ranker selector.Ranker) (setup, error) {
	start := time.Now()
	tuned, err := catalog.NewBuilder().Include(cat).Tune(tuning).Build()
	if err != nil {
		return setup{}, err
	}
	sel, err := selector.New(ctx, tuned, &selector.Options{Ranker: ranker})
	if err == nil {
		err = sel.Wait(ctx)
	}
	return setup{sel, time.Since(start), new(lazy[tune.Report]), new(lazy[answer.Findings])}, err
}

// A lazy is a value that is worked out when it is first wanted. A failure is not kept, since its cause may only be
// that the page stopped waiting.
type lazy[T any] struct {
	mu    sync.Mutex
	value *T
}

func (l *lazy[T]) get(work func() (*T, error)) (_ *T, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.value == nil {
		l.value, err = work()
	}
	return l.value, err
}
