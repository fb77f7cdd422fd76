package plan

import (
	"fmt"
	"slices"

	"github.com/toolcrib/toolcrib/binder/wire"
)

// WholeCatalog returns what a request in [wire.ModeAllowed] declares: the fixed
// tools, and then every tool that the caller has or may come to have. The order
// does not depend on which of them are allowed, so a change keeps the cache.
func WholeCatalog(allowed *Declarations, offer Offer) *Declarations {
	all := new(Declarations)
	for c := range allowed.All() {
		if c.Fixed {
			all.Apply(c)
		}
	}
	for e := range offer.Catalog.All() {
		if _, waiting := slices.BinarySearch(offer.Waiting, e.ID()); waiting || offer.Visible.Allows(e) {
			all.Apply(Addition(e, ""))
		}
	}
	// This adds only the tools of a source that is down, which the catalog may lack.
	for c := range allowed.All() {
		all.Apply(c)
	}
	return all
}

// restrict makes req declare all, and lets the model call only those that are allowed.
func restrict(req *wire.Request, all, allowed *Declarations, w wire.Wire) error {
	if all.Count() > toolRoom(w) {
		return fmt.Errorf("binder: the mode %q declares all %d tools, but this wire takes only %d; use another mode", wire.ModeAllowed, all.Count(), toolRoom(w))
	}
	req.Tools = all.Definitions()
	if allowed.Count() == all.Count() {
		return nil
	}
	req.Allowed = make([]string, 0, allowed.Count())
	for c := range allowed.All() {
		req.Allowed = append(req.Allowed, c.Definition.Name)
	}
	return nil
}
