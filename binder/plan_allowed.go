package binder

import (
	"fmt"
	"slices"
)

// wholeCatalog returns what a request in [ModeAllowed] declares: the fixed
// tools, and then every tool that the caller has or may come to have. The order
// does not depend on which of them are allowed, so a change keeps the cache.
func wholeCatalog(allowed *declarations, offer Offer) *declarations {
	all := new(declarations)
	for c := range allowed.all() {
		if c.Fixed {
			all.apply(c)
		}
	}
	for e := range offer.Catalog.All() {
		if _, waiting := slices.BinarySearch(offer.waiting, e.ID()); waiting || offer.Visible.Allows(e) {
			all.apply(addition(e, ""))
		}
	}
	// This adds only the tools of a source that is down, which the catalog may lack.
	for c := range allowed.all() {
		all.apply(c)
	}
	return all
}

// restrict makes req declare all, and lets the model call only those that are allowed.
func restrict(req *Request, all, allowed *declarations, wire Wire) error {
	if all.count() > toolRoom(wire) {
		return fmt.Errorf("binder: the mode %q declares all %d tools, but this wire takes only %d; use another mode", ModeAllowed, all.count(), toolRoom(wire))
	}
	req.Tools = all.definitions()
	if allowed.count() == all.count() {
		return nil
	}
	req.Allowed = make([]string, 0, allowed.count())
	for c := range allowed.all() {
		req.Allowed = append(req.Allowed, c.Definition.Name)
	}
	return nil
}
