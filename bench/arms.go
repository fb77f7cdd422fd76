package main

import (
	"context"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/requesttools"
	"github.com/toolcrib/toolcrib/selector/localrank"
)

// An arm is one way to give a model its tools.
type arm struct {
	name    string
	toolset func(*catalog.Catalog) (binder.Toolset, error)
	// mode, if set, overrides the endpoint's: the peers put their tools in the plain tools array.
	mode binder.Mode
}

var (
	everything = arm{"everything", func(c *catalog.Catalog) (binder.Toolset, error) {
		return binder.Tools{Catalog: c, All: true}, nil
	}, binder.ModeAppend}
	recipe    = arm{"recipe", newRecipe, binder.ModeAppend}
	defaults  = ours("defaults", requesttools.Options{})
	preload   = ours("preload", requesttools.Options{Preload: true})
	automatic = ours("automatic", requesttools.Options{Automatic: true})
	// hybrid is the recommended set-up. It downloads its model when it is first run.
	hybrid = ours("hybrid", requesttools.Options{Ranker: localrank.New(nil), Preload: true})
)

func ours(name string, opts requesttools.Options) arm {
	return arm{name: name, toolset: func(c *catalog.Catalog) (binder.Toolset, error) { return requesttools.New(c, &opts), nil }}
}

func (a arm) loop(e endpoint, c *catalog.Catalog) (binder.Loop, error) {
	if a.mode != "" {
		e.mode = a.mode
	}
	model, err := e.connect()
	if err != nil {
		return binder.Loop{}, err
	}
	tools, err := a.toolset(c)
	approve := func(context.Context, binder.Invocation) (bool, error) { return true, nil } // no tool here does anything
	return binder.Loop{Model: model, Tools: tools, System: systemPrompt, Approve: approve}, err
}
