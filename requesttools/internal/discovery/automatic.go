package discovery

import (
	"math"
	"slices"
)

const (
	// crossoverBytes is the size of definitions, beyond those that a search
	// would bind anyway, from which discovery costs fewer tokens than sending
	// everything. A search repeats the whole prompt, so the crossover rises with
	// it. With a system prompt of 1,000 tokens, bench measures about 3,000 bytes;
	// the rest is a margin for providers' framing and for second searches.
	crossoverBytes = 4000
	// promptBytes is that system prompt's size. A longer prompt raises the crossover further.
	promptBytes = 4000
	// framingBytes is what a provider's format adds to each definition.
	framingBytes = 70
	// maxDirect is where a catalog that began small has outgrown being sent whole.
	maxDirect = 100
)

// Direct returns the IDs of the visible tools that are not pinned, if they are too few for discovery to pay.
// Only the first step weighs their size. After it, they are sent directly until they are too many for any wire.
func (s *Search) Direct() (ids []string, ok bool) {
	offer, step := s.offer, s.step
	var sizes []int
	for e := range offer.Catalog.All() {
		if !offer.Visible.Allows(e) || slices.Contains(offer.Pinned, e.ID()) {
			continue
		}
		if len(ids) == maxDirect {
			return nil, false
		}
		d := e.Definition()
		ids, sizes = append(ids, e.ID()), append(sizes, framingBytes+len(d.Name)+len(d.Description)+len(d.Schema))
	}
	if !step.First {
		return ids, true
	}
	if len(offer.Catalog.Unavailable(offer.Visible)) > 0 {
		return nil, false // its size is not known yet
	}
	slices.Sort(sizes)
	saved := 0
	for _, size := range sizes[:max(len(sizes)-s.opts.MaxPerRequest, 0)] {
		saved += size
	}
	// Discovery sends the prompt once more, and saves the definitions twice.
	return ids, saved <= crossoverBytes+max(promptSize(step, math.Inf(1))-promptBytes, 0)/2
}
