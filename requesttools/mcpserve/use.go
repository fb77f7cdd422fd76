package mcpserve

import (
	"context"

	"github.com/toolcrib/toolcrib/binder"
)

// onEvent passes an event on, and follows it with a requesttools.UseEvent if it puts a search to use.
func (r *request) onEvent(ctx context.Context, event binder.Event) {
	opts, recent := &r.server.opts, r.server.recent
	if ended, ok := event.(binder.CallEvent); ok {
		r.fitted.Store(&ended.Result)
	}
	opts.OnEvent(ctx, event)
	if recent == nil {
		return
	}
	use, ok := recent.Observe(event, func() string { return r.searcher(ctx) })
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

// searcher tells callers apart as finely as the request allows. Clients of the older revisions have sessions.
func (r *request) searcher(ctx context.Context) string {
	name := r.caller(ctx)
	if r.Extra != nil {
		name += "\n" + r.Extra.Header.Get("Mcp-Session-Id")
	}
	return name
}
