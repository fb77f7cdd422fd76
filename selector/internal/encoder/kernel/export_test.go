package kernel

// WithEachSet calls do with each set of loops that this processor can run in use, the plain one first.
func WithEachSet(do func()) {
	defer func(before loops) { active = before }(active)
	for _, active = range append([]loops{plain}, accelerated()...) {
		do()
	}
}
