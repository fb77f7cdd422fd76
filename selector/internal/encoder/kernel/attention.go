package kernel

import "math"

// Attention computes self-attention, and keeps its working memory for the next time.
// The zero value is ready to use. It is not safe for concurrent use.
type Attention struct {
	queries Rows // of one head, with a column for each token
	keys    Rows // of one head, with a row for each token, as are the next two
	values  Rows
	mixed   Rows
	weights Rows // a row for each key and a column for each query
}

// Span is a run of rows, such as the tokens of one text. It is a plain value.
type Span struct{ First, Count int }

// Attend lets the rows in span attend to each other, and writes the result to the same rows of out.
// Each row of in holds a token's query, key and value, which are each as wide as out and divided among the heads.
func (a *Attention) Attend(out, in *Rows, span Span, heads int) {
	size, tokens := out.width/heads, span.Count
	a.queries.Resize(size, tokens)
	a.keys.Resize(tokens, size)
	a.values.Resize(tokens, size)
	a.mixed.Resize(tokens, size)
	a.weights.Resize(tokens, tokens)
	sharpness := float32(math.Log2E / math.Sqrt(float64(size))) // softmax works in powers of two

	for head := range heads {
		for token := range tokens {
			row := in.Row(span.First + token)[head*size:]
			a.queries.setColumn(token, row[:size])
			copy(a.keys.Row(token), row[out.width:])
			copy(a.values.Row(token), row[2*out.width:])
		}
		// With a column for each query, softmax handles as many queries at once as a register has lanes.
		a.weights.setProduct(a.keys.data, a.keys.stride, 1, &a.queries)
		for query := 0; query < tokens; query += active.softmaxColumns {
			active.softmax(&a.weights.data[query], a.weights.stride, tokens, sharpness)
		}
		a.mixed.setProduct(a.weights.data, 1, a.weights.stride, &a.values)
		for token := range tokens {
			copy(out.Row(span.First + token)[head*size:], a.mixed.Row(token))
		}
	}
}

func (r *Rows) setColumn(column int, values []float32) {
	data, stride := r.data, r.stride
	for _, value := range values {
		data[column] = value
		column += stride
	}
}

// setProduct fills r with the matrix product of left and right.
// The value in row i and column k of left is left[i*rowStep+k*columnStep].
func (r *Rows) setProduct(left []float32, rowStep, columnStep int, right *Rows) {
	for column := 0; column < r.width; column += active.floatColumns {
		for row := 0; row < r.count; row += tileRows {
			active.multiplyFloats(&r.data[row*r.stride+column], &left[row*rowStep], rowStep, columnStep, &right.data[column], r.stride, right.count)
		}
	}
}
