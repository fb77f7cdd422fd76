// Package tools holds the tools that are generated from package cloud.
package tools

//go:generate go run github.com/toolcrib/toolcrib/cmd/toolcrib gen --all --only Snapshot:Server.ID --out tools_gen.go .. Client
