package main

import (
	"context"
	"fmt"

	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/gen"
)

type genCommand struct {
	Package string   `arg:"" help:"The package whose functions and methods become tools: a folder such as . or an import path."`
	Types   []string `arg:"" optional:"" name:"type" help:"Take only these types, functions, Type.Methods, or Type.Fields that hold a service."`

	Out      string   `required:"" placeholder:"FILE" help:"The Go file to write. It belongs to the package in its folder."`
	All      bool     `help:"Expose every exported function and method, marked or not. Each needs approval unless it is read-only."`
	ReadOnly []string `name:"readonly" placeholder:"PATTERN" help:"Say that these are read-only, such as Get*,Store.List*."`
	Skip     []string `placeholder:"PATTERN" help:"Leave these out."`
	Only     []string `placeholder:"TYPE.FIELD" help:"Offer only these fields of a struct, such as Server.ID, or Power*:Server.ID for some functions."`
	Check    bool     `help:"Write nothing, and fail if the file is stale."`
}

// Help is called by kong.
func (*genCommand) Help() string {
	return `Mark a function or method with a line in its doc comment:

  //toolcrib:tool [readonly] [approval] [name=NAME] [tags=A,B] [needs=A,B] [only=TYPE.FIELD]

Examples:

  toolcrib gen --out tools_gen.go .
  toolcrib gen --all --readonly 'Get*,List*' --out tools_gen.go example.com/billing Client`
}

// Run is called by kong.
func (c *genCommand) Run(ctx context.Context, con *console) error {
	file, err := gen.Generate(ctx, gen.Request{Package: c.Package, Names: c.Types, Out: c.Out, All: c.All, ReadOnly: c.ReadOnly, Skip: c.Skip, Only: c.Only})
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
	for _, warning := range file.Warnings() {
		con.notef("%s", warning)
	}
	con.notef("Tools in %s: %d", c.Out, file.Tools)
	return nil
}
