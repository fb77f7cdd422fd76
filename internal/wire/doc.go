// Package wire holds what the wires share around their SDKs: the limit on a
// response's size, and the turning of an HTTP failure into a fault that is safe
// to print. It imports binder and sits above it, although it is internal.
// The protocols themselves are in package protocol.
package wire
