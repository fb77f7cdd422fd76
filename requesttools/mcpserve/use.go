package mcpserve

import (
	"context"

	"github.com/toolcrib/toolcrib/binder"
)

// onEvent passes an event on, and follows it with a requesttools.UseEvent if it puts a search to use.
func (r *toolCall) onEvent(ctx context.Context, event binder.Event) {
	opts, recent := &r.server.opts, r.server.recent
	opts.OnEvent(ctx, event)
	if recent == nil {
		return
	}
	use, ok := recent.Observe(event, func() string { return r.client(ctx) })
	if !ok {
		return
	}
	if opts.Trace != nil {
		if _, end := opts.Trace(ctx, use); end != nil {
			end(use)
		}
	}
	opts.OnEvent(ctx, use)
}
