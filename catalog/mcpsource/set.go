package mcpsource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/portable"
)

var (
	errConnecting = errors.New("still connecting")
	errClosed     = errors.New("closed")
)

// Options configure [Connect]. The zero value, like nil, gives the defaults.
type Options struct {
	// Catalog holds the app's own tools, which sit beside the servers'.
	Catalog *catalog.Catalog
	// Tuning is laid over all tools, including those that appear later.
	Tuning catalog.Tuning
	// StartTimeout limits starting a server and greeting it. The default is 30 seconds.
	StartTimeout time.Duration
	// ListTimeout limits reading all pages of its tools. The default is 30 seconds.
	ListTimeout time.Duration
	// PollInterval is how often an idle server's tools are listed unasked, which
	// finds a server that hangs or does not announce changes. The default is a
	// minute, and a negative value means never.
	PollInterval time.Duration
	// Background makes Connect return at once. Each server is unavailable until
	// it has connected, and [Set.Wait] waits for them.
	Background bool
	// Report is called whenever a server's status changes, one call at a time,
	// after the catalog has changed. It must not call Refresh, Update, Wait or
	// Close. If it is nil, failures are logged as warnings with [log/slog].
	Report func(Status)
}

// A Set is a group of MCP servers, and a [catalog.Provider] of their tools. It
// is safe for concurrent use.
type Set struct {
	opts    Options
	live    catalog.Live
	sources atomic.Pointer[[]*source] // sorted by name; the slice is never changed
	life    context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	publishing sync.Mutex // held from a change of state to its report
}

// Connect starts the servers in parallel, and returns when each has listed its
// tools or failed once. A server that fails is no error: see [Set.Status] and
// [Options.Report]. If ctx ends first, Connect closes what it started and
// returns an error; after Connect returns, only [Set.Close] ends the set.
func Connect(ctx context.Context, servers map[string]Server, opts *Options) (*Set, error) {
	if ctx.Err() != nil {
		return nil, fmt.Errorf("mcpsource: %w", context.Cause(ctx))
	}
	s := new(Set)
	if opts != nil {
		s.opts = *opts
	}
	o := &s.opts
	o.StartTimeout, o.ListTimeout = cmp.Or(o.StartTimeout, 30*time.Second), cmp.Or(o.ListTimeout, 30*time.Second)
	o.PollInterval, o.Tuning.Tools = cmp.Or(o.PollInterval, time.Minute), maps.Clone(o.Tuning.Tools)
	if o.Report == nil {
		o.Report = logFailure
	}
	var err error
	if o.Catalog, err = catalog.NewBuilder().Include(o.Catalog).Tune(o.Tuning).Build(); err != nil {
		return nil, fmt.Errorf("mcpsource: %w", err)
	}
	s.live.Replace(o.Catalog)
	s.sources.Store(new([]*source))
	s.life, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	if err = s.Update(servers); err == nil && !o.Background {
		err = s.Wait(ctx)
	}
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Set) current() []*source { return *s.sources.Load() }

// Wait returns when each server has listed its tools or failed once. After that it
// returns at once, until [Set.Update] starts another server. It fails only if ctx
// ends first.
func (s *Set) Wait(ctx context.Context) error {
	for _, src := range s.current() {
		if src.first == nil {
			continue
		}
		select {
		case <-src.first.done:
		case <-src.ctx.Done():
		case <-ctx.Done():
			return fmt.Errorf("mcpsource: %w", context.Cause(ctx))
		}
	}
	return nil
}

// Catalog returns the current catalog without blocking.
func (s *Set) Catalog() *catalog.Catalog { return s.live.Catalog() }

// Watch implements [catalog.Provider].
func (s *Set) Watch(fn func(*catalog.Catalog)) (stop func()) { return s.live.Watch(fn) }

// Status returns the state of each server that is not disabled, by name.
func (s *Set) Status() []Status {
	sources := s.current()
	all := make([]Status, len(sources))
	for i, src := range sources {
		all[i] = s.status(src)
	}
	return all
}

