package mcpsource

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/portable"
)

// publish makes st the state of src. It replaces the catalog, and reports, only
// if there is something new. It returns why src is unavailable, if it is.
func (s *Set) publish(src *source, st state) error {
	s.publishing.Lock()
	defer s.publishing.Unlock()
	if s.life.Err() != nil || !slices.Contains(s.current(), src) {
		return errClosed
	}
	before := s.status(src).String()
	old := src.state.Load()
	cameOrWent := (st.err == nil) != (old.err == nil)
	changed := st.tools != old.tools || cameOrWent || st.remedy != old.remedy || st.guardAll != old.guardAll ||
		!s.guards.Load().Empty() && !maps.Equal(st.names, old.names)
	if changed {
		if err := s.rebuild(map[*source]*state{src: &st}); err != nil {
			// All servers together have too many tools, so this one keeps its old ones.
			st = *old
			if st.err, changed = err, old.err == nil; changed {
				_ = s.rebuild(map[*source]*state{src: &st}) // these tools fitted before
			}
		}
	}
	src.state.Store(&st) // last, so that a status is never ahead of the catalog
	if status := s.status(src); changed || status.String() != before {
		s.opts.Report(status)
	}
	if s.reportGuards(); cameOrWent {
		signal(s.offersChanged)
	}
	return st.err
}

// rebuild joins the catalogs that are already prepared, taking some states from next,
// and applies the guards that cover them all.
func (s *Set) rebuild(next map[*source]*state) error {
	b := catalog.NewBuilder().Include(s.own)
	if s.fileFlaw() != nil {
		for _, own := range s.own.Sources(nil) {
			b.MarkUnavailable(own.Name)
		}
	}
	names, guardAll := maps.Clone(s.ownNames), map[string]bool{}
	for _, src := range s.current() {
		if s.checkName(src.name) != nil {
			continue
		}
		st := cmp.Or(next[src], src.state.Load())
		if src.entryFlaw() == nil {
			b.Include(st.tools)
		}
		if src.server.Description != "" {
			b.Describe(src.name, src.server.Description)
		}
		if st.err != nil || src.entryFlaw() != nil {
			b.MarkUnavailable(src.name).SuggestRemedy(src.name, st.remedy)
		}
		if names[src.name] = st.names; st.guardAll {
			guardAll[src.name] = true
		}
	}
	c, err := b.Build()
	if err != nil {
		return err
	}
	verdicts := s.guards.Load().Judge(names)
	if !s.guards.Load().Empty() || len(guardAll) > 0 {
		c = c.Guard(func(e *catalog.Entry) (exclude, requireApproval bool) {
			v := verdicts.Of(e.Source())
			return v.Exclude.Guards(e.Name()), guardAll[e.Source()] || v.RequireApproval.Guards(e.Name())
		})
	}
	s.verdicts.Store(verdicts)
	s.live.Replace(c)
	return nil
}

// fileFlaw returns the error about a guard at the top of a file that cannot be obeyed, if there is one.
func (s *Set) fileFlaw() (flaw error) {
	for _, file := range s.files {
		flaw = cmp.Or(flaw, file.Err)
	}
	return flaw
}

// checkName keeps a server from posing as another source, or taking it down with it.
func (s *Set) checkName(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return errors.New("a server needs a name")
	case name == portable.OwnSource:
		return errors.New("the name is reserved; rename the server, or if it is toolcrib serve, use the file that its --mcp names")
	case s.ownNames[name] != nil:
		return errors.New("the app's own catalog has a source of this name; rename the server")
	}
	return nil
}
