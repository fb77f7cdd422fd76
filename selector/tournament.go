package selector

import (
	"math"
	"slices"
	"unsafe"
)

// A standing holds a score and a document in one number, which is greater for a higher score and then for an earlier
// document. Processors find the greater of two integers without a branch, and wrongly guessed branches are
// most of what it would cost to pick the best scores.
type standing int64

func standingOf(scoreBits int32, doc int) standing {
	return standing(scoreBits)<<32 + math.MaxInt32 - standing(doc)
}

func (s standing) scoreBits() int32 { return int32(s >> 32) }
func (s standing) doc() int         { return math.MaxInt32 - int(int32(s)) }

// bitsOf returns an integer for a score. Those of positive scores are in the same order, and the others are below them.
func bitsOf(score float32) int32 { return int32(math.Float32bits(score)) }

// heatSize is how many consecutive documents make up one heat.
const heatSize = 16

// A tournament hands out the documents of a row, best first, and sorts no more of them than are asked for.
type tournament struct {
	row []int32 // the bits of the scores
	// tree is a binary tree with its root at 1, in which each node has the greater of its children's standings.
	// Its second half holds the leaves: for each heat, the best score that is left and the first document that may have it.
	tree []standing
}

// start begins a tournament, which may leave out the scores whose bits are below bar.
func (t *tournament) start(row []float32, bar int32) {
	// This is bitsOf for the whole row. Calling that for each score would take twice as long.
	t.row = unsafe.Slice((*int32)(unsafe.Pointer(unsafe.SliceData(row))), len(row))
	heats := len(row)/heatSize + 1 // The last one is not full, and may be empty.
	tree := slices.Grow(t.tree[:0], 2*heats)[:2*heats]
	skips := len(row) >= longRow && bar > 0
	for i, rest := 0, t.row; len(rest) >= heatSize; i, rest = i+1, rest[heatSize:] {
		if skips && allBelow((*[heatSize]int32)(rest), bar) {
			tree[heats+i] = 0
		} else {
			tree[heats+i] = standingOf(max(bestOfEight(rest), bestOfEight(rest[8:])), i*heatSize)
		}
	}
	tree[2*heats-1] = t.bestBelow(heats-1, math.MaxInt64)
	for i := heats - 1; i > 0; i-- {
		tree[i] = max(tree[2*i], tree[2*i+1])
	}
	t.tree = tree
}

func bestOfEight(s []int32) int32 { return max(s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7]) }

// allBelow is a quick way to tell that no score of a heat reaches a positive bar. It takes them two at a time, and
// adds just enough to set the top bit of any that does. A negative score may raise a false alarm.
func allBelow(heat *[heatSize]int32, bar int32) bool {
	const both, topBit = 1<<32 + 1, 1 << 31
	p, lift := (*[heatSize / 2]uint64)(unsafe.Pointer(heat)), (topBit-uint64(bar))*both
	return ((p[0]+lift)|(p[1]+lift)|(p[2]+lift)|(p[3]+lift)|(p[4]+lift)|(p[5]+lift)|(p[6]+lift)|(p[7]+lift))&(topBit*both) == 0
}

// next takes out the best document that is left, unless its standing is below least, which must be positive.
func (t *tournament) next(least standing) (doc int, ok bool) {
	tree, top := t.tree, t.tree[1]
	if top < least {
		return 0, false
	}
	doc = top.doc() + slices.Index(t.row[top.doc():], top.scoreBits())
	// The next best of its heat takes its place, and plays its way up to the root.
	heat := doc / heatSize
	best := t.bestBelow(heat, standingOf(top.scoreBits(), doc))
	for i := len(tree)/2 + heat; i > 1; i /= 2 {
		tree[i], best = best, max(best, tree[i^1])
	}
	tree[1] = best
	return doc, true
}

// bestBelow returns the best standing in a heat that is below limit, or 0 if there is no positive one.
func (t *tournament) bestBelow(heat int, limit standing) standing {
	first, gap := heat*heatSize, uint64(limit-1)
	for i, scoreBits := range t.row[first:min(first+heatSize, len(t.row))] {
		gap = min(gap, uint64(limit-1-standingOf(scoreBits, first+i))) // A negative gap becomes a huge one.
	}
	return limit - 1 - standing(gap)
}
