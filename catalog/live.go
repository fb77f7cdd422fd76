package catalog

import (
	"cmp"
	"sync"
	"sync/atomic"
)

// A Provider supplies a catalog that may be replaced while conversations run.
// [*Catalog] is one that never is, and [*Live] one that the app replaces.
type Provider interface {
	// Catalog returns the current catalog without blocking.
	Catalog() *Catalog
	// Watch calls fn with the current catalog, and then with each replacement
	// in order, until stop is called.
	Watch(fn func(*Catalog)) (stop func())
}

// Catalog returns c.
func (c *Catalog) Catalog() *Catalog { return c }

// Watch calls fn once, with c.
func (c *Catalog) Watch(fn func(*Catalog)) (stop func()) {
	fn(c)
	return func() {}
}

// A Live is a [Provider] whose catalog the app replaces. The zero value holds
// an empty catalog. It is safe for concurrent use.
type Live struct {
	current  atomic.Pointer[Catalog]
	order    sync.Mutex // held while watchers run
	watchers sync.Map   // of *func(*Catalog)
}

// NewLive returns a Live that holds c.
func NewLive(c *Catalog) *Live {
	l := new(Live)
	l.current.Store(c)
	return l
}

// Catalog returns the current catalog.
func (l *Live) Catalog() *Catalog { return orEmpty(l.current.Load()) }

// empty stands in for a nil catalog, which watchers need not expect.
var empty = new(Catalog)

func orEmpty(c *Catalog) *Catalog { return cmp.Or(c, empty) }

// Replace makes c current. Watchers index it on the caller's goroutine while
// searches go on in the old one; once Replace returns, every next step sees c.
func (l *Live) Replace(c *Catalog) {
	l.order.Lock()
	defer l.order.Unlock()
	for fn := range l.watchers.Range {
		(*fn.(*func(*Catalog)))(orEmpty(c))
	}
	l.current.Store(c)
}

// Watch implements [Provider]. fn must not call Replace or Watch.
func (l *Live) Watch(fn func(*Catalog)) (stop func()) {
	l.order.Lock()
	defer l.order.Unlock()
	fn(l.Catalog())
	l.watchers.Store(&fn, nil)
	return func() { l.watchers.Delete(&fn) }
}
