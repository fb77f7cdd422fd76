// Package selector finds the tools of a catalog that suit an operation stated in plain words.
// It never runs a tool.
//
// Start with [New] and [Selector.Select]. A [Ranker] scores the tools: [Lexical] by default, or one from the
// packages localrank, semantic and bleverank.
// Whichever it is, the selector applies these rules, in order:
//
//  1. Tools that the query may not see take no slot and are never named. They still count in the catalog's statistics,
//     such as how rare a word is.
//  2. Known tags and sources narrow the search to the tools that have any of them. Much better tools outside them are
//     named, but not bound. Other tags are search words.
//  3. Tags alone, or text that is only a group's name, list that group.
//  4. Tools that the text names exactly come first, and are bound. Inside a sentence a name must look like an
//     identifier or stand in backquotes, so that a tool called "search" does not win every request to search.
//  5. The ranker scores the whole text, and each of its clauses. Tools of the sources that the query's [Context] shows
//     to be in use gain, and deprecated ones lose.
//  6. A tool that does more than the text asks for loses part of its score. One that deletes is not bound when the
//     text asks to read or write.
//  7. Tools are ordered by their score for the whole text plus that for their best clause. With several clauses,
//     a tool gains if its source serves the others, and loses for each better tool that serves its own.
//     Ties keep the order of the catalog.
//  8. The best tool for each need in the text moves up, and is bound.
//  9. Any other match is bound if it scores at least 45% of the best,
//     unless it is [Weak] and no lesser match for the same clause is bound.
//  10. If the text seems to call for a tool at all, the bound matches near the best are confident.
//  11. Within the budget, bound matches bring the tools that they need, and what is left goes to the sources in use.
//
// [Selector.Preload] applies the same rules to the user's own words in a message, and binds only confident matches.
//
// The same catalog and query always give the same result. Particular scores may change between versions.
package selector
