// Package lexical scores tools by the words that they share with a request. It is BM25F over an inverted index,
// with a few guesses at what a word may have meant. Package selector offers it as its default ranker.
//
// An [Index] is built from documents (build.go). A [Search] turns a request into terms (query.go), each word
// with its other readings (lexicon.go, reading.go, vocabulary.go), adds up their postings (score.go), and then says of
// the best few documents how strong the match is (judge.go) and what it is made of (explain.go).
package lexical

import (
	"context"
	"slices"
	"sync"

	"github.com/toolcrib/toolcrib/internal/parallel"
	"github.com/toolcrib/toolcrib/selector/internal/scoring"
)

// An Index has one segment for each layer of the catalog. A word's rarity is worked out across all of them at
// query time, so a tenant's tools and the shared ones compete on equal terms.
// The zero value is ready to be extended. An Index never changes, and is safe for concurrent use.
type Index struct {
	segments []*segment
	size     int // the number of documents
	lengths  [NumFields]scoring.Lengths
	// rarities[n] is the rarity of a term that n documents have. It saves a logarithm for most terms.
	// A term that no document has counts as if one did.
	rarities [32]float32
	// ahead holds the readings of every word in the index. A second segment would change them, so with more than one
	// it is empty, and words are interpreted as they come.
	ahead lexicon
}

// Extend returns an index of the receiver's documents followed by docs. It leaves the receiver as it is.
func (x *Index) Extend(ctx context.Context, docs []*Document) (*Index, error) {
	grown := &Index{size: x.size + len(docs), lengths: x.lengths}
	if x.size == 0 {
		x = new(Index) // We drop an empty segment, so that the next one can be alone and have its readings.
	}
	seg, err := buildSegment(ctx, x.size, docs, &grown.lengths)
	if err != nil {
		return nil, err
	}
	grown.segments = append(slices.Clip(x.segments), seg)
	for docs := range grown.rarities {
		grown.rarities[docs] = scoring.Rarity(max(docs, 1), max(grown.size, docs, 1))
	}
	if len(grown.segments) == 1 {
		grown.interpretAhead()
	}
	return grown, nil
}

// interpretAhead works out the readings of each word in the only segment, on every processor.
func (x *Index) interpretAhead() {
	seg := x.segments[0]
	x.ahead = lexicon{literals: seg.literals, readings: make([][]reading, len(seg.forms))}
	interpreters := sync.Pool{New: func() any { return &interpreter{index: x} }}
	parallel.Each(len(seg.forms), func(i int) {
		in := interpreters.Get().(*interpreter)
		x.ahead.readings[i] = slices.Clone(in.interpret([]byte(seg.forms[i].text)))
		interpreters.Put(in)
	})
}

// lookUp returns a term's list in the first segment, and how many documents of any segment have it.
func (x *Index) lookUp(t term) (first *list, docs int) {
	first = x.segments[0].listOf(t)
	docs = int(first.end - first.start)
	for _, seg := range x.segments[1:] {
		l := seg.listOf(t)
		docs += int(l.end - l.start)
	}
	return first, docs
}

// read fills in the reading of a term, whose weight it multiplies by the term's rarity, and reports whether any tool
// has the term. Returning a reading would be slower, since it does not fit in registers.
func (x *Index) read(into *reading, t term, r role, weight float32) (known bool) {
	first, docs := x.lookUp(t)
	into.term, into.list, into.weight, into.role, into.known = t, *first, weight*x.rarity(docs), r, docs > 0
	return into.known
}

// rarity returns the weight of a term that so many documents have.
func (x *Index) rarity(docs int) float32 {
	if docs < len(x.rarities) {
		return x.rarities[docs]
	}
	return scoring.Rarity(docs, x.size)
}

// segmentOf returns the segment that has a document.
func (x *Index) segmentOf(doc int) *segment {
	i := len(x.segments) - 1
	for x.segments[i].first > doc {
		i--
	}
	return x.segments[i]
}

// A segment is an inverted index of consecutive documents.
type segment struct {
	first int // the number of its first document
	vocabulary
	terms    termSet
	lists    []list     // one for each term
	postings []posting  // what a term is worth in each document that has it
	fields   []fieldSet // for each posting, the fields that have the term
	shares   []posting  // how much of each document's name a term makes up
}

// noList is that of a term which a segment lacks.
var noList list

func (seg *segment) listOf(t term) *list {
	if i := seg.terms.number(t); i >= 0 {
		return &seg.lists[i]
	}
	return &noList
}

// listFor returns the list of a reading's term. The reading remembers it for the first segment.
func (seg *segment) listFor(r *reading) *list {
	if seg.first == 0 {
		return &r.list
	}
	return seg.listOf(r.term)
}

// shareOf returns how much of a document's name a term makes up.
func (seg *segment) shareOf(l *list, doc int) float32 {
	shares := seg.shares[l.shareStart:l.shareEnd]
	if i, ok := indexOf(shares, doc); ok {
		return shares[i].weight
	}
	return 0
}

// A list is where a term's postings and shares are in their segment. Both are in document order.
type list struct{ start, end, shareStart, shareEnd int32 }

// A posting is the weight of a term in one document.
type posting struct {
	doc    int32
	weight float32
}

// indexOf returns the index of doc in postings, which are in document order. It is a binary search that
// picks a half by arithmetic, because a branch that goes either way at random costs more than the rest of the loop.
func indexOf(postings []posting, doc int) (int, bool) {
	if len(postings) == 0 {
		return 0, false
	}
	low := 0
	for n := len(postings); n > 1; {
		half := n / 2
		before := (doc - int(postings[low+half].doc)) >> 31 // All bits are set if doc is in the lower half.
		low += half &^ before
		n -= half
	}
	return low, int(postings[low].doc) == doc
}
