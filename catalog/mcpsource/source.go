package mcpsource

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource/internal/guard"
	"github.com/toolcrib/toolcrib/catalog/mcpsource/internal/process"
	"github.com/toolcrib/toolcrib/catalog/mcpsource/internal/rawclient"
)

// handOver is how long a server waits for the one that it replaces to stop.
const handOver = 6 * time.Second

// A source keeps one server connected and its tools current.
type source struct {
	set     *Set
	name    string
	server  Server
	flaw    error // if not nil, the server is never started
	to      rawclient.Endpoint
	rules   rules
	history *history
	offers  offers
	state   atomic.Pointer[state]
	// suspended holds the flaw of an edited entry. The server keeps running, and serves nothing.
	suspended atomic.Pointer[error]

	ctx     context.Context // ends when the source is stopped
	stop    context.CancelFunc
	running sync.WaitGroup // its goroutines
	stopped chan struct{}  // closed once they have all ended
	calls   sync.WaitGroup // in flight on any of its links

	wake     chan struct{} // asks for a listing
	retry    chan struct{} // cuts short the pause before reconnecting
	first    *round        // nil if the server has a flaw
	sessions sessions

	// Only run uses these.
	limiter *rate.Limiter
	listed  listing

	mu      sync.Mutex
	link    *rawclient.Link // the one that lists; nil while the server is down; only run changes it
	next    *round          // the round that has been asked for, or nil
	active  *round          // the round that started last, or nil
	retired bool            // the source has left its set
}

// A state is what a source last published. It is immutable.
type state struct {
	tools    *catalog.Catalog // replaced only when it differs
	problems []error
	err      error
	// remedy is the part of err that is meant for the model, such as an OAuth handler's advice to sign in.
	remedy string
	// listed has the tools as the server wrote them, by name.
	listed []rawclient.Tool
	// names has all that a guard could name, even what is left out. It is nil until the server has listed its tools.
	names guard.Names
	// guardAll says that a guard in the server's entry matches nothing.
	guardAll bool
}

func newSource(set *Set, name string, server Server) *source {
	s := &source{
		set: set, name: name, server: server, rules: rulesOf(name, &server), history: set.historyOf(name),
		wake: make(chan struct{}, 1), retry: make(chan struct{}, 1), limiter: rate.NewLimiter(listsPerSecond, listBurst),
		stopped: make(chan struct{}), sessions: sessions{byIdentity: map[string]*session{}},
	}
	s.to = rawclient.Endpoint{
		Name: name, Command: process.Command{Program: server.Command, Args: server.Args, Env: server.Env, Dir: server.Dir},
		URL: server.URL, SSE: server.SSE, Headers: server.Headers, HeadersFunc: server.HeadersFunc, HTTPClient: server.HTTPClient,
		OAuth: server.OAuth, Transport: server.Transport, Session: server.Session,
		StartTimeout: cmp.Or(server.StartTimeout, set.opts.StartTimeout), Secrets: secretsOf(&server), Elicitation: set.opts.Elicitation,
		Reading:       set.reading,
		ToolsChanged:  func() { s.request() },
		OffersChanged: func() { s.offers.forget(); signal(set.offersChanged) },
	}
	s.ctx, s.stop = context.WithCancel(set.life)
	if s.flaw = set.checkName(name); s.flaw == nil {
		s.flaw = server.check()
	}
	st := state{err: errConnecting}
	if s.flaw != nil {
		st.err = s.flaw
	} else {
		s.first = s.request()
	}
	s.state.Store(&st)
	return s
}

// start runs the source in the background. The source that it replaces, if there
// is one, first gets time to stop, because its process may hold a port or a lock.
func (s *source) start(replaced *source) {
	s.set.running.Go(func() {
		defer close(s.stopped)
		if replaced != nil {
			select {
			case <-replaced.stopped:
			case <-time.After(handOver):
			}
		}
		if s.flaw == nil {
			s.running.Go(s.run)
			s.running.Wait()
		}
	})
}

// entryFlaw returns what is wrong with the server's entry as it now stands, if anything.
func (s *source) entryFlaw() error {
	if flaw := s.suspended.Load(); flaw != nil {
		return *flaw
	}
	return s.flaw
}

// retire refuses new calls, and stops the source once those in flight have ended.
func (s *source) retire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.retired = true
	s.set.running.Go(func() {
		s.calls.Wait()
		s.stop()
	})
}

// acquire returns the current link with one more call counted on it, or nil.
func (s *source) acquire() *rawclient.Link {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.retired || s.suspended.Load() != nil || s.link == nil || s.link.Context().Err() != nil {
		return nil
	}
	s.calls.Add(1)
	s.link.Hold()
	return s.link
}

// release ends a call that acquire counted.
func (s *source) release(l *rawclient.Link) {
	l.Release()
	s.calls.Done()
}
