// Package progress carries, in a call's context, whoever listens to its progress.
package progress

import "context"

// A Listener is told how far a call has come.
type Listener func(done, total float64, message string)

type key struct{}

// With returns a context whose calls report to listen.
func With(ctx context.Context, listen Listener) context.Context {
	return context.WithValue(ctx, key{}, listen)
}

// From returns the listener of ctx, or nil if nobody listens.
func From(ctx context.Context) Listener {
	listen, _ := ctx.Value(key{}).(Listener)
	return listen
}
