// Package selector finds the tools of a catalog that suit an operation stated in plain words.
// It never runs a tool.
//
// Start with [New] and [Selector.Select]. A [Ranker] scores the tools: [Lexical] by default, or one from the
// packages bleverank and semantic. Whichever it is, the selector applies these rules, in order:
//
//  1. Tools that the query may not see do not exist.
//  2. Known tags and sources narrow the search to the tools that have any of them. Other tags are search words.
//  3. Tags alone, or text that is only a group's name, list that group.
//  4. Tools that the text names exactly come first, and are bound.
//  5. The rest are ordered by their score for the whole text plus that for their best clause.
//     Ties keep the order of the catalog.
//  6. The best tool for each need in the text is given a slot, and is bound.
//  7. Any other match is bound if it scores at least 45% of the best, unless it is [Weak]
//     and no lesser match for the same clause is bound.
//
// The same catalog and query always give the same result. Particular scores may change between versions.
package selector
