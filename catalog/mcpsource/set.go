package mcpsource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource/internal/config"
	"github.com/toolcrib/toolcrib/catalog/mcpsource/internal/guard"
	"github.com/toolcrib/toolcrib/internal/inflight"
)

var (
	errConnecting = errors.New("still connecting")
	errClosed     = errors.New("closed")
)

// Options configure [Connect]. The zero value, like nil, gives the defaults.
type Options struct {
	// Catalog holds the app's own tools, which sit beside the servers'.
	Catalog *catalog.Catalog
	// Exclude leaves tools out, and RequireApproval makes them need approval. Like the
	// guards at the top of a file, they cover every server and Catalog too. Each is a
	// tool's name or ID, or a source's name, and * matches any text. While one matches
	// nothing, the tools that it could mean need approval.
	Exclude, RequireApproval []string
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

	// Elicitation tells servers that they may put questions to the user, which go to
	// [Caller.Ask]. If it is nil, they are told that they may not.
	Elicitation *mcp.ElicitationCapabilities
	// OffersChanged is called, one call at a time, when the prompts or resources may have changed.
	OffersChanged func()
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

	guards        atomic.Pointer[guard.Plan]     // those that cover all sources
	verdicts      atomic.Pointer[guard.Verdicts] // what they say of the current catalog
	links         *lru.Cache[link, string]       // the servers that gave links to resources
	offersChanged chan struct{}
	reading       *inflight.Budget

	// publishing is held from a change of state to its report. It guards the fields below.
	publishing sync.Mutex
	own        *catalog.Catalog       // the app's tools, tuned
	ownNames   map[string]guard.Names // their names, by source
	files      []*guard.File          // those that the servers were read from
	disabled   []string               // the names of the servers that are left out
	histories  map[string]*history    // by server, and kept when its entry is edited
	reported   string                 // the last report on the guards
}

// Connect starts the servers in parallel, and returns when each has listed its
// tools or failed once. A server that fails is no error: see [Set.Status] and
// [Options.Report]. If ctx ends first, Connect closes what it started and
// returns an error; after Connect returns, only [Set.Close] ends the set.
func Connect(ctx context.Context, servers map[string]Server, opts *Options) (*Set, error) {
	if ctx.Err() != nil {
		return nil, fmt.Errorf("mcpsource: %w", context.Cause(ctx))
	}
	s := &Set{histories: map[string]*history{}, offersChanged: make(chan struct{}, 1), reading: inflight.NewBudget()}
	s.links, _ = lru.New[link, string](maxLinks) // it fails only for a size below 1
	if opts != nil {
		s.opts = *opts
	}
	o := &s.opts
	o.StartTimeout, o.ListTimeout = cmp.Or(o.StartTimeout, config.DefaultStartTimeout), cmp.Or(o.ListTimeout, 30*time.Second)
	o.PollInterval, o.Tuning.Tools = cmp.Or(o.PollInterval, time.Minute), maps.Clone(o.Tuning.Tools)
	if o.Report == nil {
		o.Report = logFailure
	}
	o.Exclude, o.RequireApproval = slices.Clone(o.Exclude), slices.Clone(o.RequireApproval)
	if err := s.setOwn(o.Catalog); err != nil {
		return nil, err
	}
	o.Catalog = nil // so that it can be freed once it is replaced
	s.sources.Store(new([]*source))
	s.life, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	if o.OffersChanged != nil {
		s.running.Go(s.announceOffers)
	}
	err := s.Update(servers)
	if err == nil && !o.Background {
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
		all[i].Problems = append(all[i].Problems, s.verdicts.Load().Of(src.name).Strays...)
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
		case src.entryFlaw() != nil:
			fail(src.name, src.entryFlaw())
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
//
// A process is asked to stop, and killed with its descendants within four seconds. That also happens if the app is killed,
// except that Linux without a shell then kills only the process itself.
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
