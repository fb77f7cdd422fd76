package binder

import (
	"slices"

	"github.com/toolcrib/toolcrib/binder/internal/plan"
	"github.com/toolcrib/toolcrib/catalog"
)

// A Step is a view of a conversation at one moment. It is safe for concurrent use.
//
// To test a [Condition] or a [Toolset], fill in the fields, and add the rest
// with [Step.WithRan] and [Step.WithDeclared].
type Step struct {
	// History is the conversation so far. It must not be modified.
	History []Message
	System  string
	Mode    Mode
	// Preparing is true before a request, and false before calls run.
	Preparing bool
	// First says that no request has been answered yet.
	First bool
	// MaxBound is the loop's limit on bound tools, or 0 if it has none.
	MaxBound int

	told       *plan.Declarations
	ran, fixed []string // These are IDs.
	hosted     []string // These are wire names.
}

// Ran reports whether a call to the tool with this ID has succeeded in this
// conversation, even one that has since been compacted away.
func (s Step) Ran(id string) bool { return slices.Contains(s.ran, id) }

// Fixed reports whether the conversation has this tool of [Offer.Fixed].
func (s Step) Fixed(id string) bool { return slices.Contains(s.fixed, id) }

// Declared returns the definition that the model has of e, if it has one.
func (s Step) Declared(e *catalog.Entry) (catalog.Definition, bool) {
	if c, ok := s.told.Get(e.Definition().Name); ok && c.ToolID == e.ID() {
		return c.Definition, true
	}
	return catalog.Definition{}, false
}

// WithRan returns a copy of s in which the tools with these IDs have also run.
func (s Step) WithRan(ids ...string) Step {
	s.ran = slices.Concat(s.ran, ids)
	return s
}

// WithDeclared returns a copy of s in which the model has also been told of these tools.
func (s Step) WithDeclared(tools ...*catalog.Entry) Step {
	s.told = s.told.Clone()
	for _, e := range tools {
		s.told.Apply(plan.Addition(e, ""))
	}
	return s
}
