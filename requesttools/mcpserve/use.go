package mcpserve

// This file joins a search to the call that follows it. The two come in separate requests, with no history.

import (
	"context"
	"crypto/sha256"
	"slices"
	"sync"
	"time"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/requesttools"
	"github.com/toolcrib/toolcrib/requesttools/internal/discovery"
)

const (
	// A search waits for its call this long, and only while it is among the latest maxRecent.
	recentFor = 5 * time.Minute
	maxRecent = 1024
)

// recentSearches holds the latest searches of all callers. The zero value is ready, and is safe for concurrent use.
type recentSearches struct {
	mu       sync.Mutex
	searches []recentSearch // oldest first
}

// A callerHash stands for a caller's name, which may hold their credentials.
type callerHash = [sha256.Size]byte

type recentSearch struct {
	caller callerHash
	at     time.Time
	// found has every tool that the search bound.
	found requesttools.UseEvent
	// used says that a call has been joined to it. It stays, so that further calls are not put down to an older search.
	used bool
}

// onEvent passes an event on, and follows it with a [requesttools.UseEvent] if it puts a search to use.
func (r *request) onEvent(ctx context.Context, event binder.Event) {
	opts, recent := &r.server.opts, r.server.recent
	opts.OnEvent(ctx, event)
	if recent == nil {
		return
	}
	switch e := event.(type) {
	case requesttools.SearchEvent:
		recent.add(r.searcher(ctx), e)
	case binder.CallEvent:
		if e.Outcome != binder.OutcomeSucceeded {
			return
		}
		use, ok := recent.join(r.searcher(ctx), e.ToolID)
		if !ok {
			return
		}
		if opts.Trace != nil {
			if _, end := opts.Trace(ctx, use); end != nil {
				end(use)
			}
		}
		opts.OnEvent(ctx, use)
	}
}

// searcher tells callers apart as finely as the request allows. Clients of the older revisions have sessions.
func (r *request) searcher(ctx context.Context) callerHash {
	name := r.caller(ctx)
	if r.Extra != nil {
		name += "\n" + r.Extra.Header.Get("Mcp-Session-Id")
	}
	return sha256.Sum256([]byte(name))
}

func (r *recentSearches) add(caller callerHash, e requesttools.SearchEvent) {
	bound := e.Bound()
	if len(bound) == 0 {
		return
	}
	search := recentSearch{
		caller: caller, at: time.Now(), found: requesttools.UseEvent{Operation: e.Operation, Tags: e.Tags, ToolIDs: bound},
		used: !discovery.Describes(e.Operation, e.Matches[0].Tool.Definition().Name),
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.forgetOld(maxRecent - 1)
	r.searches = append(r.searches, search)
}

// join returns the use that a call makes of a search. One caller may have several conversations, so there is none
// if two different searches of theirs have found the tool and are still waiting.
func (r *recentSearches) join(caller callerHash, toolID string) (use requesttools.UseEvent, ok bool) {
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
	return requesttools.UseEvent{Operation: latest.found.Operation, Tags: latest.found.Tags, ToolIDs: []string{toolID}}, true
}

// forgetOld drops the searches that have waited too long, and keeps no more than limit.
func (r *recentSearches) forgetOld(limit int) {
	old := max(len(r.searches)-limit, 0)
	for old < len(r.searches) && time.Since(r.searches[old].at) > recentFor {
		old++
	}
	clear(r.searches[:old])
	r.searches = r.searches[old:]
}
