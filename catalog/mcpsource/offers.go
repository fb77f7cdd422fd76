package mcpsource

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource/internal/guard"
	"github.com/toolcrib/toolcrib/catalog/mcpsource/internal/rawclient"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// Limits on one server's list of prompts, resources or templates.
const (
	maxOffers     = 50_000
	maxOfferBytes = 32 << 20
	// offerWait is how long a list waits for a server, so that a slow one does not hide the others' offers.
	offerWait = 5 * time.Second
)

var errSlowList = errors.New("the server is slow to list what it offers")

// A kind is one of the things that a server offers besides tools.
type kind struct {
	method string // lists them
	member string // of its result, which holds the list
	key    string // of an item, by which it is fetched
}

var (
	prompts   = kind{rawclient.ListPrompts, "prompts", "name"}
	resources = kind{rawclient.ListResources, "resources", "uri"}
	templates = kind{rawclient.ListTemplates, "resourceTemplates", "uriTemplate"}
)

// An offer is one prompt, resource or template.
type offer struct {
	source    *source
	key, name string
	normal    string // the key, as a server may read it if it is a URI
	raw       string
}

// offers keeps a server's lists, which are read only when someone wants them.
type offers struct {
	version atomic.Int64
	lists   sync.Map // of kind to offerList
}

type offerList struct {
	items   []offer
	version int64
	// offered says that the server has this capability, and whole that items is all of its list.
	offered, whole bool
}

// forget makes the next use of each list read it again.
func (o *offers) forget() { o.version.Add(1) }

func (o *offers) last(k kind) offerList {
	value, _ := o.lists.Load(k)
	list, _ := value.(offerList)
	return list
}

// offersOf returns a current list, or the last one while the server is down.
func (s *source) offersOf(ctx context.Context, k kind) offerList {
	if s.entryFlaw() != nil {
		return offerList{}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, offerWait, errSlowList)
	defer cancel()
	select {
	case <-s.first.done:
	case <-ctx.Done():
	}
	if list := s.offers.last(k); list.version == s.offers.version.Load() {
		return list
	}
	read := func() (_ offerList, expired bool) {
		l := s.acquire()
		if l == nil {
			return s.offers.last(k), false
		}
		defer s.release(l)
		list := s.readOffers(ctx, l, k)
		return list, !list.whole && l.Expired()
	}
	list, expired := read()
	if expired && s.renew(ctx) {
		list, _ = read()
	}
	return list
}

// readOffers reads a list, and keeps it. All callers share it, so ctx only limits the time.
func (s *source) readOffers(ctx context.Context, l *rawclient.Link, k kind) offerList {
	shared, cancel := context.WithCancel(l.Context())
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	list := offerList{version: s.offers.version.Load(), offered: l.Offers(k.method), whole: true}
	if list.offered {
		list.items, list.whole = s.readOfferPages(shared, l, k)
	}
	if old := s.offers.last(k); !list.whole && len(old.items) > len(list.items) {
		list.items = old.items
	}
	if l.Expired() {
		s.request()
	}
	if ctx.Err() == nil || errors.Is(context.Cause(ctx), errSlowList) { // one caller's hurry must not cost the others their list
		s.offers.lists.Store(k, list)
	}
	return list
}

func (s *source) readOfferPages(ctx context.Context, l *rawclient.Link, k kind) (items []offer, whole bool) {
	cursor, size, seen := "", 0, map[string]bool{}
	credentials := credentialsOf(&s.server, l.Headers())
	for !seen[cursor] {
		seen[cursor] = true
		reply, err := l.Send(ctx, k.method, rawclient.Params{Cursor: cursor})
		if err != nil {
			// Many servers have resources and no method for templates.
			answer, answered := errors.AsType[*rawclient.AnswerError](err)
			return items, answered && answer.Code == jsonrpc.CodeMethodNotFound
		}
		if size += len(reply.JSON); size > maxOfferBytes {
			return items, false
		}
		for _, item := range gjson.Get(reply.JSON, k.member).ForEach {
			if len(items) == maxOffers {
				return items, false
			}
			if key := item.Get(k.key).Str; key != "" {
				address, query := guard.NormalURI(key)
				items = append(items, offer{s, key, item.Get("name").Str, address + query, hideInJSON(item.Raw, credentials)})
			}
		}
		cursor = gjson.Get(reply.JSON, "nextCursor").String()
	}
	return items, cursor == ""
}

