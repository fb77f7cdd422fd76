package mcpsource

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/toolcrib/toolcrib/catalog/mcpsource/internal/rawclient"
)

// Limits on the sessions that one server's callers have.
const (
	maxSessions = 256
	sessionIdle = 30 * time.Minute
)

var errTooManySessions = &rawclient.RefusedError{Reason: errors.New("too many users are calling it at once")}

// sessions holds a link for each set of credentials that has called a server lately.
type sessions struct {
	mu         sync.Mutex
	byIdentity map[string]*session
}

// A session is the link of one set of credentials.
type session struct {
	identity string
	opened   chan struct{} // closed once link and err are set
	link     *rawclient.Link
	err      error
	dropped  chan struct{} // closed when it leaves the map
	holders  sync.WaitGroup

	// The lock of sessions guards these.
	inUse    int // counts the calls that hold it, and the greeting
	lastUsed time.Time
}

// sessionFor returns the caller's own session, and opens it if there is none. The
// caller must release it. The listing link, which must be held, shows how to greet.
func (s *source) sessionFor(ctx context.Context, caller *rawclient.Credentials, listing *rawclient.Link) (*session, error) {
	own, isNew := s.sessions.hold(caller.Identity())
	if own == nil {
		return nil, errTooManySessions
	}
	if isNew {
		s.running.Go(func() { s.keepSession(own, caller, listing) })
	}
	var err error
	select {
	case <-own.opened:
		err = own.err
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		s.sessions.release(own)
		return nil, err
	}
	return own, nil
}

// keepSession opens a session, and closes it when it is lost, idle or dropped.
func (s *source) keepSession(own *session, caller *rawclient.Credentials, listing *rawclient.Link) {
	own.link, own.err = listing.DialAs(s.ctx, caller)
	if own.err != nil {
		s.sessions.drop(own)
		s.sessions.release(own)
		close(own.opened)
		return
	}
	s.sessions.trim() // only now, so that bad credentials cost nobody else a session
	s.sessions.release(own)
	close(own.opened)

	s.awaitEnd(own)
	s.sessions.drop(own)
	own.holders.Wait()
	own.link.Close()
}

// awaitEnd returns when a session should be closed.
func (s *source) awaitEnd(own *session) {
	for left := sessionIdle; left > 0; left = s.sessions.expire(own) {
		select {
		case <-time.After(left):
		case <-own.link.Lost(): //nolint:errcheck // the next call opens a new session, whatever the cause
			return
		case <-own.dropped:
			return
		case <-s.ctx.Done():
			return
		}
	}
}

// hold returns the session of an identity with one more use counted, or nil if
// there is no room for it. A new session is also held for its greeting.
func (all *sessions) hold(identity string) (own *session, isNew bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if own = all.byIdentity[identity]; own == nil {
		busy := 0
		for _, other := range all.byIdentity {
			busy += min(other.inUse, 1)
		}
		if busy >= maxSessions {
			return nil, false
		}
		own, isNew = &session{identity: identity, opened: make(chan struct{}), dropped: make(chan struct{}), inUse: 1}, true
		own.holders.Add(1)
		all.byIdentity[identity] = own
	}
	own.inUse++
	own.holders.Add(1)
	return own, isNew
}

func (all *sessions) release(own *session) {
	all.mu.Lock()
	defer all.mu.Unlock()
	own.inUse--
	own.lastUsed = time.Now()
	own.holders.Done()
}

// drop makes the next call with these credentials open a new session.
func (all *sessions) drop(own *session) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.dropLocked(own)
}

func (all *sessions) dropLocked(own *session) {
	if all.byIdentity[own.identity] == own {
		delete(all.byIdentity, own.identity)
		close(own.dropped)
	}
}

// expire drops a session that has been idle for too long. It returns the time
// that the session has left.
func (all *sessions) expire(own *session) time.Duration {
	all.mu.Lock()
	defer all.mu.Unlock()
	if own.inUse > 0 {
		return sessionIdle
	}
	left := sessionIdle - time.Since(own.lastUsed)
	if left <= 0 {
		all.dropLocked(own)
	}
	return left
}

// trim drops the session that has been idle longest, if there are too many.
func (all *sessions) trim() {
	all.mu.Lock()
	defer all.mu.Unlock()
	var oldest *session
	for _, other := range all.byIdentity {
		if other.inUse == 0 && (oldest == nil || other.lastUsed.Before(oldest.lastUsed)) {
			oldest = other
		}
	}
	if len(all.byIdentity) > maxSessions && oldest != nil {
		all.dropLocked(oldest)
	}
}
