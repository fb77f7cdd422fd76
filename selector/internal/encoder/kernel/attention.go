package kernel

import "math"

// queryBlock is how many queries are handled at a time. No loop takes more columns of pairs in one call, and their
// scores stay in the processor's first cache.
const queryBlock = 32

// Attention computes self-attention, and keeps its working memory for the next time.
// The zero value is ready to use. It is not safe for concurrent use.
//
// Its two products are of 16-bit integers. They are twice as fast as floats, and unlike bytes they are fine enough
// for one scale to serve a whole text.
type Attention struct {
	// These are for one head. A query or key is a row, whose first half is paired with its second.
	// Values are paired with those of the next token.
	queries, keys, values grid[pair]
	// These are for one block of its queries. With a column for each, softmax handles as many at once as a register
	// has lanes.
	block, shares grid[pair]
	scores        grid[float32]
	mixed         grid[float32] // a row for each query of the block
	// The factors are what each column is multiplied by as it is rounded to 16 bits.
	keyFactors, valueFactors, shareFactors [queryBlock]float32
}

// Span is a run of rows, such as the tokens of one text. It is a plain value.
type Span struct{ First, Count int }

// Attend lets the rows in span attend to each other, and writes the result to the same rows of out.
// Each row of in holds a token's query, key and value, which are each as wide as out and divided among the heads.
func (a *Attention) Attend(out, in *Rows, span Span, heads int) {
	size, tokens := out.width/heads, span.Count
	half, couples := (size+1)/2, (tokens+1)/2
	a.queries.resize(tokens, half, lanes)
	a.keys.resize(tokens, half, lanes)
	a.values.resize(couples, size, queryBlock)

	low, high := active.bounds(in.data[span.First*in.stride:][:tokens*in.stride])
	// A sum must fit in 32 bits. That limits queries and keys, but not values, since their shares add up to one.
	greatestKey := int(math.Sqrt(math.MaxInt32/float64(2*half))) - 1
	keyStep, keyFactor := scaleFor(max(-low, high), float32(greatestKey))
	valueStep, valueFactor := scaleFor(max(-low, high), math.MaxInt16)
	for i := range queryBlock {
		a.keyFactors[i], a.valueFactors[i] = keyFactor, valueFactor
	}
	sharpness := float32(math.Log2E / math.Sqrt(float64(size))) // softmax works in powers of two

	for head := range heads {
		from, to := in.data[span.First*in.stride+head*size:], out.data[span.First*out.stride+head*size:]
		setPairs(&a.queries, from, in.stride, half, &a.keyFactors)
		setPairs(&a.keys, from[out.width:], in.stride, half, &a.keyFactors)
		setPairs(&a.values, from[2*out.width:], 2*in.stride, in.stride, &a.valueFactors)
		for token := 0; size%2 == 1 && token < tokens; token++ {
			a.keys.row(token)[half-1][1] = 0 // That is the next head's.
		}
		for first := 0; first < tokens; first += queryBlock {
			count := min(queryBlock, tokens-first)
			a.block.resize(half, count, queryBlock)
			a.scores.resize(tokens, count, queryBlock)
			a.mixed.resize(count, size, queryBlock)

			setTransposed(&a.block, a.queries.data[first*a.queries.stride:], a.queries.stride)
			setProduct(&a.scores, a.keys.data, a.keys.stride, 1, &a.block, keyStep*keyStep*sharpness)
			a.share()
			setProduct(&a.mixed, a.shares.data, 1, a.shares.stride, &a.values, valueStep/math.MaxInt16)
			for query := range count {
				copy(to[(first+query)*out.stride:], a.mixed.row(query))
			}
		}
	}
}

// share turns each query's scores into shares that add up to the greatest 16-bit integer.
func (a *Attention) share() {
	tokens, stride := a.scores.count, a.scores.stride
	for query := 0; query < a.scores.width; query += active.attentionColumns {
		active.softmax(&a.scores.data[query], stride, tokens, &a.shareFactors[query], math.MaxInt16)
	}
	if tokens%2 == 1 {
		clear(a.scores.row(tokens)) // The last token's partner is no part of the text.
	}
	a.shares.resize(a.values.count, a.scores.width, queryBlock)
	setPairs(&a.shares, a.scores.data, 2*stride, stride, &a.shareFactors)
}
