package selector

import (
	"context"
	"slices"

	"github.com/toolcrib/toolcrib/selector/internal/bm25"
)

// What the lexical ranker adds to BM25F.
const (
	// pairWeight is what two words add for standing side by side in both the query and the tool.
	pairWeight = 0.25
	// nameBoost is the most that a tool gains for having its whole name in the query.
	nameBoost = 0.3
	// nearWeight is what a word counts for when it is only a guess at what was meant.
	nearWeight = 0.6
	// extraWeight is what a second reading of the same text counts for.
	extraWeight = 0.5
	// fillerWeight replaces the rarity of a filler word. Such words count only in names, as in get_me.
	fillerWeight = 0.3
)

// Lexical returns the default ranker, which compares words. It splits identifiers, ignores case and accents,
// stems English and Russian, forgives a typo, and reads scripts that have no spaces. It needs no model.
func Lexical() Ranker { return lexicalRanker{} }

type lexicalRanker struct{}

func (lexicalRanker) Index(ctx context.Context, docs []Document) (Index, error) {
	return new(lexicalIndex).Extend(ctx, docs)
}

// lexicalIndex is one segment for each layer of the catalog. A word's rarity is worked out across them at
// query time, so a tenant's tools and the shared ones compete on equal terms.
type lexicalIndex struct {
	segments []*segment
	size     int
	lengths  [numFields]bm25.Lengths
}

func (x *lexicalIndex) Extend(ctx context.Context, docs []Document) (Index, error) {
	grown := &lexicalIndex{size: x.size + len(docs), lengths: x.lengths}
	seg, err := buildSegment(ctx, x.size, docs, &grown.lengths)
	if err != nil {
		return nil, err
	}
	grown.segments = append(slices.Clip(x.segments), seg)
	return grown, nil
}

// segment is an inverted index of consecutive documents.
type segment struct {
	forms    map[string]term // each word as it was written
	lists    map[term]list
	postings []posting
	fields   []fieldSet // one per posting
	shares   []posting  // how much of a tool's name a word is
	spelling spelling
}

// term identifies a stem, or a pair of stems, by a hash that is the same in every segment.
type term uint64

func termOf(stem string) term {
	h := term(14695981039346656037) // FNV-1a, inline because hash/fnv would allocate
	for i := range len(stem) {
		h = (h ^ term(stem[i])) * 1099511628211
	}
	return h
}

func pairOf(first, second term) term { return (first<<23|first>>41)*0x9e3779b97f4a7c15 + second }

// list locates a term's postings and name shares, each in document order.
type list struct{ start, end, shareStart, shareEnd int32 }

type posting struct {
	doc    int32
	weight float32
}

// fieldSet has one bit for each [Field].
type fieldSet uint8

// find returns the index of doc in postings, which are in document order.
func find(postings []posting, doc int) (int, bool) {
	low, high := 0, len(postings)
	for low < high {
		if mid := int(uint(low+high) >> 1); int(postings[mid].doc) < doc {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low, low < len(postings) && int(postings[low].doc) == doc
}
