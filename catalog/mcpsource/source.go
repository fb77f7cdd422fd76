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

// A source keeps one server connected and its tools current.
type source struct {
	set     *Set
	name    string
	server  Server
	flaw    error // if not nil, the server is never started
	secrets secret.Set
	rules   rules
	state   atomic.Pointer[state]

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
	link    *link  // the one that lists; nil while the server is down
	next    *round // the round that has been asked for, or nil
	active  *round // the round that started last, or nil
	retired bool   // the source has left its set
}

// A state is what a source last published. It is immutable.
type state struct {
	tools    *catalog.Catalog // replaced only when it differs
	problems []error
	err      error
	// fits is nil until the server has listed its tools. guarded returns them as
	// they are when all need approval. Both are for the guards at the top of a file.
	fits    map[fileName]closeness
	guarded func() (*catalog.Catalog, error)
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
		stopped: make(chan struct{}), sessions: sessions{byIdentity: map[string]*session{}},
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
			case <-time.After(3 * grace):
			}
		}
		if s.flaw == nil {
			s.running.Go(s.run)
			s.running.Wait()
		}
	})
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
func (s *source) acquire() *link {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.retired || s.link == nil || s.link.ctx.Err() != nil {
		return nil
	}
	s.calls.Add(1)
	s.link.calls.Add(1)
	s.link.busy.Add(1)
	return s.link
}

// release ends a call that acquire counted.
func (s *source) release(l *link) {
	l.busy.Add(-1)
	l.calls.Done()
	s.calls.Done()
}

// signal leaves a token in a channel that holds one, unless it is there already.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// drain takes one value from a channel, if it has any.
func drain[T any](c <-chan T) {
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
func (s *source) attempt(work func() (state, error)) error {
	if err := s.limiter.Wait(s.ctx); err != nil {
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
	closeOld := s.use(nil)
	defer closeOld()
	return s.set.publish(s, st)
}

// use sends new calls to l. The function that it returns closes the previous link,
// once the calls on it have ended.
func (s *source) use(l *link) (closeOld func()) {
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
			s.running.Go(func() { old.calls.Wait(); old.close() })
		}
	}
}

// run connects, follows and reconnects until the source is stopped.
func (s *source) run() {
	defer func() { s.use(nil)() }()
	pause := backoff.ExponentialBackOff{InitialInterval: firstRetry, MaxInterval: lastRetry, Multiplier: 2, RandomizationFactor: 0.25}
	for {
		var l *link
		err := s.attempt(func() (st state, err error) {
			if l, err = s.dial(); err != nil {
				return st, err
			}
			s.use(l)()
			return s.list(l)
		})
		if err == nil {
			since := time.Now()
			s.follow(l)
			if time.Since(since) > stableAfter {
				pause.Reset()
			}
		}
		select {
		case <-s.ctx.Done():
			return
		case <-s.retry:
		case <-time.After(pause.NextBackOff()):
		}
	}
}

// follow lists the tools whenever there is cause, until l needs replacing.
func (s *source) follow(l *link) {
	poll := time.Tick(s.set.opts.PollInterval)
	for {
		select {
		case <-s.ctx.Done():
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
		if s.attempt(func() (state, error) { return s.list(l) }) != nil {
			return
		}
	}
}
