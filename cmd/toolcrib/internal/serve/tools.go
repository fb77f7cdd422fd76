// Package serve is the machinery of "toolcrib serve". [Files] follows the files that list the tools, and
// [Tools] is the toolset that is made of them.
//
// The first list of tools waits up to two seconds for the servers, or five for those of pinned tools. Searches and calls
// wait until five seconds after a start or an edit. A tuning or OpenAPI file that cannot be read leaves its last good
// version in place. A file that lists the command for that same file, or the command's own URL, is an error.
package serve

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/portable"
	"github.com/toolcrib/toolcrib/requesttools"
	"github.com/toolcrib/toolcrib/requesttools/mcpserve"
	"github.com/toolcrib/toolcrib/selector"
)

// startWait is for how long after a start or an edit a request may wait for servers and the ranker.
// After that it is answered from what there is.
const startWait = 5 * time.Second

// listWait is for how long the first list of tools waits for the servers to say what they are for. A client can do
// nothing until it has that list.
const listWait = 2 * time.Second

// Tools is the toolset of "toolcrib serve". Each new catalog is served at once with the lexical
// ranker, and with a slower ranker when that has indexed it. So no model holds up a change to a guard.
type Tools struct {
	notef  func(format string, args ...any)
	policy binder.Policy
	server atomic.Pointer[mcpserve.Server]

	current atomic.Pointer[edition]
	start   atomic.Pointer[start]
	// slowRanker says that editions are indexed a second time.
	slowRanker atomic.Bool
	// shown is request_tools as clients have been given it.
	shown atomic.Pointer[listing]
}

// An edition is one catalog, and the best toolset of it so far.
type edition struct {
	catalog *catalog.Catalog
	toolset atomic.Pointer[requesttools.Toolset]
	// ranked is closed once the slower ranker has indexed the catalog or failed, and replaced once there is a newer edition.
	ranked, replaced chan struct{}
}

// A start is the time after the files have been read.
type start struct {
	began time.Time
	// listed is closed once each server has listed its tools or failed.
	listed chan struct{}
}

// NewTools returns a toolset that lists the pinned tools beside request_tools, and prints its warnings with notef.
func NewTools(pins []string, notef func(format string, args ...any)) *Tools {
	// A pinned tool may come and go with its server.
	return &Tools{notef: notef, policy: binder.Policy{Pinned: pins, Optional: pins}}
}

// Attach has server tell its clients of each change, and hold requests back while servers start.
func (t *Tools) Attach(server *mcpserve.Server) {
	t.server.Store(server)
	server.SDK().AddReceivingMiddleware(t.awaitStart)
}

// OffersChanged tells the clients that the prompts or resources may have changed.
func (t *Tools) OffersChanged() {
	if server := t.server.Load(); server != nil {
		server.OffersChanged()
	}
}

// Offer implements [binder.Toolset].
func (t *Tools) Offer(ctx context.Context, step binder.Step) (binder.Offer, error) {
	offer, err := t.current.Load().toolset.Load().Offer(ctx, step)
	if err == nil && step.First && step.Preparing {
		var search *catalog.Entry
		search, err = t.asListed(offer)
		offer.Fixed = []*catalog.Entry{search}
	}
	return offer, err
}

// publish makes cat the catalog that is served.
func (t *Tools) publish(cat *catalog.Catalog) {
	next := &edition{catalog: cat, ranked: make(chan struct{}), replaced: make(chan struct{})}
	next.toolset.Store(requesttools.New(cat, &requesttools.Options{Policy: t.policy}))
	if old := t.current.Swap(next); old != nil {
		close(old.replaced)
	}
	// Without pins, the list can change only after an edit.
	if shown := t.shown.Load(); len(t.policy.Pinned) > 0 || shown != nil && shown.start != t.start.Load() {
		if server := t.server.Load(); server != nil {
			server.ToolsChanged()
		}
	}
}

