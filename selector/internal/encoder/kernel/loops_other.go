//go:build purego || !(amd64 || arm64)

package kernel

func accelerated() []loops { return nil }
