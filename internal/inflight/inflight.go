// Package inflight bounds the memory that the large results of many calls take together.
//
// A result's size is not known until it has been read, so a call cannot reserve it. Instead, replies are counted as
// they are read. Once they add up to a budget, one call at a time may go on reading, and the others wait.
package inflight

import (
	"context"
	"io"
	"sync"
	"time"
)

const (
	// smallBytes is how much of each result is not counted, so that an ordinary call never waits.
	smallBytes = 256 << 10
	// takeTurnsBytes is the total from which replies are read one at a time.
	takeTurnsBytes = 32 << 20
	// MaxBytes is the total beyond which a result that has not waited for its turn cannot be kept.
	MaxBytes = 128 << 20
)

// A Budget is shared by the calls of one server. It is safe for concurrent use.
type Budget struct {
	// turn holds a value while a call has the right to read beyond the budget.
	turn chan struct{}

	mu    sync.Mutex
	total int
}

// NewBudget returns a budget of which nothing is in use.
func NewBudget() *Budget { return &Budget{turn: make(chan struct{}, 1)} }

// A Claim is one call's part of a budget. It is safe for concurrent use.
type Claim struct {
	budget *Budget
	// growing keeps a call that reads two replies at once from waiting for a turn that it has.
	growing sync.Mutex
	// The budget's mutex guards these.
	size              int
	hasTurn, released bool
}

type key struct{}

// Open returns a new claim, and a context whose replies [Reader] adds to it.
func (b *Budget) Open(ctx context.Context) (context.Context, *Claim) {
	c := &Claim{budget: b}
	return context.WithValue(ctx, key{}, c), c
}

// Keep says that the call now holds a result of this size and nothing else. It reports whether there is room for it.
func (c *Claim) Keep(size int) bool {
	c.budget.mu.Lock()
	defer c.budget.mu.Unlock()
	c.resize(0)
	if size > smallBytes && c.budget.total > 0 && c.budget.total+size > MaxBytes {
		return false
	}
	c.resize(size)
	return true
}

// Release ends the claim.
func (c *Claim) Release() {
	c.budget.mu.Lock()
	defer c.budget.mu.Unlock()
	c.resize(0)
	if c.hasTurn {
		<-c.budget.turn
	}
	c.hasTurn, c.released = false, true
}

// ReleaseAfter ends the claim when ctx ends, or now if it holds nothing that counts.
func (c *Claim) ReleaseAfter(ctx context.Context) {
	c.budget.mu.Lock()
	small := c.size <= smallBytes
	c.budget.mu.Unlock()
	if small {
		c.Release()
	} else {
		context.AfterFunc(ctx, c.Release)
	}
}

func (c *Claim) resize(size int) {
	if !c.released {
		c.budget.total += max(size-smallBytes, 0) - max(c.size-smallBytes, 0)
		c.size = size
	}
}

// grow counts n more bytes, and waits for a turn if the budget is used up.
func (c *Claim) grow(ctx context.Context, n int) error {
	c.growing.Lock()
	defer c.growing.Unlock()
	b := c.budget
	b.mu.Lock()
	c.resize(c.size + n)
	mayGoOn := c.size <= smallBytes || b.total <= takeTurnsBytes || c.hasTurn
	b.mu.Unlock()
	if mayGoOn {
		return nil
	}
	select {
	case b.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if c.hasTurn = !c.released; c.released {
		<-b.turn
	}
	return nil
}

// Await counts a reply that has been read against the claim in ctx, if there is one. If the budget is used up, it
// waits for a turn. It waits only so long, since other calls' replies may be behind this one on a stream.
func Await(ctx context.Context, size int) {
	if claim, ok := ctx.Value(key{}).(*Claim); ok && size > smallBytes {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		_ = claim.grow(ctx, size) // Without a turn, [Claim.Keep] still bounds what waits for a client.
	}
}

// Reader returns a reply's body, counted against the claim in ctx if there is one.
func Reader(ctx context.Context, body io.ReadCloser) io.ReadCloser {
	if claim, ok := ctx.Value(key{}).(*Claim); ok {
		return &reader{body, ctx, claim}
	}
	return body
}

type reader struct {
	io.ReadCloser
	ctx   context.Context
	claim *Claim
}

func (r *reader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if err != nil {
		return n, err
	}
	return n, r.claim.grow(r.ctx, n)
}
