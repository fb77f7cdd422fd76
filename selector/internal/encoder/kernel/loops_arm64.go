//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

// accelerated returns the sets of assembly loops that this processor can run.
func accelerated() []loops {
	if cpu.ARM64.HasASIMDDP { // the dot product instructions
		return []loops{loopsNEON}
	}
	return nil
}
