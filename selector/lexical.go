package selector

import (
	"context"
	"slices"

	"github.com/toolcrib/toolcrib/selector/internal/bm25"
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
	vocabulary
	lists    map[term]list
	postings []posting
	fields   []fieldSet // one per posting
	shares   []posting  // how much of a tool's name a word is
}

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
