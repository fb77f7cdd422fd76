package main

import (
	"context"
	"fmt"

	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/gen"
)

type genCommand struct {
	Package string   `arg:"" help:"The package whose functions and methods become tools: a folder such as . or an import path."`
	Types   []string `arg:"" optional:"" name:"type" help:"Take only these types, functions or Type.Methods."`

	Out      string   `required:"" placeholder:"FILE" help:"The Go file to write. It belongs to the package in its folder."`
	All      bool     `help:"Expose every exported function and method, marked or not. Each needs approval unless it is read-only."`
	ReadOnly []string `name:"readonly" placeholder:"PATTERN" help:"Say that these are read-only, such as Get*,Store.List*."`
	Skip     []string `placeholder:"PATTERN" help:"Leave these out."`
	Check    bool     `help:"Write nothing, and fail if the file is stale."`
}

// Help is called by kong.
func (*genCommand) Help() string {
	return `Mark a function or method with a line in its doc comment:

  //toolcrib:tool [readonly] [approval] [name=NAME] [tags=A,B]

Examples:

  toolcrib gen --out tools_gen.go .
  toolcrib gen --all --readonly 'Get*,List*' --out tools_gen.go example.com/billing Client`
}

// Run is called by kong.
func (c *genCommand) Run(ctx context.Context, con *console) error {
	file, err := gen.Generate(ctx, gen.Request{Package: c.Package, Names: c.Types, Out: c.Out, All: c.All, ReadOnly: c.ReadOnly, Skip: c.Skip})
	if err != nil {
		return err
	}
	if c.Check {
		current, err := file.Current()
		if err == nil && !current {
			err = fmt.Errorf("%s is stale or missing; run the same command without --check", c.Out)
		}
		return err
	}
	if err := file.Write(); err != nil {
		return err
	}
	for _, note := range file.Skipped {
		con.notef("%s is not a tool: %s", note.Name, note.Reason)
	}
	for _, note := range file.Omitted {
		con.notef("%s is not offered to the model: %s", note.Name, note.Reason)
	}
	con.notef("Tools in %s: %d", c.Out, file.Tools)
	return nil
}
