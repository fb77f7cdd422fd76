// Package kernel is the arithmetic of the sentence encoder, and of scoring many vectors against a few.
// Start with [Rows] and [Matrix].
//
// The innermost loops exist in plain Go, and in assembly for AVX-512 VNNI, AVX-VNNI, AVX2 and NEON. All give the same
// bits, except that AVX2 takes a matrix that is rounded more coarsely (see [Coarse]).
// To keep it so, sums are taken in one fixed order, and a product is always rounded before it is added to
// anything. In Go that takes an explicit float32 conversion, without which the compiler may fuse the two steps.
package kernel

//go:generate go run -C generate .
