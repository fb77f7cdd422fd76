package mcpsource

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource/internal/guard"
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
// A server whose entry has become flawed loses its tools, as it would after a
// restart. It keeps running, so that undoing the edit costs it nothing.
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
	var sources, added, toReport []*source
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		server := servers[name].clone()
		old, flaw := leaving[name], server.check()
		switch {
		case server.Disabled:
		case old != nil && (old.server.equal(server) || old.flaw == nil && flaw != nil):
			if old.flaw == nil && old.suspend(flaw) {
				toReport = append(toReport, old)
			}
			sources = append(sources, old)
			delete(leaving, name)
		default:
			src := newSource(s, name, server)
			if sources, added = append(sources, src), append(added, src); src.flaw != nil {
				toReport = append(toReport, src)
			}
		}
	}
	newGuards := s.takeFiles(servers)
	if len(added)+len(leaving)+len(toReport) == 0 && !newGuards {
		return nil
	}

	for _, src := range leaving {
		src.retire()
	}
	s.sources.Store(&sources)
	s.planGuards()
	s.rebuildOrEmpty()
	for _, src := range toReport {
		s.opts.Report(s.status(src))
	}
	for _, src := range sources {
		if slices.Contains(added, src) {
			src.start(leaving[src.name])
		} else if newGuards && src.flaw == nil {
			src.request() // a new guard may name a prompt or a resource, which we have had no cause to list
		}
	}
	s.reportGuards()
	signal(s.offersChanged)
	return nil
}

// rebuildOrEmpty rebuilds after an edit. If the tools that come back are too many, the
// old catalog must not stay, because it lacks the new guards.
func (s *Set) rebuildOrEmpty() {
	if err := s.rebuild(nil); err != nil {
		s.live.Replace(nil)
		s.opts.Report(Status{Problems: []error{err}})
	}
}

// suspend sets or clears the flaw of an edited entry, and reports whether that is news.
func (s *source) suspend(flaw error) bool {
	before := s.entryFlaw()
	if flaw == nil {
		s.suspended.Store(nil)
	} else {
		s.suspended.Store(&flaw)
	}
	return fmt.Sprint(before) != fmt.Sprint(flaw)
}

// takeFiles notes the guards that servers carry, and reports whether they are new.
func (s *Set) takeFiles(servers map[string]Server) bool {
	var files []*guard.File
	var disabled []string
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		if file := servers[name].file; file != nil && !slices.Contains(files, file) {
			files = append(files, file)
		}
		if servers[name].Disabled && name != "" {
			disabled = append(disabled, name)
		}
	}
	same := s.guards.Load() != nil && reflect.DeepEqual(files, s.files) && slices.Equal(disabled, s.disabled)
	s.files, s.disabled = files, disabled
	return !same
}

// planGuards reads the guards that cover all sources against the sources' names.
func (s *Set) planGuards() {
	var guards []guard.Guard
	for _, pattern := range s.opts.Exclude {
		guards = append(guards, guard.Guard{Effect: guard.Exclude, Pattern: pattern, Setting: "the tools to exclude"})
	}
	for _, pattern := range s.opts.RequireApproval {
		guards = append(guards, guard.Guard{Effect: guard.RequireApproval, Pattern: pattern, Setting: "the tools that require approval"})
	}
	sources := slices.AppendSeq(slices.Clone(s.disabled), maps.Keys(s.ownNames))
	for _, file := range s.files {
		guards, sources = append(guards, file.Guards...), append(sources, file.Servers...)
	}
	for _, src := range s.current() {
		sources = append(sources, src.name)
	}
	slices.Sort(sources)
	s.guards.Store(guard.NewPlan(guards, slices.Compact(sources)))
}

// UpdateCatalog replaces [Options.Catalog], which holds the tools that sit beside the
// servers'. After an error the set keeps the old ones.
func (s *Set) UpdateCatalog(own *catalog.Catalog) error {
	s.publishing.Lock()
	defer s.publishing.Unlock()
	for _, src := range s.current() {
		if src.flaw == nil && slices.ContainsFunc(own.Sources(nil), func(other catalog.Source) bool { return other.Name == src.name }) {
			return fmt.Errorf("mcpsource: %q is the name of a server", src.name)
		}
	}
	old, oldNames := s.own, s.ownNames
	if err := s.setOwn(own); err != nil {
		return err
	}
	s.planGuards()
	if err := s.rebuild(nil); err != nil {
		s.own, s.ownNames = old, oldNames
		s.planGuards()
		return fmt.Errorf("mcpsource: %w", err)
	}
	s.reportGuards()
	return nil
}

func (s *Set) setOwn(own *catalog.Catalog) error {
	tuned, err := catalog.NewBuilder().Include(own).Tune(s.opts.Tuning).Build()
	if err != nil {
		return fmt.Errorf("mcpsource: %w", err)
	}
	s.own, s.ownNames = tuned, map[string]guard.Names{}
	for _, source := range tuned.Sources(nil) {
		s.ownNames[source.Name] = guard.Names{}
	}
	for e := range tuned.All() {
		s.ownNames[e.Source()].Add(e.Name())
	}
	return nil
}
