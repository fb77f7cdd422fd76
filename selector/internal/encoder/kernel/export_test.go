package kernel

// WithEachSet calls do with each set of loops that this processor can run in use, the plain one first.
// If coarse is set, all round a matrix as AVX2 must. Otherwise that set is left out.
func WithEachSet(coarse bool, do func()) {
	defer func(before loops) { active = before }(active)
	for _, active = range append([]loops{plain}, accelerated()...) {
		if coarse || !active.shortSums {
			active.shortSums = coarse
			do()
		}
	}
}
