package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/requesttools"
	"github.com/toolcrib/toolcrib/requesttools/transport"
)

// A proxyReport prints what the proxy does, and adds it up. It prints names and sizes, and nothing that a user or
// model wrote. It is safe for concurrent use.
type proxyReport struct {
	con *console

	mu sync.Mutex
	// advised has the reasons for passing through whose advice has been printed.
	advised map[transport.PassReason]bool
	// warned has the values of --pin and --hide that have been reported to match nothing.
	warned map[string]bool
	// A request that the provider refused when rewritten is counted among both the rewritten and the passed ones.
	rewritten, passed, searches int
	// received is the bytes of the clients' requests, and sent the bytes of those to the provider.
	received, sent int
	usage          binder.Usage
}

func (r *proxyReport) show(_ context.Context, event binder.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch e := event.(type) {
	case transport.RewriteEvent:
		r.rewritten, r.received, r.sent = r.rewritten+1, r.received+e.BytesBefore, r.sent+e.BytesAfter
		r.con.notef("%s on %s, %s mode: %d of %d tools, %s",
			plain.Short(e.Wire.Model, 100), e.Wire.API, e.Wire.Mode, e.ToolsAfter, e.ToolsBefore, saving(e.BytesAfter, e.BytesBefore))
		for _, key := range e.Unmatched {
			if !r.warned[key] {
				r.warned[key] = true
				r.con.notef("warning: --pin or --hide names %q, which is none of this request's tools", key)
			}
		}
		if e.Degraded != nil {
			r.con.notef("warning: searched by words alone, which may cost the cache: %v", e.Degraded)
		}
	case transport.PassEvent:
		r.passed, r.sent = r.passed+1, r.sent+e.Bytes
		if e.Reason != transport.PassRefused {
			r.received += e.Bytes
		}
		r.con.notef("passed through: %s", r.explain(e))
	case binder.UsageEvent:
		r.usage = r.usage.Plus(e.Usage)
	case requesttools.SearchEvent:
		if bound := strings.Join(e.Bound(), ", "); !e.Preload {
			r.searches++
			r.con.notef("search found: %s", cmp.Or(bound, "nothing"))
		} else if bound != "" {
			r.con.notef("preloaded: %s", bound)
		}
	}
}

// explain gives the reason for passing through. What follows a semicolon is advice, which is given once.
func (r *proxyReport) explain(e transport.PassEvent) string {
	reason := string(e.Reason)
	if r.advised[e.Reason] || e.Reason == transport.PassSigned { // That advice is for Go programs.
		reason, _, _ = strings.Cut(reason, ";")
	}
	r.advised[e.Reason] = true
	if mayQuote := e.Reason == transport.PassUnreadable || e.Reason == transport.PassUnplannable; e.Err != nil && !mayQuote {
		return fmt.Sprintf("%s (%v)", reason, e.Err)
	}
	return reason
}

func (r *proxyReport) showTotals() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.con.notef("total: requests rewritten %d, passed through %d, searches %d; %s", r.rewritten, r.passed, r.searches, saving(r.sent, r.received))
	if r.usage.Input > 0 {
		r.con.notef("total: the provider reported %d input tokens, of which %d were cached (%d%%), and %d output tokens",
			r.usage.Input, r.usage.CacheRead, 100*r.usage.CacheRead/r.usage.Input, r.usage.Output)
	}
}

func saving(after, before int) string {
	return fmt.Sprintf("%d of %d bytes, saved %d%%", after, before, int64(before-after)*100/int64(max(before, 1)))
}