// addOfferNames adds the names of the server's prompts and resources to those of its tools.
func (s *source) addOfferNames(l *rawclient.Link, names guard.Names) {
	ctx, cancel := context.WithTimeoutCause(l.Context(), offerWait, errSlowList)
	defer cancel()
	for _, k := range []kind{prompts, resources, templates} {
		for _, o := range s.readOffers(ctx, l, k).items {
			names.Add(o.key)
			names.Add(o.name)
		}
	}
}

// offersOfAll asks all servers at once. It returns a list for each of sources.
func offersOfAll(ctx context.Context, sources []*source, k kind) []offerList {
	lists := make([]offerList, len(sources))
	var asking sync.WaitGroup
	for i, src := range sources {
		asking.Go(func() { lists[i] = src.offersOf(ctx, k) })
	}
	asking.Wait()
	return lists
}

// visibleOffers returns those of all servers that no guard leaves out.
func (s *Set) visibleOffers(ctx context.Context, k kind) (all []offer) {
	for _, list := range offersOfAll(ctx, s.current(), k) {
		for _, o := range list.items {
			if o.source.includes(o.key, o.name) && !o.source.excludes(o.key, o.name, o.normal) {
				all = append(all, o)
			}
		}
	}
	return all
}

// decodeOffers decodes each offer that is well formed, and lets finish edit it.
func decodeOffers[T any](offers []offer, finish func(*T, offer)) []*T {
	all := make([]*T, 0, len(offers))
	for _, o := range offers {
		if item := new(T); json.Unmarshal([]byte(o.raw), item) == nil {
			finish(item, o)
			all = append(all, item)
		}
	}
	return all
}

// includes reports whether the include list, if there is one, has any of an offer's names.
func (s *source) includes(names ...string) bool {
	return s.rules.all || s.rules.include.Match(names...)
}

// excludes reports whether a guard leaves out an offer by any of its names.
func (s *source) excludes(names ...string) bool {
	return s.rules.exclude.Guards(names...) || s.set.verdicts.Load().Of(s.name).Exclude.Guards(names...)
}

// guardsAny reports whether any guard may hold back an offer of this server's.
func (s *source) guardsAny() bool {
	v := s.set.verdicts.Load().Of(s.name)
	return !s.rules.exclude.Empty() || !s.rules.requireApproval.Empty() || !v.Exclude.Empty() || !v.RequireApproval.Empty()
}

// fetch gets approval for an offer if it needs that, asks the server for it, and decodes
// the result. The first of names is the one that the user is shown.
func (s *source) fetch(ctx context.Context, method string, params rawclient.Params, names []string, result any) error {
	if s.state.Load().guardAll || s.rules.requireApproval.Guards(names...) || s.set.verdicts.Load().Of(s.name).RequireApproval.Guards(names...) {
		unapproved := catalog.Errorf(textUnapproved, plain.JSON(plain.Cut(names[0], 200)))
		approve := rawclient.CallerOf(ctx).Approve
		if approve == nil {
			return unapproved
		}
		if err := approve(ctx, s.name, names[0]); err != nil {
			return err
		}
		if s.excludes(names...) || !slices.Contains(s.set.current(), s) { // the file was edited meanwhile
			return catalog.Errorf(textUnavailable, s.name)
		}
	}
	reply, err := s.send(ctx, method, params, func() bool { return true })
	if answer, ok := errors.AsType[*rawclient.AnswerError](err); ok {
		return &jsonrpc.Error{Code: answer.Code, Message: err.Error()}
	} else if err != nil {
		return err
	}
	s.noteLinks(ctx, reply.JSON, "messages.#.content")
	if err := json.Unmarshal([]byte(reply.JSON), result); err != nil {
		return fmt.Errorf("mcpsource: server %q sent a malformed result: %w", s.name, rawclient.Printable(err, reply.Secrets))
	}
	return nil
}

// announceOffers calls [Options.OffersChanged] until the set is closed.
func (s *Set) announceOffers() {
	for {
		select {
		case <-s.offersChanged:
			s.opts.OffersChanged()
		case <-s.life.Done():
			return
		}
	}
}
