package mcpsource

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/time/rate"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/secret"
)

const (
	// However often a server announces changes, it is listed at this rate at most.
	listsPerSecond = 4
	listBurst      = 16

	firstRetry = 200 * time.Millisecond
	lastRetry  = 30 * time.Second
	// stableAfter is how long a connection must last for back-off to start over.
	stableAfter = 10 * time.Second
)

// errDeaf means that a connection still takes calls, but no longer hears of changes.
var errDeaf = errors.New("the stream of changes ended")

// A source keeps one server connected and its tools current.
type source struct {
	set     *Set
	name    string
	server  Server
	flaw    error // if not nil, the server is never started
	secrets secret.Set
	rules   rules
	state   atomic.Pointer[state]

	wake, retry chan struct{} // list again; skip the back-off

	// Only run uses these.
	limiter *rate.Limiter
	listed  listing

	mu           sync.Mutex
	link         *link  // nil while the server is down
	next, active *round // either may be nil
}

// A state is what a source last published. It is immutable.
type state struct {
	tools    *catalog.Catalog // replaced only when it differs
	problems []error
	err      error
}

func (st *state) description() string {
	if sources := st.tools.Sources(nil); len(sources) > 0 {
		return sources[0].Description
	}
	return ""
}

// A round is one attempt to list a server's tools, shared by all who asked for it.
type round struct {
	done chan struct{}
	err  error
}

func newSource(set *Set, name string, server Server) *source {
	s := &source{
		set: set, name: name, server: server, secrets: secretsOf(&server), rules: rulesOf(name, &server),
		wake: make(chan struct{}, 1), retry: make(chan struct{}, 1), limiter: rate.NewLimiter(listsPerSecond, listBurst),
	}
	if s.flaw = set.checkName(name); s.flaw == nil {
		s.flaw = server.check()
	}
	st := state{err: errConnecting}
	if s.flaw != nil {
		st.err = s.flaw
	}
	s.state.Store(&st)
	return s
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func drain(c <-chan struct{}) {
	select {
	case <-c:
	default:
	}
}

// request returns a round that starts after now.
func (s *source) request() *round {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = &round{done: make(chan struct{})}
	}
	signal(s.wake)
	return s.next
}

// attempt runs work as the next round, and publishes its outcome.
func (s *source) attempt(ctx context.Context, work func() (state, error)) error {
	if err := s.limiter.Wait(ctx); err != nil {
		return err
	}
	r := s.request()
	s.mu.Lock()
	s.active, s.next = r, nil
	drain(s.wake)
	drain(s.retry)
	s.mu.Unlock()

	if st, err := work(); err != nil {
		r.err = s.fail(err)
	} else {
		r.err = s.set.publish(s, st)
	}
	close(r.done)
	return r.err
}

// fail marks the server unavailable and lets go of its connection.
func (s *source) fail(err error) error {
	st := *s.state.Load()
	st.err = printable(err, s.secrets)
	retire := s.use(nil)
	defer retire()
	return s.set.publish(s, st)
}

// use sends new calls to l. The function that it returns closes the link before,
// once the calls on it have ended.
func (s *source) use(l *link) (retire func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.link
	s.link = l
	return func() {
		switch {
		case old == nil:
		case old.busy.Load() == 0:
			old.close() // now, so that a new process does not meet the old one
		default:
			s.set.running.Go(func() { old.calls.Wait(); old.close() })
		}
	}
}

// run connects, follows and reconnects until ctx ends.
func (s *source) run(ctx context.Context) {
	defer func() { s.use(nil)() }()
	pause := backoff.ExponentialBackOff{InitialInterval: firstRetry, MaxInterval: lastRetry, Multiplier: 2, RandomizationFactor: 0.25}
	for {
		var l *link
		err := s.attempt(ctx, func() (st state, err error) {
			if l, err = s.dial(ctx); err != nil {
				return st, err
			}
			s.use(l)()
			return s.list(l)
		})
		if err == nil {
			since := time.Now()
			s.follow(ctx, l)
			if time.Since(since) > stableAfter {
				pause.Reset()
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-s.retry:
		case <-time.After(pause.NextBackOff()):
		}
	}
}

// follow lists the tools whenever there is cause, until l needs replacing.
func (s *source) follow(ctx context.Context, l *link) {
	poll := time.Tick(s.set.opts.PollInterval)
	for {
		select {
		case <-ctx.Done():
			return
		case err := <-l.lost:
			if !errors.Is(err, errDeaf) {
				_ = s.fail(l.explain(err))
			}
			return
		case <-poll:
			if l.busy.Load() > 0 {
				continue // a server that does one thing at a time would seem to hang
			}
		case <-s.wake:
		}
		if s.attempt(ctx, func() (state, error) { return s.list(l) }) != nil {
			return
		}
	}
}
