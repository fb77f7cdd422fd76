package discovery

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/portable"
)

// ToolID is the ID of request_tools.
const ToolID = portable.OwnSource + "/" + portable.RequestTools

// newTool returns request_tools with this overview of the catalog. Each door gives it a handler of its own.
func newTool(about overview) (*catalog.Entry, error) {
	c, err := catalog.NewBuilder().Add(portable.OwnSource, catalog.Tool{
		Name: portable.RequestTools, Description: textDescription(about), Schema: json.RawMessage(textSchema), ReadOnly: true,
		Handler: func(context.Context, json.RawMessage) (catalog.Result, error) {
			return catalog.Result{}, binder.ErrNotInCall
		},
	}).Build()
	return c.Lookup(ToolID), err
}

// tool returns request_tools as this caller should see it, and the notice to go with it. A conversation keeps
// the description that it was first sent, so the notice announces the sources that have changed since.
func (s *Search) tool() (tool *catalog.Entry, notice string, err error) {
	tool, notice = s.index.tool, s.offer.Notice
	told, declared := s.step.Declared(tool)
	if declared && !s.step.Preparing {
		return tool, notice, nil // Calls are about to run, and nothing is sent to the model.
	}
	if !declared || told.Schema != tool.Definition().Schema {
		if about := s.overview(); about != s.index.overview {
			tool, err = newTool(about)
		}
	} else if groups := s.groups(); !strings.HasSuffix(told.Description, textGroups(groups)) {
		notice = strings.TrimSpace(textSourcesChanged(groups) + " " + notice)
	}
	return tool, notice, err
}

// An overview tells the model what a catalog has.
type overview struct {
	groups   string // the sources
	subjects string // what the tools with no source are about
}

// overviewOf describes the tools that visible picks.
func (ix *index) overviewOf(visible catalog.Filter) overview {
	sources := ix.selector.Catalog().Sources(visible)
	undescribed := slices.ContainsFunc(sources, isAnonymous)
	about := overview{groups: textSources(sources)}
	if undescribed {
		about.subjects = textSubjects(ix.vocabulary().commonest(visible), overviewBytes-len(about.groups))
	}
	return about
}

// isAnonymous reports whether a source has nothing to tell the model by.
func isAnonymous(s catalog.Source) bool { return s.Name == "" && s.Description == "" }

// overview describes the part of the catalog that the caller may see.
func (s *Search) overview() overview {
	if s.offer.Visible == nil {
		return s.index.overview
	}
	return s.index.overviewOf(s.offer.Visible)
}

// groups is the overview's groups alone, which are quicker to find.
func (s *Search) groups() string {
	if s.offer.Visible == nil {
		return s.index.overview.groups
	}
	return textSources(s.offer.Catalog.Sources(s.offer.Visible))
}

// advise answers a call to a name that is not declared. Hidden and unknown names get the same answer.
func (s *Search) advise(name string) string {
	near := s.offer.Catalog.Nearest(name, s.offer.Visible)
	if near == nil {
		return textSearchFirst
	}
	return textNearest(near.Definition().Name, s.loaded(near) && near.Definition().Name != name)
}
