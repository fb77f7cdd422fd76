package catalog

// Guard returns c without the tools that rule excludes, and with approval required for
// those that it says. It lifts no guard. A source that loses all its tools goes with them.
func (c *Catalog) Guard(rule func(*Entry) (exclude, requireApproval bool)) *Catalog {
	b := NewBuilder().Include(c)
	kept, hasTools := b.included[:0], map[string]bool{}
	for _, e := range b.included {
		exclude, requireApproval := rule(e)
		if hasTools[e.source] = hasTools[e.source] || !exclude; exclude {
			continue
		}
		if requireApproval && !e.tool.NeedsApproval {
			e = new(*e)
			e.tool.NeedsApproval = true
		}
		kept = append(kept, e)
	}
	b.included = kept
	for source, has := range hasTools {
		if !has {
			delete(b.sources, source)
		}
	}
	guarded, _ := b.Build() // the tools were in one catalog, so they fit and do not clash
	return guarded
}
