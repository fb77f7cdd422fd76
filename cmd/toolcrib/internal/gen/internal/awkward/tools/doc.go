// Package tools holds the tools that are generated from package awkward.
package tools

//go:generate go run github.com/toolcrib/toolcrib/cmd/toolcrib gen --all --readonly Get*,Client.List* --skip Wipe --out tools_gen.go ..

// These take names that the generated file would like to use.
type (
	catalog   struct{}
	arguments struct{}
)

var _, _ = catalog{}, arguments{}
