package binder

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/match"

	"github.com/toolcrib/toolcrib/catalog"
)

const hintKeyForm = `an ID is "source/name", and the only wildcards are * and ?`

func isPattern(key string) bool { return strings.ContainsAny(key, "*?") }

// idsOf returns the IDs that a key of a [Policy] stands for. A key that is not a
// pattern stands for itself, whether or not the catalog has that tool.
func idsOf(c *catalog.Catalog, key string) []string {
	if !isPattern(key) {
		return []string{key}
	}
	var ids []string
	for e := range c.All() {
		if e.ID() == key || match.Match(e.ID(), key) {
			ids = append(ids, e.ID())
		}
	}
	return ids
}

// checkKeys reports the keys that match no tool by mistake. A missing pin is
// harmless, and so pins are checked only for a conversation's first request. A
// condition is checked at every step, because a tool that a live source renames
// would otherwise lose its guard.
func (t Tools) checkKeys(c *catalog.Catalog, conditional []string, first bool) error {
	var errs []error
	for _, key := range conditional {
		if why := t.keyMistake(c, key, true); why != "" {
			errs = append(errs, fmt.Errorf("binder: no tool %q to make conditional; %s", key, why))
		}
	}
	if first {
		for _, key := range t.Pinned {
			if why := t.keyMistake(c, key, false); why != "" {
				errs = append(errs, fmt.Errorf("binder: no tool %q to pin; %s", key, why))
			}
		}
	}
	return errors.Join(errs...)
}

// keyMistake says what to do about a key that matches no tool, or returns "" if
// it matches one or may wait for one. isGuard says that the key is one of When.
func (t Tools) keyMistake(c *catalog.Catalog, key string, isGuard bool) string {
	matches := slices.ContainsFunc(idsOf(c, key), func(id string) bool { return c.Lookup(id) != nil })
	if matches || slices.Contains(t.Optional, key) {
		return ""
	}
	if strings.ContainsAny(key, `[]{}()|^$\`) && isGuard {
		return hintKeyForm
	}
	source, name, hasSource := strings.Cut(key, "/")
	if !hasSource {
		source, name = "", key
	}
	mayComeFrom := func(other string) bool {
		return strings.HasPrefix(key, other+"/") || isPattern(source) && match.Match(other, source)
	}
	if slices.ContainsFunc(c.Unavailable(nil), mayComeFrom) {
		return ""
	}

	// A tool that has a key of its own is not the one that this key was meant for.
	unclaimed := func(e *catalog.Entry) bool {
		_, conditional := t.When[e.ID()]
		return !conditional && (isGuard || !slices.Contains(t.Pinned, e.ID()))
	}
	if near := c.Nearest(key, unclaimed); near != nil {
		return fmt.Sprintf("did you mean %q? If not, list the key in Policy.Optional", near.ID())
	}
	if _, static := t.Catalog.(*catalog.Catalog); static {
		return hintKeyForm
	}
	if !isGuard {
		return ""
	}

	// The catalog is live. The key may wait for its source only if no tool that is here now could be meant.
	for e := range c.All() {
		inSource := strings.EqualFold(e.Source(), strings.TrimSpace(source)) || mayComeFrom(e.Source())
		if !hasSource || inSource || unclaimed(e) && match.MatchNoCase(e.Name(), name) {
			return hintKeyForm + "; if the tool may come later, list the key in Policy.Optional"
		}
	}
	return ""
}
