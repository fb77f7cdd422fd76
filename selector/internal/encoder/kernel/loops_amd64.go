//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

// accelerated returns the sets of assembly loops that this processor can run, fastest first.
func accelerated() (sets []loops) {
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VNNI {
		sets = append(sets, loopsAVX512)
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasAVXVNNI {
		sets = append(sets, loopsAVXVNNI)
	}
	if cpu.X86.HasAVX2 {
		sets = append(sets, loopsAVX2)
	}
	return sets
}
