package transport

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// retryPatience is how long requests wait for a task that has failed before, and so is likely to fail again.
const retryPatience = time.Second

var errUnfinished = errors.New("the tools are still being indexed")

// A task is work whose result several requests share. The first request that needs it starts it. It is stopped if
// all who needed it are abandoned, and started again by the next request if it was stopped or has failed.
type task[T any] struct {
	do func(context.Context) (T, error)
	// patience is how long after its start requests wait for it. Zero means until it ends.
	patience time.Duration

	mu     sync.Mutex
	latest *attempt[T]
}

// An attempt is one run of a task. Its outcome is set once done is closed.
type attempt[T any] struct {
	// overdue is when requests go on without it. It is zero if they never do.
	overdue time.Time
	stop    context.CancelFunc
	// wanted counts the requests that have asked for it, less those that were abandoned meanwhile.
	wanted int

	done  chan struct{}
	value T
	err   error
}

// result waits for the task. If patience runs out, it returns errUnfinished, and the work goes on for later requests.
func (t *task[T]) result(ctx context.Context) (value T, _ error) {
	a := t.join()
	if a.ended() {
		return a.value, a.err
	}
	var overdue <-chan time.Time
	if !a.overdue.IsZero() {
		wait := time.Until(a.overdue)
		if deadline, ok := ctx.Deadline(); ok {
			wait = min(wait, time.Until(deadline)/2) // The provider needs the rest.
		}
		overdue = time.After(wait)
	}
	select {
	case <-a.done:
		return a.value, a.err
	case <-overdue:
		return value, errUnfinished
	case <-ctx.Done():
		t.abandon(a)
		return value, context.Cause(ctx)
	}
}

// join returns the attempt that is under way or has succeeded, or else starts one.
func (t *task[T]) join() *attempt[T] {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.latest == nil:
		t.latest = t.start(t.patience)
	case t.latest.ended() && t.latest.err != nil:
		t.latest = t.start(min(t.patience, retryPatience))
	}
	t.latest.wanted++
	return t.latest
}

func (t *task[T]) start(patience time.Duration) *attempt[T] {
	ctx, stop := context.WithCancel(context.Background())
	a := &attempt[T]{stop: stop, done: make(chan struct{})}
	if patience > 0 {
		a.overdue = time.Now().Add(patience)
	}
	go func() {
		defer close(a.done)
		defer stop()
		defer catchPanic(&a.err)
		a.value, a.err = t.do(ctx)
	}()
	return a
}

func (t *task[T]) abandon(a *attempt[T]) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if a.wanted--; a.wanted == 0 && t.latest == a && !a.ended() {
		a.stop()
		t.latest = nil
	}
}

// stop ends the attempt that is under way, if there is one.
func (t *task[T]) stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.latest != nil {
		t.latest.stop()
	}
}

func (a *attempt[T]) ended() bool {
	select {
	case <-a.done:
		return true
	default:
		return false
	}
}

// catchPanic is deferred to turn a panic into an error, so that a bug of ours or of a ranker's costs the app nothing.
func catchPanic(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("panic: %v", p)
	}
}
