package discovery

import (
	"crypto/sha256"
	"slices"
	"sync"
	"time"

	"github.com/toolcrib/toolcrib/binder"
)

const (
	// A search waits for its call this long, and only while it is among the latest maxRecent.
	recentFor = 5 * time.Minute
	maxRecent = 1024
)

// RecentSearches joins a search to the call that follows it, for a door that gets the two in separate requests with no
// history. It holds the latest searches of all callers. The zero value is ready, and is safe for concurrent use.
type RecentSearches struct {
	mu       sync.Mutex
	searches []recentSearch // oldest first
}

// A callerHash stands for a caller's name, which may hold their credentials.
type callerHash = [sha256.Size]byte

type recentSearch struct {
	caller callerHash
	at     time.Time
	// found has every tool that the search bound.
	found UseEvent
	// used says that a call has been joined to it. It stays, so that further calls are not put down to an older search.
	used bool
}

// Observe takes note of one of a caller's events, and returns the use that it makes of a search, if it makes one.
// The name of the caller is asked for only if it is needed.
func (r *RecentSearches) Observe(event binder.Event, caller func() string) (use UseEvent, ok bool) {
	switch e := event.(type) {
	case SearchEvent:
		r.add(sha256.Sum256([]byte(caller())), e)
	case binder.CallEvent:
		if e.Outcome == binder.OutcomeSucceeded {
			return r.join(sha256.Sum256([]byte(caller())), e.ToolID)
		}
	}
	return use, false
}

func (r *RecentSearches) add(caller callerHash, e SearchEvent) {
	bound := e.Bound()
	if len(bound) == 0 {
		return
	}
	search := recentSearch{
		caller: caller, at: time.Now(), found: UseEvent{Operation: e.Operation, Tags: e.Tags, ToolIDs: bound},
		used: !describes(e.Operation, e.Matches[0].Tool.Definition().Name),
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.forgetOld(maxRecent - 1)
	r.searches = append(r.searches, search)
}

// join returns the use that a call makes of a search. One caller may have several conversations, so there is none
// if two different searches of theirs have found the tool and are still waiting.
func (r *RecentSearches) join(caller callerHash, toolID string) (use UseEvent, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.forgetOld(maxRecent)
	var candidates []*recentSearch
	for i := range r.searches {
		if s := &r.searches[i]; s.caller == caller && slices.Contains(s.found.ToolIDs, toolID) {
			candidates = append(candidates, s)
		}
	}
	if len(candidates) == 0 {
		return use, false
	}
	latest := candidates[len(candidates)-1]
	isRival := func(s *recentSearch) bool { return !s.used && s.found.Operation != latest.found.Operation }
	if latest.used || slices.ContainsFunc(candidates, isRival) {
		return use, false
	}
	for _, s := range candidates {
		s.used = true
	}
	return UseEvent{Operation: latest.found.Operation, Tags: latest.found.Tags, ToolIDs: []string{toolID}}, true
}

// forgetOld drops the searches that have waited too long, and keeps no more than limit.
func (r *RecentSearches) forgetOld(limit int) {
	old := max(len(r.searches)-limit, 0)
	for old < len(r.searches) && time.Since(r.searches[old].at) > recentFor {
		old++
	}
	clear(r.searches[:old])
	r.searches = r.searches[old:]
}
