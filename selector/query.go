package selector

import (
	"errors"

	"github.com/toolcrib/toolcrib/catalog"
)

const (
	// DefaultLimit is the number of matches that a [Query] with no Limit gets.
	DefaultLimit = 5
	// DefaultMaxTokens is the budget of a [Query] with no MaxTokens.
	DefaultMaxTokens = 4000
	// DefaultPreloadThreshold is the confidence from which a match is preloaded, unless [Options] sets another.
	DefaultPreloadThreshold = 0.5
	// MaxQueryBytes is the most text, tags included, that a [Query] may hold.
	MaxQueryBytes = 16 << 10
	// MaxGroup is the most tools that [Result].Group lists.
	MaxGroup = 50
)

// ErrQueryTooLong is returned, wrapped, for a query of more than [MaxQueryBytes].
var ErrQueryTooLong = errors.New("selector: query is too long")

// Query is a request for tools. It is a plain value, safe for concurrent use if its filters are.
type Query struct {
	// Text is the operation in plain words. It may state several needs, and may hold tools' exact names.
	Text string
	// Tags narrows the search to tools that have any of these tags or sources. One that no visible tool has
	// is searched for as text instead.
	Tags []string
	// Limit is the most matches to return. Zero means [DefaultLimit].
	Limit int
	// MaxTokens is the budget for the definitions of [Result.Tools], at four bytes to a token. [Selector.Select] passes
	// it only for its best match and for tools that the text names. Zero means [DefaultMaxTokens].
	MaxTokens int
	// Visible reports the tools that the caller may know about. The others take no slot, set no scale and
	// make no tag known. Nil means all. It is asked only about candidates, perhaps more than once.
	Visible catalog.Filter
	// Free reports the tools that the model has anyway. They are reported and set the cut-off like any
	// other, but count towards neither Limit nor MaxTokens. Nil means none.
	Free catalog.Filter
	// Context is what the conversation has shown so far.
	Context Context
	// GroupPage says which [MaxGroup] tools of a large group to list, counting from 1. Zero means the first.
	GroupPage int
	// Explain fills in each match's Why.
	Explain bool
}

// Result is the answer to a [Query]. The caller owns it; it is safe for concurrent reading.
type Result struct {
	// Matches holds the best tools, best first, whether bound or not.
	Matches []Match
	// Companions are bound along with the matches, and count towards MaxTokens but not Limit.
	Companions []Companion
	// Outside holds up to three tools that lack the query's tags but match much better than any that has
	// them. They are never bound.
	Outside []Match
	// Group lists one page of the visible tools, in catalog order, of the groups that a query asked for
	// with known tags and no text, or with text that is just a tag or source. A group that fits within Limit
	// is also in Matches, bound.
	Group []*catalog.Entry
	// GroupSize is the number of visible tools in those groups.
	GroupSize int
	// Degraded is why the ranker answered with a fallback, or nil.
	Degraded error
}

// Tools returns all the tools to give to the model: the bound matches, best first, and then their companions.
func (r Result) Tools() (tools []*catalog.Entry) {
	for _, m := range r.Matches {
		if m.Bound {
			tools = append(tools, m.Tool)
		}
	}
	for _, c := range r.Companions {
		tools = append(tools, c.Tool)
	}
	return tools
}

// A Companion is a tool that the task is likely to take, though the text does not ask for it. It is a plain value.
type Companion struct {
	Tool *catalog.Entry
	// For is the tool that needs it. It is nil for one that comes from a source in use.
	For *catalog.Entry
	// Why is the reason, for people to read, such as "finds server_id". Its wording may change.
	Why string
}

// Match is one tool of a [Result]. It is a plain value.
type Match struct {
	Tool *catalog.Entry
	// Score orders the matches of one result. It means nothing across queries.
	Score float64
	// Bound is set if the match passed the cut-off, so that the tool should be given to the model.
	Bound bool
	// Confidence says, from 0 to 1, how safe it is to bind the match unasked when the text is a user's own
	// message, which may need no tool at all. It is 0 for a match that is not bound. It is not a probability.
	Confidence float64
	// Confident is set if Confidence reaches the selector's [Options].PreloadThreshold. These are the matches
	// that are preloaded.
	Confident bool
	// Why lists the parts of Score, largest first, if the query asked for it.
	Why []Reason
}

// Reason is one part of a score. It is a plain value.
type Reason struct {
	// Word is the part of the query that matched, and for a near miss what it was taken for: "serch→search".
	Word string
	// Field is where it matched: the name of a [Field], or of a rule such as "exact name" or "clause".
	Field string
	// Score is what it added, which is negative for a rule that took something off.
	Score float64
}
