package mcpsource

import (
	"fmt"
	"maps"
	"slices"
)

// Update makes servers the set's whole configuration, and returns without
// waiting for them to start: see [Set.Wait].
//
// A server whose settings are the same keeps running, with its tools and
// sessions. One that is new or changed starts with no tools until it has listed
// them. One that is removed or changed takes no more calls, and is stopped when
// those in flight have ended. Functions cannot be compared, so a server with a
// Transport or a HeadersFunc always counts as changed.
//
// The only error is for a set that is closed.
func (s *Set) Update(servers map[string]Server) error {
	s.publishing.Lock()
	defer s.publishing.Unlock()
	if s.life.Err() != nil {
		return fmt.Errorf("mcpsource: %w", errClosed)
	}

	leaving := map[string]*source{}
	for _, src := range s.current() {
		leaving[src.name] = src
	}
	var sources, added []*source
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		server := servers[name].clone()
		switch old := leaving[name]; {
		case server.Disabled:
		case old != nil && old.server.equal(server):
			sources = append(sources, old)
			delete(leaving, name)
		default:
			src := newSource(s, name, server)
			sources, added = append(sources, src), append(added, src)
		}
	}
	if len(added) == 0 && len(leaving) == 0 {
		return nil
	}

	for _, src := range leaving {
		src.retire()
	}
	s.sources.Store(&sources)
	_ = s.rebuild(nil) // the catalog gains no tool, so it fits as it did before
	for _, src := range added {
		if src.flaw != nil {
			s.opts.Report(s.status(src))
		}
		src.start(leaving[src.name])
	}
	return nil
}
