package mcpsource

import (
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource/internal/rawclient"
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

// A round is one attempt to list a server's tools, shared by all who asked for it.
type round struct {
	done chan struct{}
	err  error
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
	st.err, st.remedy = rawclient.Printable(err, s.to.Secrets), ""
	if advice, ok := errors.AsType[*catalog.ToolError](err); ok {
		st.remedy = rawclient.Printable(advice, s.to.Secrets).Error()
	}
	closeOld := s.use(nil)
	defer closeOld()
	return s.set.publish(s, st)
}

// use sends new calls to l. The function that it returns closes the previous link,
// once the calls on it have ended.
func (s *source) use(l *rawclient.Link) (closeOld func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.link
	s.link = l
	return func() {
		switch {
		case old == nil:
		case !old.Busy():
			old.Close() // now, so that a new process does not meet the old one
		default:
			s.running.Go(old.CloseWhenIdle)
		}
	}
}

// run connects, follows and reconnects until the source is stopped.
func (s *source) run() {
	defer func() { s.use(nil)() }()
	pause := backoff.ExponentialBackOff{InitialInterval: firstRetry, MaxInterval: lastRetry, Multiplier: 2, RandomizationFactor: 0.25}
	for {
		if s.attempt(s.connect) == nil {
			since := time.Now()
			s.follow()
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

// connect opens a new link, and lists the tools on it.
func (s *source) connect() (state, error) {
	l, err := rawclient.Dial(s.ctx, &s.to)
	if err != nil {
		return state{}, err
	}
	s.use(l)()
	return s.list(l)
}

// follow lists the tools whenever there is cause, until the server fails.
func (s *source) follow() {
	poll := time.Tick(s.set.opts.PollInterval)
	for {
		select {
		case <-s.ctx.Done():
			return
		case err := <-s.link.Lost():
			if errors.Is(err, rawclient.ErrDeaf) {
				return
			} else if !s.link.Expired() {
				_ = s.fail(s.link.Explain(err))
				return
			}
		case <-poll:
			if s.link.Busy() {
				continue // a server that does one thing at a time would seem to hang
			}
		case <-s.wake:
		}
		if s.attempt(s.listAgain) != nil {
			return
		}
	}
}

// listAgain lists the tools. A server that has forgotten our session is not down, so it is greeted again at once.
func (s *source) listAgain() (state, error) {
	if !s.link.Expired() {
		if st, err := s.list(s.link); err == nil || !s.link.Expired() {
			return st, err
		}
	}
	return s.connect()
}