// Refresh lists the tools of the named servers now, or of all if none is named,
// and first reconnects any that is down. When it returns, the catalog holds the
// outcome. Its error joins those of the servers that are unavailable.
func (s *Set) Refresh(ctx context.Context, servers ...string) error {
	sources := s.current()
	var errs []error
	fail := func(name string, err error) { errs = append(errs, fmt.Errorf("mcpsource: server %q: %w", name, err)) }
	for _, name := range servers {
		if !slices.ContainsFunc(sources, func(src *source) bool { return src.name == name }) {
			fail(name, errors.New("not in this set"))
		}
	}
	rounds := make([]*round, len(sources))
	for i, src := range sources {
		switch {
		case len(servers) > 0 && !slices.Contains(servers, src.name):
		case src.flaw != nil:
			fail(src.name, src.flaw)
		default:
			rounds[i] = src.request()
			signal(src.retry)
		}
	}
	for i, r := range rounds {
		if r == nil {
			continue
		}
		select {
		case <-r.done:
			if r.err != nil {
				fail(sources[i].name, r.err)
			}
		case <-sources[i].ctx.Done():
			fail(sources[i].name, errClosed)
		case <-ctx.Done():
			return fmt.Errorf("mcpsource: %w", context.Cause(ctx))
		}
	}
	return errors.Join(errs...)
}

// Close cancels calls in flight, ends every connection and process that the set
// started, and waits for them. The catalog keeps its tools, marked unavailable.
// Close may be called more than once.
func (s *Set) Close() error {
	s.publishing.Lock() // so that no Update starts a server after this
	s.stop()
	s.publishing.Unlock()
	s.running.Wait()
	s.publishing.Lock()
	defer s.publishing.Unlock()
	changed := false
	for _, src := range s.current() {
		if st := *src.state.Load(); src.flaw == nil {
			changed, st.err = changed || st.err == nil, errClosed
			src.state.Store(&st)
		}
	}
	if !changed {
		return nil
	}
	return s.rebuild(nil)
}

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
	changed := st.tools != old.tools || (st.err == nil) != (old.err == nil) || !maps.Equal(st.fits, old.fits)
	if changed {
		if err := s.rebuild(map[*source]*state{src: &st}); err != nil {
			// All servers together have too many tools, so this one keeps its old ones.
			st = state{tools: old.tools, err: err, fits: old.fits, guarded: old.guarded}
			if changed = old.err == nil; changed {
				_ = s.rebuild(map[*source]*state{src: &st}) // these tools fitted before
			}
		}
	}
	src.state.Store(&st) // last, so that a status is never ahead of the catalog
	if status := s.status(src); changed || status.String() != before {
		s.opts.Report(status)
	}
	return st.err
}

// rebuild joins the catalogs that are already prepared, taking some states from next.
func (s *Set) rebuild(next map[*source]*state) error {
	b := catalog.NewBuilder().Include(s.opts.Catalog)
	census := s.census(next)
	for _, src := range s.current() {
		if s.checkName(src.name) != nil {
			continue
		}
		st := cmp.Or(next[src], src.state.Load())
		tools, err := census.toolsOf(st)
		if err != nil {
			return err
		}
		b.Include(tools).Describe(src.name, cmp.Or(src.server.Description, st.description()))
		if st.err != nil {
			b.MarkUnavailable(src.name)
		}
	}
	c, err := b.Build()
	if err == nil {
		s.live.Replace(c)
	}
	return err
}

// checkName keeps a server from posing as another source, or taking it down with it.
func (s *Set) checkName(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return errors.New("a server needs a name")
	case name == portable.OwnSource:
		return errors.New("the name is reserved; rename the server")
	case slices.ContainsFunc(s.opts.Catalog.Sources(nil), func(own catalog.Source) bool { return own.Name == name }):
		return errors.New("the app's own catalog has a source of this name; rename the server")
	}
	return nil
}
