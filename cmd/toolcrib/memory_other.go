//go:build !linux

package main

// keepWithinMemoryCap does nothing, since only Linux enforces the caps that it knows of.
func keepWithinMemoryCap() {}
