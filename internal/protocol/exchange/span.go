package exchange

import "context"

type spanKey struct{}

// WithSpan returns a context which says that its request to a model has a span already.
func WithSpan(ctx context.Context) context.Context { return context.WithValue(ctx, spanKey{}, true) }

// HasSpan reports whether ctx comes from [WithSpan]. A wire then turns off its
// SDK's own span, in which the request and its tokens would count again.
func HasSpan(ctx context.Context) bool { return ctx.Value(spanKey{}) != nil }
