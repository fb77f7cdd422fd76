package scoring

import "math"

// These are the constants of BM25F. Results are flat around them, which is why they are round.
const (
	k1 = 1.2
	b  = 0.5
)

// Rarity is the inverse document frequency of a term that docs of total documents have.
func Rarity(docs, total int) float32 {
	return float32(math.Log(1 + (float64(total-docs)+0.5)/(float64(docs)+0.5)))
}

// Worth is what one occurrence adds to a term's frequency, in a field of the given weight and length.
func Worth(weight, length, meanLength float32) float32 {
	return weight / (1 - b + b*length/meanLength)
}

// Saturate maps a term's frequency in a document to its weight there, from 0 to 1.
func Saturate(frequency float32) float32 { return frequency / (frequency + k1) }

// Lengths counts the words of a field, and the documents that have any. It is a plain value.
type Lengths struct{ words, docs int }

// Add counts one document's field.
func (l *Lengths) Add(words int) {
	if words > 0 {
		l.words += words
		l.docs++
	}
}

// Mean returns the field's mean length, which is at least 1.
func (l Lengths) Mean() float32 { return float32(max(l.words, 1)) / float32(max(l.docs, 1)) }
