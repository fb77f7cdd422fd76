package discovery

import (
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
)

// instructionsOf returns the instructions of the sources that have any, by name.
func instructionsOf(cat *catalog.Catalog) map[string]string {
	instructions := map[string]string{}
	for _, source := range cat.Sources(nil) {
		if source.Instructions != "" {
			instructions[source.Name] = source.Instructions
		}
	}
	return instructions
}

// instructionsFor quotes the instructions of the sources of some tools, as far as the caller may see those.
func (s *Search) instructionsFor(tools []*catalog.Entry) string {
	var sources []string
	for _, tool := range tools {
		if tool != nil && s.index.instructions[tool.Source()] != "" && s.offer.Visible.Allows(tool) {
			sources = append(sources, tool.Source())
		}
	}
	slices.Sort(sources)
	return textInstructions(slices.Compact(sources), s.index.instructions)
}

// withInstructions adds to an offer's notice the instructions of each source that the model has had a tool of, or is
// about to get one of. The model reads a notice when it changes, so they arrive with a source's first tool. A search's
// result could not carry them, since a wire may leave that out of later requests.
func (s *Search) withInstructions(offer binder.Offer) binder.Offer {
	if len(s.index.instructions) == 0 || !s.step.Preparing {
		return offer
	}
	var tools []*catalog.Entry
	for _, id := range slices.Concat(offer.Pinned, offer.Bind) {
		tools = append(tools, offer.Catalog.Lookup(id))
	}
	for _, m := range s.step.History {
		for _, change := range m.Changes {
			tools = append(tools, offer.Catalog.Lookup(change.ToolID))
		}
	}
	// What the latest searches have bound is not in the history yet.
	latest := turn{matches: map[string][]string{}}
	for _, m := range s.step.History[max(len(s.step.History)-useWindow, 0):] {
		latest.read(m)
	}
	for _, names := range latest.matches {
		for _, name := range names {
			tools = append(tools, offer.Catalog.Named(name))
		}
	}
	if text := s.instructionsFor(tools); text != "" {
		offer.Notice = strings.TrimSpace(offer.Notice + " " + text)
	}
	return offer
}