// RankWith has ranker index each latest edition in the background, until ctx ends. It calls indexed after the first.
func (t *Tools) RankWith(ctx context.Context, ranker selector.Ranker, indexed func()) {
	t.slowRanker.Store(true)
	indexed = sync.OnceFunc(indexed)
	go func() {
		for ctx.Err() == nil {
			e := t.current.Load()
			toolset := requesttools.New(e.catalog, &requesttools.Options{Policy: t.policy, Ranker: ranker})
			indexed()
			// An offer fails only if there is no index at all. An endpoint that is down is tried again by the toolset.
			if _, err := toolset.Offer(ctx, binder.Step{Mode: binder.ModeDispatch}); err == nil {
				e.toolset.Store(toolset)
			} else if ctx.Err() == nil {
				t.notef("warning: searching by words alone: %v", err)
			}
			close(e.ranked)
			select {
			case <-e.replaced:
			case <-ctx.Done():
			}
		}
	}()
}

// starting says that servers are being started, and returns what to call when they all have.
func (t *Tools) starting() (listed func()) {
	s := &start{began: time.Now(), listed: make(chan struct{})}
	t.start.Store(s)
	return func() { close(s.listed) }
}

// awaitStart holds a request back for a moment if it needs something that is still starting.
func (t *Tools) awaitStart(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if s := t.start.Load(); time.Since(s.began) < startWait {
			switch req := req.(type) {
			case *mcp.ListToolsRequest:
				// Some clients list the tools only once, and would never see a pinned tool that came later.
				t.await(ctx, s, startWait, t.hasPins)
				t.await(ctx, s, listWait, func(*catalog.Catalog) bool { return t.shown.Load() != nil })
			case *mcp.CallToolRequest:
				t.awaitTool(ctx, s, req.Params)
			}
		}
		return next(ctx, method, req)
	}
}

func (t *Tools) awaitTool(ctx context.Context, s *start, call *mcp.CallToolParamsRaw) {
	name := call.Name
	if name == portable.CallTool || name == portable.CallReadTool {
		name = gjson.GetBytes(call.Arguments, "name").Str
	}
	// A search needs every server, and no catalog has a tool of its name.
	t.await(ctx, s, startWait, func(cat *catalog.Catalog) bool {
		// A tool may need approval only until another server has listed the tool that a guard names.
		tool := cat.Named(name)
		return tool != nil && !tool.NeedsApproval()
	})
	if name == portable.RequestTools && t.slowRanker.Load() {
		e := t.current.Load()
		select {
		case <-e.ranked:
		case <-e.replaced:
		case <-time.After(startWait - time.Since(s.began)):
		case <-ctx.Done():
		}
	}
}

// await returns once the catalog is enough, or no more is to be expected in time.
func (t *Tools) await(ctx context.Context, s *start, limit time.Duration, enough func(*catalog.Catalog) bool) {
	for e := t.current.Load(); !enough(e.catalog); e = t.current.Load() {
		select {
		case <-e.replaced:
			continue
		case <-s.listed:
		case <-time.After(limit - time.Since(s.began)):
		case <-ctx.Done():
		}
		return
	}
}

// hasPins reports whether no pinned tool can come from a server that is not there yet.
func (t *Tools) hasPins(cat *catalog.Catalog) bool {
	for _, pin := range t.policy.Pinned {
		source, _, _ := strings.Cut(pin, "/")
		if strings.ContainsAny(source, "*?") || slices.Contains(cat.Unavailable(nil), source) {
			return false
		}
	}
	return true
}

// UnmatchedPins returns the pins that match no tool of cat.
func (t *Tools) UnmatchedPins(ctx context.Context, cat *catalog.Catalog) []string {
	return slices.DeleteFunc(slices.Clone(t.policy.Pinned), func(pin string) bool {
		alone := binder.Tools{Catalog: cat, Policy: binder.Policy{Pinned: []string{pin}}}
		_, err := alone.Offer(ctx, binder.Step{First: true})
		return err == nil
	})
}
